"""The copies that are kernels. `shift` leads from an index of the first argument to that of the second."""


@kernel
def copy_into_active(field: template(), source: template(), shift: template()) -> None:
    for index in grouped(field):
        field[index] = source[index + shift]


@kernel
def copy_out_of_active(field: template(), target: template(), shift: template()) -> None:
    for index in grouped(field):
        target[index + shift] = field[index]


@kernel
def copy_into_all(target: template(), source: template(), shift: template(), bounds: template()) -> None:
    for index in grouped(ndrange(*bounds)):
        target[index] = source[index + shift]


@kernel
def copy_into_unequal(field: template(), source: template(), shift: template(), bounds: template()) -> None:
    for index in grouped(ndrange(*bounds)):
        value = source[index + shift]
        # The first test saves looking up the blocks of empty regions.
        if any(value != 0) and any(field[index] != value):
            field[index] = value
