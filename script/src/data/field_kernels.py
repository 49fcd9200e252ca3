"""The methods of fields that are kernels."""


@kernel
def copy_from(target: template(), source: template(), shift: template()) -> None:
    for index in grouped(target):
        target[index] = source[index + shift]
