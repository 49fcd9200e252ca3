! With no `stat`, an error stops the program with its message. The argument picks the error.
program stopping
    use harness
    implicit none
    type(fajin_tensor) :: tensor
    type(fajin_kernel) :: divide
    real, pointer :: grid(:, :)
    character(10) :: mistake

    call get_command_argument(1, mistake)
    call start()
    tensor = engine%tensor("grid")
    divide = engine%kernel("divide")
    if (mistake == "sizes") call to_array(tensor, grid, [3, 2])
    if (mistake == "kernel") call divide%launch(0)
end program
