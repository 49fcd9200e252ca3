! Arrays and numbers go into kernels, and results come out.
program arguments
    use, intrinsic :: iso_c_binding, only: c_bool
    use, intrinsic :: iso_fortran_env
    use harness
    implicit none
    type(fajin_kernel) :: number, echo

    call start(fajin_tier_interpreter)
    call run_all()
    call start(fajin_tier_jit)
    call run_all()

contains

    subroutine run_all()
        number = engine%kernel("number")
        echo = engine%kernel("echo")
        call each_kind_and_rank()
        call sections_are_not_copied()
        call components_and_empty_sections_are_passed()
        call numbers_go_in_and_come_out()
        call wrong_calls_are_refused()
        call engine%destroy()
    end subroutine

    subroutine each_kind_and_rank()
#define NUMBER real(real32)
#include "each_rank.inc"
#define NUMBER real(real64)
#include "each_rank.inc"
#define NUMBER integer(int8)
#include "each_rank.inc"
#define NUMBER integer(int16)
#include "each_rank.inc"
#define NUMBER integer(int32)
#include "each_rank.inc"
#define NUMBER integer(int64)
#include "each_rank.inc"
    end subroutine

    ! With a copy, the kernel's write would not show through its other argument.
    subroutine sections_are_not_copied()
        type(fajin_kernel) :: write_then_read
        real, target :: line(6), table(3, 4)
        real :: seen
        write_then_read = engine%kernel("write_then_read")
        line = 0
        table = 0
        call write_then_read%launch(line(6:1:-2), line, 3, result=seen)
        call expect(seen == 42 .and. count(line /= 0) == 1, "a backward section to be shared")
        call write_then_read%launch(table(3, :), table(:, 2), 2, result=seen)
        call expect(seen == 42 .and. table(3, 2) == 42, "a row to be shared")
    end subroutine

    subroutine components_and_empty_sections_are_passed()
        type :: particle
            real(real64) :: mass
            real :: height
        end type
        type(particle), target :: particles(4)
        real, pointer :: heights(:)
        integer :: shifted(-1:1), last
        particles = particle(5, 10)
        call number%launch(particles%height)
        call expect(all(particles%height == [10, 11, 12, 13]) .and. all(particles%mass == 5), "a component to change")
        heights => particles%height
        call pass_pointer(heights)
        call expect(all(particles%height == [10, 12, 14, 16]) .and. all(particles%mass == 5), "a pointer's to change")

        shifted = 0
        do last = -3, -1, 2
            call number%launch(shifted(0:last))
        end do
        call number%launch(shifted)
        call expect(all(shifted == [0, 1, 2]), "indices to start at zero, whatever the bounds")
    end subroutine

    ! Here the compiler cannot know that the pointer's elements are parts of larger ones.
    subroutine pass_pointer(heights)
        real, pointer, intent(in) :: heights(:)
        call number%launch(heights)
    end subroutine

    subroutine numbers_go_in_and_come_out()
        type(fajin_kernel) :: scaled, unsigned
        real(real64) :: numbers(24)
        integer(int64) :: long
        integer(int8) :: bytes(2)
        logical(c_bool) :: flag
        numbers = 0
        call echo%launch(-1_int8, -2_int16, -3, -4_int64, 0.5, 0.1_real64, .true._c_bool, 8, 9, 10, 11, 12, &
                         result=numbers(::2))
        call expect(all(numbers(::2) == [real(real64) :: -1, -2, -3, -4, 0.5, 0.1_real64, 1, 8, 9, 10, 11, 12]) .and. &
                    all(numbers(2::2) == 0), "twelve numbers to come back")
        call echo%launch(huge(long), result=long)
        call echo%launch(-128, 127, result=bytes)
        call echo%launch(.true._c_bool, result=flag)
        call expect(long == huge(long) .and. all(bytes == [-128, 127]) .and. flag, "results at their limits")
        unsigned = engine%kernel("unsigned")
        call unsigned%launch(result=numbers(1))
        call expect(numbers(1) == 3 * 2.0_real64**62, "a large unsigned result to fit a real")
        call unsigned%launch(result=long, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "result 1 does not fit")

        call engine%define_constant("SCALE", 2.5)
        scaled = engine%kernel("scaled")
        call scaled%launch(4, result=numbers(1))
        call expect(numbers(1) == 10, "a constant to be seen")

        call number%warm_up(numbers, stat=stat)
        call expect(stat == fajin_ok .and. numbers(2) == 0, "warming up to run nothing")
    end subroutine

    subroutine wrong_calls_are_refused()
        type :: pair
            integer(int64) :: first = 1, second = 2
        end type
        type(fajin_kernel) :: kernel, never_found
        integer(int8) :: byte
        integer :: whole, table(2, 2)
        real, allocatable :: unallocated(:)
        call echo%launch([(1.0, 2.0)], stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "data must be real32")
        call echo%launch(1, pair(), stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "data must be real32")
        ! gfortran copies the bounds in any case, and warns if they were never set.
        allocate (unallocated(1))
        deallocate (unallocated)
        call echo%launch(1, unallocated, 3, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "argument 2 is absent")
        call pass_with_assumed_size(table)
        call expect_refusal(fajin_bad_argument, "assumed size")
        call echo%launch(128, result=byte, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "result 1 does not fit")
        call echo%launch(1.5, result=whole, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "result 1 does not fit")
        call echo%launch(1, 2, result=whole, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "expected 1 results, found 2")
        call echo%launch(1, 2, 3, 4, result=table, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "rank one")
        call never_found%launch(stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_handle, "null")
        kernel = engine%kernel("absent", stat, errmsg)
        call expect_refusal(fajin_error, "absent")
        call engine%load_file("absent.py", stat, errmsg)
        call expect_refusal(fajin_error, "absent.py")
        call engine%load_file("/dev/zero", stat, errmsg)
        call expect_refusal(fajin_error, "cannot tell the size")

        kernel = engine%kernel("divide")
        call kernel%launch(0, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_error, "kernels.py:54: ")
        kernel = engine%kernel("forever")
        call engine%set_deadline(0.01_real64)
        call kernel%launch(stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_timeout, "deadline")
        call engine%set_deadline(huge(1d0))
        call echo%launch()
    end subroutine

    subroutine pass_with_assumed_size(table)
        integer :: table(2, *)
        call number%launch(table, stat=stat, errmsg=errmsg)
    end subroutine
end program
