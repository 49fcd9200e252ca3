"""A streaming loop, a stencil, a divergent loop, a reduction and a scatter."""

import taichi as ti

ti.init(arch=ti.cpu)

position = ti.Vector.field(3, ti.f32, shape=1000)
velocity = ti.Vector.field(3, ti.f32, shape=1000)
heat = ti.field(ti.f32, shape=(100, 200))
smoothed = ti.field(ti.f32, shape=(100, 200))
counts = ti.field(ti.i32, shape=64)


@ti.kernel
def stream(dt: ti.f32) -> None:
    for i in position:
        position[i] += dt * velocity[i]


@ti.kernel
def stencil() -> None:
    for i, j in ti.ndrange((1, 99), (1, 199)):
        smoothed[i, j] = 0.25 * (heat[i - 1, j] + heat[i + 1, j] + heat[i, j - 1] + heat[i, j + 1])


@ti.kernel
def diverge() -> None:
    for i in counts:
        n, steps = i + 1, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        counts[i] = steps


@ti.kernel
def reduce() -> ti.f32:
    total = 0.0
    for i in velocity:
        total += velocity[i].norm_sqr()
    return total


@ti.kernel
def scatter() -> None:
    for i in position:
        counts[int(position[i].x)] += 1


stream(0.1)
stencil()
diverge()
reduce()
scatter()
