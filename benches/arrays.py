"""One kernel over the same cells, held in three ways."""

import taichi as ti

ti.init(arch=ti.cpu)

SHAPE = (512, 512)
fields = [ti.field(ti.f32, shape=SHAPE) for _ in range(2)]
ndarrays = [ti.ndarray(ti.f32, shape=SHAPE) for _ in range(2)]
transposed = [ti.ndarray(ti.f32, shape=SHAPE).T for _ in range(2)]


@ti.kernel
def relax(value: ti.template(), goal: ti.template()):
    for i, j in value:
        value[i, j] += 0.01 * (goal[i, j] + 1.0 - value[i, j])


def field():
    relax(*fields)


def ndarray():
    relax(*ndarrays)


def transposed_view():
    relax(*transposed)
