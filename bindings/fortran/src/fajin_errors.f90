! Each error goes to `stat` and `errmsg`, as those of `allocate` do. With no `stat`, it stops the program.
module fajin_errors
    use fajin_header
    implicit none
    private
    public :: check, succeeded, fail, last_message, number_text, shape_text

    interface
        integer(c_size_t) function strlen(text) bind(c)
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    subroutine fail(status, message, stat, errmsg)
        integer, intent(in) :: status
        character(*), intent(in) :: message
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        if (.not. present(stat)) error stop "fajin: " // message
        stat = status
        if (present(errmsg)) errmsg = message
    end subroutine

    ! Passes on the outcome of a function of the C library.
    subroutine check(status, stat, errmsg)
        integer(c_int), intent(in) :: status
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_error), pointer :: error
        if (present(stat)) stat = status
        if (status == fajin_ok) return
        call c_f_pointer(fajin_last_error(), error)
        if (.not. present(stat)) then
            call fail(status, from_c(error%report))
        else if (error%line == 0) then
            call fail(status, from_c(error%message), stat, errmsg)
        else
            call fail(status, from_c(error%file) // ":" // number_text(int(error%line)) // ": " // &
                      from_c(error%class_name) // ": " // from_c(error%message), stat, errmsg)
        end if
    end subroutine

    logical function succeeded(status, stat, errmsg)
        integer(c_int), intent(in) :: status
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        call check(status, stat, errmsg)
        succeeded = status == fajin_ok
    end function

    function last_message()
        character(:), allocatable :: last_message
        type(c_error), pointer :: error
        call c_f_pointer(fajin_last_error(), error)
        last_message = from_c(error%message)
    end function

    function from_c(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(address, letters, [strlen(address)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function

    function number_text(number) result(text)
        integer, intent(in) :: number
        character(:), allocatable :: text
        character(20) :: digits
        write (digits, "(i0)") number
        text = trim(digits)
    end function

    function shape_text(extents) result(text)
        integer, intent(in) :: extents(:)
        character(:), allocatable :: text
        integer :: axis
        text = "["
        do axis = 1, size(extents)
            if (axis > 1) text = text // ", "
            text = text // number_text(extents(axis))
        end do
        text = text // "]"
    end function
end module
