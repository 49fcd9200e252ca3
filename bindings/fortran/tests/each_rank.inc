! For one NUMBER type: a whole array, and a section of each rank with gaps and a backward axis. The kernel must see
! `a(i, j)` as `a[i-1, j-1]`, and must change nothing else.
block
    NUMBER :: a(4, 5, 3, 4, 3), expected(4, 5, 3, 4, 3), code(4, 5, 3, 4, 3)
    integer :: i, j, k, l, m
    do concurrent (i=1:4, j=1:5, k=1:3, l=1:4, m=1:3)
        code(i, j, k, l, m) = int((i - 1) + 3 * (j - 1) + 7 * (k - 1) + 11 * (l - 1) + 17 * (m - 1), int8)
    end do

    a = -100
    call number%launch(a)
    call expect(all(a == code - 100), "a whole array to be numbered")

    a = 0
    expected = 0
    call number%launch(a(1, 5:1:-2, 1, 1, 1))
    expected(1, 5:1:-2, 1, 1, 1) = code(:3, 1, 1, 1, 1)
    call number%launch(a(4:1:-1, 1::2, 2, 1, 1))
    expected(4:1:-1, 1::2, 2, 1, 1) = code(:, :3, 1, 1, 1)
    call number%launch(a(2::2, 5:2:-1, :, 2, 1))
    expected(2::2, 5:2:-1, :, 2, 1) = code(:2, :4, :, 1, 1)
    call number%launch(a(:3, ::2, 3:1:-1, 3:, 1))
    expected(:3, ::2, 3:1:-1, 3:, 1) = code(:3, :3, :, :2, 1)
    call number%launch(a(::3, 2:4, ::2, 4:1:-2, 2:))
    expected(::3, 2:4, ::2, 4:1:-2, 2:) = code(:2, :3, :2, :2, :2)
    call expect(all(a == expected), "sections of rank 1 to 5 to be numbered")
end block
#undef NUMBER
