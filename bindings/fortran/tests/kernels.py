"""What the Fortran tests load."""

import taichi as ti

grid = ti.field(ti.f32, (2, 3))
columns = ti.field(ti.i32, (2, 3), order="ji", offset=(-1, 5))
loss = ti.field(ti.f64, ())
wind = ti.Vector.field(2, ti.f64, (4, 3))
sparks = ti.Struct.field({"at": ti.f32, "age": ti.i16}, shape=3)
empty = ti.ndarray(ti.f32, (0, 3))
five = ti.ndarray(ti.i64, (2, 1, 3, 2, 4))
tiny = ti.ndarray(ti.i8, (2, 3, 2, 2))
rock = ti.Vector.field(2, ti.i32)
ti.root.pointer(ti.ij, (2, 3)).dense(ti.ij, 2).place(rock)
tiles = ti.field(ti.f32)
ti.root.dense(ti.ij, 2).dense(ti.ij, 2).place(tiles)

rock[3, 4] = [1, 2]
tiles[1, 2] = 7
sparks[2].age = 9


@ti.kernel
def number(cells: ti.types.ndarray()):
    """Adds to each cell a number that is made of its indices, and fits in a byte."""
    for index in ti.grouped(cells):
        code = 0
        for axis in ti.static(range(index.n)):
            code += index[axis] * (1, 3, 7, 11, 17)[axis]
        cells[index] += ti.cast(code, ti.i8)


@ti.kernel
def write_then_read(written: ti.types.ndarray(), read: ti.types.ndarray(), at: ti.i32) -> ti.f32:
    written[1] = 42
    return read[at]


@ti.kernel
def total(values: ti.template()) -> ti.f64:
    result = ti.f64(0)
    for index in ti.grouped(values):
        result += values[index]
    return result


@ti.kernel
def cell(i: ti.i32, j: ti.i32) -> ti.f32:
    return grid[i, j]


@ti.kernel
def divide(by: ti.i32) -> ti.i32:
    return 1200 // by


def echo(*values):
    return values


def unsigned():
    return 3 * 2**62


def scaled(value):
    return value * SCALE  # noqa: F821


def forever():
    while True:
        pass
