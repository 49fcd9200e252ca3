"""The copies that are kernels. Each visits the active cells of `field`."""


@kernel
def copy_from(field: template(), source: template(), shift: template()) -> None:
    for index in grouped(field):
        field[index] = source[index + shift]


@kernel
def copy_to(field: template(), target: template(), shift: template()) -> None:
    for index in grouped(field):
        target[index + shift] = field[index]
