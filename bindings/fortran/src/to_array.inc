! The body of a module that has `to_array` for one type of NUMBER.
!
! One procedure of assumed rank would not do: gfortran would read the rank from the pointer, which may be undefined.
    use fajin_header
    use fajin_tensors, only: fajin_tensor, can_point_at, extents_at
    implicit none
    private
    public :: to_array

    interface to_array
        module procedure to_rank_0, to_rank_1, to_rank_2, to_rank_3, to_rank_4, to_rank_5
    end interface

    interface
        subroutine SET_STRIDES(array, buffer) bind(c)
            import
            NUMBER, pointer, intent(inout) :: array(..)
            type(c_buffer), intent(in) :: buffer
        end subroutine
    end interface

contains

    subroutine to_rank_0(tensor, array, sizes, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        NUMBER, pointer, intent(out) :: array
        integer, intent(in), optional :: sizes(:)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_buffer) :: buffer
        nullify (array)
        if (.not. can_point_at(tensor, SCALAR, 0, sizes, buffer, stat, errmsg)) return
        call c_f_pointer(buffer%data, array)
    end subroutine

    subroutine to_rank_1(tensor, array, sizes, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        NUMBER, pointer, intent(out) :: array(:)
        integer, intent(in), optional :: sizes(:)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_buffer) :: buffer
        nullify (array)
        if (.not. can_point_at(tensor, SCALAR, 1, sizes, buffer, stat, errmsg)) return
        call c_f_pointer(buffer%data, array, extents_at(buffer%shape, buffer%rank))
        call SET_STRIDES(array, buffer)
    end subroutine

    subroutine to_rank_2(tensor, array, sizes, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        NUMBER, pointer, intent(out) :: array(:, :)
        integer, intent(in), optional :: sizes(:)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_buffer) :: buffer
        nullify (array)
        if (.not. can_point_at(tensor, SCALAR, 2, sizes, buffer, stat, errmsg)) return
        call c_f_pointer(buffer%data, array, extents_at(buffer%shape, buffer%rank))
        call SET_STRIDES(array, buffer)
    end subroutine

    subroutine to_rank_3(tensor, array, sizes, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        NUMBER, pointer, intent(out) :: array(:, :, :)
        integer, intent(in), optional :: sizes(:)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_buffer) :: buffer
        nullify (array)
        if (.not. can_point_at(tensor, SCALAR, 3, sizes, buffer, stat, errmsg)) return
        call c_f_pointer(buffer%data, array, extents_at(buffer%shape, buffer%rank))
        call SET_STRIDES(array, buffer)
    end subroutine

    subroutine to_rank_4(tensor, array, sizes, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        NUMBER, pointer, intent(out) :: array(:, :, :, :)
        integer, intent(in), optional :: sizes(:)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_buffer) :: buffer
        nullify (array)
        if (.not. can_point_at(tensor, SCALAR, 4, sizes, buffer, stat, errmsg)) return
        call c_f_pointer(buffer%data, array, extents_at(buffer%shape, buffer%rank))
        call SET_STRIDES(array, buffer)
    end subroutine

    subroutine to_rank_5(tensor, array, sizes, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        NUMBER, pointer, intent(out) :: array(:, :, :, :, :)
        integer, intent(in), optional :: sizes(:)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_buffer) :: buffer
        nullify (array)
        if (.not. can_point_at(tensor, SCALAR, 5, sizes, buffer, stat, errmsg)) return
        call c_f_pointer(buffer%data, array, extents_at(buffer%shape, buffer%rank))
        call SET_STRIDES(array, buffer)
    end subroutine

#undef NUMBER
#undef SCALAR
#undef SET_STRIDES
