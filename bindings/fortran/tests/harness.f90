! What the tests share. A failed expectation stops the program.
module harness
    use fajin
    implicit none
    type(fajin_engine) :: engine
    integer :: stat
    character(300) :: errmsg

contains

    subroutine start(tier)
        integer, intent(in), optional :: tier
        call engine%create(threads=2, tier=tier)
        call engine%load_file("kernels.py")
    end subroutine

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop "expected " // what
    end subroutine

    ! The latest call must have failed with that status, and a message that has those words.
    subroutine expect_refusal(status, words)
        integer, intent(in) :: status
        character(*), intent(in) :: words
        call expect(stat == status .and. index(errmsg, words) > 0, "'" // words // "', not '" // trim(errmsg) // "'")
        stat = fajin_ok
        errmsg = ""
    end subroutine
end module
