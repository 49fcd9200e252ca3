! Reads back a gradient that was made on the kernel side, without knowing its shape. Run it beside smoothness.py.
program gradient
    use, intrinsic :: iso_fortran_env, only: real64
    use fajin
    implicit none
    type(fajin_engine) :: engine
    type(fajin_kernel) :: differentiate
    type(fajin_tensor) :: tensor
    real(real64) :: surface(7, 5), roughness
    real(real64), pointer :: slope(:, :)
    real(real64) :: steps(4, 3), expected(5, 3)
    integer :: i, j

    surface = reshape([((real(j * i**2, real64), i=1, 7), j=1, 5)], shape(surface))

    call engine%create()
    call engine%load_file("smoothness.py")
    differentiate = engine%kernel("differentiate")
    call differentiate%launch(surface, result=roughness)

    tensor = engine%tensor("heights.grad")
    call to_array(tensor, slope)
    print "(a, f0.1)", "roughness: ", roughness
    print "(a, i0, a, *(1x, i0))", "the gradient has rank ", tensor%get_rank(), " and the shape", tensor%get_shape()
    do i = 1, size(slope, 1)
        print "(*(f8.1))", slope(i, :)
    end do

    ! The same derivative, in closed form.
    steps = surface(3:6, 2:4) - surface(2:5, 2:4)
    expected = 0
    expected(2:, :) = 2 * steps
    expected(:4, :) = expected(:4, :) - 2 * steps
    if (any(shape(slope) /= shape(expected))) error stop "the gradient has the wrong shape"
    if (any(abs(slope - expected) > 1e-9) .or. abs(roughness - sum(steps**2)) > 1e-9) error stop "the gradient is wrong"

    call tensor%release()
    call engine%destroy()
end program
