! Turns Fortran's data, of any kind and rank, into the C library's buffers and values, and results back into data.
module fajin_arrays
    use fajin_header
    use fajin_errors
    implicit none
    private
    public :: description, fajin_field, field_argument, is_described, is_argument, scalar_value, store_results

    ! As in descriptors.c.
    integer, parameter :: holds_numbers = 0, holds_structs = 1
    integer, parameter :: highest_rank = 15

    ! Its buffer points at its other members, so it must not be copied.
    type :: description
        type(c_buffer) :: buffer
        integer(c_size_t) :: shape(highest_rank)
        integer(c_ptrdiff_t) :: strides(highest_rank)
    end type

    ! An argument of assumed type does not say which derived type it has, so ours carries a mark.
    integer(c_int64_t), parameter :: field_mark = transfer("a field.", 0_c_int64_t)

    ! A field, as a kernel's argument.
    type, bind(c) :: fajin_field
        private
        integer(c_int64_t) :: mark = field_mark, id = 0
    end type

    interface
        integer(c_int) function fajin_fortran_describe(array, buffer, shape, strides) bind(c)
            import
            type(*), target :: array(..)
            type(c_buffer), intent(out) :: buffer
            integer(c_size_t), target, intent(out) :: shape(*)
            integer(c_ptrdiff_t), target, intent(out) :: strides(*)
        end function
    end interface

contains

    type(fajin_field) function field_argument(field)
        type(c_handle), intent(in) :: field
        field_argument = fajin_field(field_mark, field%id)
    end function

    ! Says what the array holds.
    integer function describe(array, described)
        type(*), target :: array(..)
        type(description), target, intent(out) :: described
        describe = fajin_fortran_describe(array, described%buffer, described%shape, described%strides)
    end function

    logical function is_described(array, described, stat, errmsg)
        type(*), target :: array(..)
        type(description), target, intent(out) :: described
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        is_described = .false.
        if (describe(array, described) /= holds_numbers) then
            call fail(fajin_bad_argument, "data must be real32, real64, int8 to int64, or logical(c_bool)", &
                      stat, errmsg)
        else if (has_assumed_size(array)) then
            call fail(fajin_bad_argument, "the array has assumed size, or is an empty section such as `a(2:0)`: " // &
                      "pass a section, such as `a(:n)` or `a(2:1)`", stat, errmsg)
        else
            is_described = .true.
        end if
    end function

    ! gfortran describes `a(2:0)` in just the same way. Taking both as empty would skip a kernel in silence.
    logical function has_assumed_size(array)
        type(*) :: array(..)
        has_assumed_size = .false.
        if (rank(array) > 0) has_assumed_size = size(array, rank(array)) == -1
    end function

    ! `argument` points at `described`, and that at `given`.
    logical function is_argument(given, described, argument, stat, errmsg)
        type(*), target :: given(..)
        type(description), target, intent(out) :: described
        type(c_value), intent(out) :: argument
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(fajin_field), pointer :: field
        if (rank(given) == 0) then
            if (describe(given, described) == holds_structs) then
                call c_f_pointer(described%buffer%data, field)
                argument = c_value(kind_field, field%id, 0)
                is_argument = field%mark == field_mark
                if (is_argument) return
            end if
        end if
        is_argument = is_described(given, described, stat, errmsg)
        if (.not. is_argument) return
        if (rank(given) == 0) then
            argument = scalar_value(described%buffer)
        else
            argument = c_value(kind_buffer, transfer(c_loc(described%buffer), 0_c_intptr_t), 0)
        end if
    end function

    type(c_value) function scalar_value(buffer)
        type(c_buffer), intent(in) :: buffer
        integer(c_int8_t), pointer :: i8
        integer(c_int16_t), pointer :: i16
        integer(c_int32_t), pointer :: i32
        integer(c_int64_t), pointer :: i64
        real(c_float), pointer :: f32
        select case (buffer%scalar)
        case (scalar_u1, scalar_i8)
            call c_f_pointer(buffer%data, i8)
            scalar_value = c_value(merge(kind_bool, kind_int, buffer%scalar == scalar_u1), i8, 0)
        case (scalar_i16)
            call c_f_pointer(buffer%data, i16)
            scalar_value = c_value(kind_int, i16, 0)
        case (scalar_i32)
            call c_f_pointer(buffer%data, i32)
            scalar_value = c_value(kind_int, i32, 0)
        case (scalar_f32)
            call c_f_pointer(buffer%data, f32)
            scalar_value = c_value(kind_float, transfer(real(f32, c_double), 0_c_int64_t), 0)
        case default
            call c_f_pointer(buffer%data, i64)
            scalar_value = c_value(merge(kind_float, kind_int, buffer%scalar == scalar_f64), i64, 0)
        end select
    end function

    ! `place` is a scalar or has rank one, with room for all of them.
    subroutine store_results(results, place, stat, errmsg)
        type(c_value), intent(in) :: results(:)
        type(description), intent(in) :: place
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        integer(c_intptr_t) :: address
        integer :: n
        if (present(stat)) stat = fajin_ok
        address = transfer(place%buffer%data, address)
        do n = 1, size(results)
            if (n > 1) address = address + place%strides(1)
            if (is_stored(results(n), place%buffer%scalar, transfer(address, c_null_ptr))) cycle
            call fail(fajin_bad_argument, "result " // number_text(n) // " does not fit the type of `result`", &
                      stat, errmsg)
            return
        end do
    end subroutine

    ! A float never becomes an integer, and an integer must be in range.
    logical function is_stored(given, scalar, address)
        type(c_value), intent(in) :: given
        integer(c_int), intent(in) :: scalar
        type(c_ptr), intent(in) :: address
        logical(c_bool), pointer :: u1
        integer(c_int8_t), pointer :: i8
        integer(c_int16_t), pointer :: i16
        integer(c_int32_t), pointer :: i32
        integer(c_int64_t), pointer :: i64
        real(c_float), pointer :: f32
        real(c_double), pointer :: f64
        integer(c_int64_t) :: whole
        real(c_double) :: number
        whole = given%payload
        if (given%kind == kind_bool) whole = transfer(whole, 0_c_int8_t)
        number = merge(transfer(whole, number), real(whole, c_double), given%kind == kind_float)
        ! Such an integer has its highest bit set, so it has been read as negative, and fits only a real.
        if (given%kind == kind_uint) number = number + 2.0_c_double**bit_size(whole)
        is_stored = any(given%kind == [kind_bool, kind_int]) .or. &
                    (any(given%kind == [kind_uint, kind_float]) .and. any(scalar == [scalar_f32, scalar_f64]))
        select case (scalar)
        case (scalar_u1)
            call c_f_pointer(address, u1)
            if (is_stored) u1 = whole /= 0
        case (scalar_i8)
            call c_f_pointer(address, i8)
            is_stored = is_stored .and. fits(bit_size(i8) - 1)
            if (is_stored) i8 = int(whole, c_int8_t)
        case (scalar_i16)
            call c_f_pointer(address, i16)
            is_stored = is_stored .and. fits(bit_size(i16) - 1)
            if (is_stored) i16 = int(whole, c_int16_t)
        case (scalar_i32)
            call c_f_pointer(address, i32)
            is_stored = is_stored .and. fits(bit_size(i32) - 1)
            if (is_stored) i32 = int(whole, c_int32_t)
        case (scalar_i64)
            call c_f_pointer(address, i64)
            if (is_stored) i64 = whole
        case (scalar_f32)
            call c_f_pointer(address, f32)
            if (is_stored) f32 = real(number, c_float)
        case (scalar_f64)
            call c_f_pointer(address, f64)
            if (is_stored) f64 = number
        end select
    contains
        pure logical function fits(bits)
            integer, intent(in) :: bits
            fits = shifta(whole, bits) == 0 .or. shifta(whole, bits) == -1
        end function
    end function
end module
