! A program's fields and arrays, seen from Fortran.
module fajin_tensors
    use fajin_header
    use fajin_errors
    use fajin_arrays
    implicit none
    private
    public :: fajin_tensor, find_tensor, can_point_at, extents_at, copy_to_array, copy_from_array

    ! A field, an ndarray or a NumPy array. A dense one's data stays valid until `release`, even without its engine.
    type :: fajin_tensor
        private
        type(c_handle) :: engine, field, pin
        character(:), allocatable :: name
        ! Only if its layout cannot be pointed at, and so it has no pin.
        character(:), allocatable :: why_unpinned
    contains
        procedure :: get_rank, get_shape, as_argument, release
    end type

    type :: outline
        integer, allocatable :: extents(:)
        logical :: holds_structs
    end type

    character(3), parameter :: scalar_names(scalar_u1:scalar_f64) = &
        [character(3) :: "u1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64"]

contains

    type(fajin_tensor) function find_tensor(engine, name, stat, errmsg) result(tensor)
        type(c_handle), intent(in) :: engine
        character(*), intent(in) :: name
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(c_handle) :: field
        type(outline), target :: found
        integer(c_int) :: status
        character(:), allocatable :: refusal
        if (.not. succeeded(fajin_find_field(engine, trim(name) // c_null_char, field), stat, errmsg)) return
        status = fajin_pin_field(engine, field, tensor%pin)
        if (status == fajin_error) then
            refusal = last_message()
            status = fajin_describe_field(engine, field, c_funloc(take_outline), c_loc(found))
            if (.not. succeeded(status, stat, errmsg)) return
            if (found%holds_structs) then
                call fail(fajin_error, refusal, stat, errmsg)
                return
            end if
            tensor%why_unpinned = refusal
        end if
        if (.not. succeeded(status, stat, errmsg)) return
        tensor%engine = engine
        tensor%field = field
        tensor%name = "`" // trim(name) // "`"
    end function

    subroutine take_outline(found, info) bind(c, name="fajin_fortran_take_outline")
        type(c_ptr), value :: found
        type(c_field_info), intent(in) :: info
        type(outline), pointer :: taken
        type(c_type), pointer :: element
        call c_f_pointer(found, taken)
        call c_f_pointer(info%element, element)
        taken%holds_structs = element%kind == type_struct
        taken%extents = [extents_at(info%shape, info%rank), extents_at(element%shape, int(element%rank, c_size_t))]
    end subroutine

    function extents_at(address, rank) result(extents)
        type(c_ptr), intent(in) :: address
        integer(c_size_t), intent(in) :: rank
        integer :: extents(rank)
        integer(c_size_t), pointer :: sizes(:)
        if (rank == 0) return
        call c_f_pointer(address, sizes, [rank])
        extents = int(sizes)
    end function

    logical function is_held(tensor, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        is_held = allocated(tensor%name)
        if (is_held) return
        call fail(fajin_bad_handle, "cannot use the tensor: it has been released, or was never found", stat, errmsg)
    end function

    ! The field's extents, and then those of its vector or matrix. After an error it is empty.
    function get_shape(tensor, stat, errmsg) result(extents)
        class(fajin_tensor), intent(in) :: tensor
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        integer, allocatable :: extents(:)
        type(c_buffer) :: buffer
        type(outline), target :: found
        integer(c_int) :: status
        allocate (extents(0))
        if (.not. is_held(tensor, stat, errmsg)) return
        if (allocated(tensor%why_unpinned)) then
            status = fajin_describe_field(tensor%engine, tensor%field, c_funloc(take_outline), c_loc(found))
            if (succeeded(status, stat, errmsg)) extents = found%extents
        else if (succeeded(fajin_tensor_buffer(tensor%pin, buffer), stat, errmsg)) then
            extents = extents_at(buffer%shape, buffer%rank)
        end if
    end function

    integer function get_rank(tensor, stat, errmsg)
        class(fajin_tensor), intent(in) :: tensor
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        get_rank = size(tensor%get_shape(stat, errmsg))
    end function

    ! For a kernel's `ti.template()` or `ti.types.ndarray()` parameter.
    type(fajin_field) function as_argument(tensor)
        class(fajin_tensor), intent(in) :: tensor
        as_argument = field_argument(tensor%field)
    end function

    ! No pointer into the tensor may be used after it, and no copy of the handle.
    subroutine release(tensor, stat, errmsg)
        class(fajin_tensor), intent(inout) :: tensor
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        if (.not. is_held(tensor, stat, errmsg)) return
        if (allocated(tensor%why_unpinned)) then
            deallocate (tensor%why_unpinned)
            if (present(stat)) stat = fajin_ok
        else
            call check(fajin_release_tensor(tensor%pin), stat, errmsg)
        end if
        deallocate (tensor%name)
        tensor%field = c_handle()
    end subroutine

    ! All the checks of `to_array`, for a pointer of that kind and rank.
    logical function can_point_at(tensor, scalar, rank, sizes, buffer, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        integer(c_int), intent(in) :: scalar
        integer, intent(in) :: rank
        integer, intent(in), optional :: sizes(:)
        type(c_buffer), intent(out) :: buffer
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        integer, allocatable :: extents(:)
        ! An empty tensor may have no address, but its pointer must be associated.
        integer(c_int64_t), target, save :: nothing
        can_point_at = .false.
        if (.not. is_held(tensor, stat, errmsg)) return
        if (allocated(tensor%why_unpinned)) then
            call fail(fajin_error, "to_array cannot point at this layout, but copy_to_array serves: " // &
                      tensor%why_unpinned, stat, errmsg)
            return
        end if
        if (.not. succeeded(fajin_tensor_buffer(tensor%pin, buffer), stat, errmsg)) return
        extents = extents_at(buffer%shape, buffer%rank)
        if (buffer%scalar /= scalar) then
            call refuse("holds " // trim(scalar_names(buffer%scalar)) // ", but the pointer's kind is " // &
                        trim(scalar_names(scalar)))
        else if (size(extents) /= rank) then
            call refuse("has rank " // number_text(size(extents)) // ", but the pointer has rank " // number_text(rank))
        else if (.not. matches_sizes()) then
            call refuse("has the shape " // shape_text(extents) // ", but `sizes` is " // shape_text(sizes))
        else
            can_point_at = .true.
            if (any(extents == 0)) buffer%data = c_loc(nothing)
        end if
    contains
        logical function matches_sizes()
            matches_sizes = .true.
            if (present(sizes)) matches_sizes = size(sizes) == size(extents)
            if (present(sizes) .and. matches_sizes) matches_sizes = all(sizes == extents)
        end function

        subroutine refuse(mismatch)
            character(*), intent(in) :: mismatch
            call fail(fajin_bad_argument, tensor%name // " " // mismatch, stat, errmsg)
        end subroutine
    end function

    ! Copies a tensor of any layout into an array of its shape, and casts its numbers. An inactive cell gives zero.
    subroutine copy_to_array(tensor, array, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        type(*), target, intent(inout) :: array(..)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(description), target :: described
        if (.not. can_copy(tensor, array, described, stat, errmsg)) return
        call check(fajin_copy_from_field(tensor%engine, tensor%field, described%buffer), stat, errmsg)
    end subroutine

    ! The reverse of `copy_to_array`. In a sparse field, anything but a zero activates its cell.
    subroutine copy_from_array(tensor, array, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        type(*), target, intent(in) :: array(..)
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        type(description), target :: described
        if (.not. can_copy(tensor, array, described, stat, errmsg)) return
        call check(fajin_copy_to_field(tensor%engine, tensor%field, described%buffer), stat, errmsg)
    end subroutine

    ! The C library also takes a flat array, but with the last index fastest, which `reshape` would then scramble.
    logical function can_copy(tensor, array, described, stat, errmsg)
        type(fajin_tensor), intent(in) :: tensor
        type(*), target :: array(..)
        type(description), target, intent(out) :: described
        integer, intent(out), optional :: stat
        character(*), intent(inout), optional :: errmsg
        integer, allocatable :: extents(:)
        can_copy = is_described(array, described, stat, errmsg)
        if (.not. can_copy) return
        extents = tensor%get_shape(stat, errmsg)
        if (present(stat)) can_copy = stat == fajin_ok
        if (.not. can_copy .or. size(extents) == rank(array)) return
        can_copy = .false.
        call fail(fajin_bad_argument, tensor%name // " has the shape " // shape_text(extents) // &
                  ", but the array has " // shape_text(shape(array)), stat, errmsg)
    end function
end module
