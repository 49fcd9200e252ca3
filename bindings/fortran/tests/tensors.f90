! Tensors: their shapes, pointers to their data, and copies.
program tensors
    use, intrinsic :: iso_fortran_env
    use harness
    implicit none

    call start()
    call rank_and_shape_are_known()
    call a_pointer_is_the_kernels_memory()
    call each_kind_and_layout_can_be_pointed_at()
    call the_pointers_earlier_state_is_ignored()
    call sizes_rank_and_kind_are_checked()
    call other_layouts_are_copied()
    call data_lasts_until_it_is_released()

contains

    subroutine expect_shape(name, extents)
        character(*), intent(in) :: name
        integer, intent(in) :: extents(:)
        type(fajin_tensor) :: tensor
        tensor = engine%tensor(name)
        call expect(tensor%get_rank() == size(extents), "the rank of " // name)
        call expect(all(tensor%get_shape() == extents), "the shape of " // name)
        call tensor%release()
    end subroutine

    subroutine rank_and_shape_are_known()
        type(fajin_tensor) :: tensor
        call expect_shape("loss", [integer ::])
        call expect_shape("grid", [2, 3])
        call expect_shape("wind", [4, 3, 2])
        call expect_shape("five", [2, 1, 3, 2, 4])
        call expect_shape("rock", [4, 6, 2])
        tensor = engine%tensor("sparks", stat, errmsg)
        call expect_refusal(fajin_error, "take its members one by one")
        call expect(tensor%get_rank(stat, errmsg) == 0, "no rank")
        call expect_refusal(fajin_bad_handle, "never found")
    end subroutine

    ! A field has its last index fastest, so each way of using the pointer must follow its strides.
    subroutine a_pointer_is_the_kernels_memory()
        type(fajin_tensor) :: tensor
        type(fajin_kernel) :: kernel
        real, pointer :: grid(:, :)
        real :: seen
        character(40) :: printed
        tensor = engine%tensor("grid")
        call to_array(tensor, grid)
        call expect(all(lbound(grid) == 1) .and. all(ubound(grid) == [2, 3]), "bounds from one")
        grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
        kernel = engine%kernel("cell")
        call kernel%launch(0, 2, result=seen)
        call expect(seen == 5, "grid(1, 3) to be grid[0, 2]")

        kernel = engine%kernel("number")
        call kernel%launch(tensor%as_argument())
        call expect(all(grid(2, :) == [3, 8, 13]), "a kernel's writes to show")
        call kernel%launch(grid)
        call expect(all(matmul([1.0, 1.0], grid) == [5, 21, 37]), "the pointer to serve as an argument")
        call expect(.not. is_contiguous(grid) .and. third_in_order(grid) == 9, "a packed copy to be in Fortran's order")
        write (printed, "(*(f4.0))") grid
        call expect(printed == "  1.  4.  9. 12. 17. 20.", "it to be printed in Fortran's order")
        call tensor%release()
    end subroutine

    real function third_in_order(packed)
        real, intent(in) :: packed(6)
        third_in_order = packed(3)
    end function

    subroutine each_kind_and_layout_can_be_pointed_at()
        character(10), parameter :: names(7) = &
            [character(10) :: "loss", "sparks.age", "columns", "wind", "tiny", "five", "empty"]
        type(fajin_tensor) :: found(7)
        type(fajin_kernel) :: number, total
        real(real64), pointer :: loss, wind(:, :, :)
        integer(int16), pointer :: ages(:)
        integer(int32), pointer :: columns(:, :)
        integer(int8), pointer :: tiny(:, :, :, :)
        integer(int64), pointer :: five(:, :, :, :, :)
        real(real32), pointer :: empty(:, :)
        real(real64) :: seen, winds(4, 3, 2)
        integer :: n
        do n = 1, size(names)
            found(n) = engine%tensor(names(n))
        end do
        call to_array(found(1), loss)
        call to_array(found(2), ages)
        call to_array(found(3), columns)
        call to_array(found(4), wind)
        call to_array(found(5), tiny)
        call to_array(found(6), five)
        call to_array(found(7), empty)
        number = engine%kernel("number")
        total = engine%kernel("total")

        loss = 2.5
        call copy_to_array(found(1), seen)
        call expect(seen == 2.5, "a field with no axes")
        call expect(all(ages == [0, 0, 9]), "a member of structs")
        columns = 2
        call total%launch(found(3)%as_argument(), result=seen)
        call expect(seen == 12 .and. is_contiguous(columns), "a field in Fortran's own order")
        wind(4, 2, 1) = 3
        call copy_to_array(found(4), winds)
        call expect(all(winds == wind) .and. sum(winds) == 3, "a field of vectors")
        call number%launch(found(5)%as_argument())
        call number%launch(found(6)%as_argument())
        call expect(tiny(2, 3, 1, 2) == 1 + 6 + 11 .and. five(2, 1, 3, 1, 4) == 1 + 14 + 51, "ranks four and five")
        call expect(associated(empty) .and. all(shape(empty) == [0, 3]), "an empty array")
        do n = 1, size(names)
            call found(n)%release()
        end do
    end subroutine

    ! valgrind reports any use of the undefined pointer.
    subroutine the_pointers_earlier_state_is_ignored()
        type :: holder
            real, pointer :: grid(:, :)
        end type
        type(holder), allocatable :: undefined
        type(fajin_tensor) :: tensor
        real, target :: other(5, 7)
        real, pointer :: dangling(:, :), elsewhere(:, :)
        allocate (undefined, dangling(9, 9))
        elsewhere => dangling
        deallocate (elsewhere)
        other = -1
        elsewhere => other
        tensor = engine%tensor("grid")
        call to_array(tensor, undefined%grid)
        call to_array(tensor, dangling)
        call to_array(tensor, elsewhere)
        call expect(all(shape(elsewhere) == [2, 3]) .and. all(other == -1), "the old shape and target to play no part")
        call expect(associated(undefined%grid, elsewhere) .and. associated(dangling, elsewhere), "one target for all")
        call tensor%release()
    end subroutine

    subroutine sizes_rank_and_kind_are_checked()
        type(fajin_tensor) :: tensor
        real, pointer :: grid(:, :), line(:)
        real(real64), pointer :: doubles(:, :)
        integer, pointer :: integers(:, :)
        tensor = engine%tensor("grid")
        stat = -1
        call to_array(tensor, grid, [2, 3], stat)
        call expect(stat == fajin_ok .and. associated(grid), "the right sizes to pass")
        call to_array(tensor, grid, [3, 2], stat, errmsg)
        call expect_refusal(fajin_bad_argument, "`grid` has the shape [2, 3], but `sizes` is [3, 2]")
        call expect(.not. associated(grid), "an error to disassociate the pointer")
        call to_array(tensor, grid, [2, 3, 1], stat, errmsg)
        call expect_refusal(fajin_bad_argument, "`grid` has the shape [2, 3], but `sizes` is [2, 3, 1]")
        call to_array(tensor, line, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "`grid` has rank 2, but the pointer has rank 1")
        call to_array(tensor, doubles, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "`grid` holds f32, but the pointer's kind is f64")
        call to_array(tensor, integers, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_argument, "`grid` holds f32, but the pointer's kind is i32")
        call tensor%release()
    end subroutine

    subroutine other_layouts_are_copied()
        type(fajin_tensor) :: rock, tiles
        integer, pointer :: sparse(:, :, :)
        real, pointer :: blocked(:, :)
        integer :: cells(4, 6, 2)
        real(real64) :: wide(8, 4), flat(16)
        rock = engine%tensor("rock")
        tiles = engine%tensor("tiles")
        call to_array(rock, sparse, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_error, "copy_to_array serves: `rock` is sparse, blocked")
        call to_array(tiles, blocked, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_error, "copy_to_array serves: `tiles` is sparse, blocked")

        cells = -1
        call copy_to_array(rock, cells)
        call expect(all(cells(4, 5, :) == [1, 2]) .and. count(cells /= 0) == 2, "a sparse field's cells")
        cells(1, 1, 2) = 9
        call copy_from_array(rock, cells)
        cells = -1
        call copy_to_array(rock, cells)
        call expect(cells(1, 1, 2) == 9 .and. count(cells /= 0) == 3, "a copy into an inactive cell")
        wide = 1
        call copy_to_array(tiles, wide(::2, :))
        call expect(wide(3, 3) == 7 .and. sum(wide) == 7 + 16, "a blocked field's cells, in a section of another kind")
        call copy_from_array(tiles, 2 * wide(::2, :))
        call copy_to_array(tiles, wide(:4, :))
        call expect(wide(2, 3) == 14, "a copy into the field")

        call copy_to_array(tiles, flat, stat, errmsg)
        call expect_refusal(fajin_bad_argument, "`tiles` has the shape [4, 4], but the array has [16]")
        call copy_to_array(tiles, wide, stat, errmsg)
        call expect_refusal(fajin_error, "`tiles` has the shape [4, 4], but the buffer has [8, 4]")
        call rock%release()
        call tiles%release()
        call copy_to_array(rock, cells, stat, errmsg)
        call expect_refusal(fajin_bad_handle, "released")
    end subroutine

    subroutine data_lasts_until_it_is_released()
        type(fajin_tensor) :: tensor, copy
        real, pointer :: grid(:, :)
        tensor = engine%tensor("grid")
        copy = tensor
        call to_array(tensor, grid)
        grid = 4
        call engine%destroy()
        call expect(sum(grid) == 24, "the data to outlive its engine")
        call to_array(tensor, grid, [2, 3])
        call tensor%release()

        call to_array(tensor, grid, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_handle, "released")
        call to_array(copy, grid, stat=stat, errmsg=errmsg)
        call expect_refusal(fajin_bad_handle, "released")
        call tensor%release(stat, errmsg)
        call expect_refusal(fajin_bad_handle, "released")
    end subroutine
end program
