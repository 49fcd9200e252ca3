"""Kernels use Python's functions, containers and globals, and module scope sees a field's element as a view."""

from typing import Any

import taichi as ti

ti.init(arch=ti.cpu)

scale = 3
cell = ti.Vector.field(2, ti.i32, shape=())
shifted = ti.field(ti.i32, shape=(2, 3), offset=(-1, 5), order="ji")
copy = ti.field(ti.f32, shape=(2, 3), offset=(-1, 5))


def polynomial(x: Any, coefficients: list[int]) -> Any:
    result = 0
    for coefficient in coefficients:
        result = result * x + coefficient
    return result


@ti.kernel
def run(n: ti.i32) -> ti.i32:
    total = polynomial(n, [1, 2, 3])
    if n > 0:
        scale = 100
        total += scale
    total += scale
    parts = [n, n + 1]
    parts[0] += 1000
    first, second = 1, 2
    for part in ti.static([first, second]):
        part *= 10
    for index in ti.grouped(cell):
        cell[index] += ti.Vector([first, second])
    for i, j in shifted:
        shifted[i, j] = 10 * j + i
    return total + parts[0] + parts[1]


view = cell[None]
view.y = 5
print(run(2), view[0], view[1], view * 2)
copy.copy_from(shifted)
print([copy[i, j] for i in (-1, 0) for j in (5, 7)])
print(ti.Vector([1, 2.5]), ti.Matrix([[1, 20], [-3, 4]]), ti.Vector([1e-5, 1.0]))
