"""Six octaves of gradient noise, with corners hashed through a permutation table."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIZE = 320

permutation = ti.field(ti.i32, shape=256)
gradients = ti.Vector.field(2, ti.f32, shape=16)
height = ti.field(ti.f32, shape=(SIZE, SIZE))
frame = 0


@ti.kernel
def make_tables():
    for k in permutation:
        permutation[k] = (k * (2 * k + 37) + 11) % 256
    for k in gradients:
        gradients[k] = [ti.cos(k * tm.pi / 8), ti.sin(k * tm.pi / 8)]


@ti.func
def corner(cell, within, x, y):
    code = permutation[(permutation[(cell.x + x) & 255] + cell.y + y) & 255]
    return gradients[code % 16].dot(within - tm.vec2(x, y))


@ti.func
def gradient_noise(point):
    cell = ti.floor(point, ti.i32)
    within = point - cell
    fade = within**3 * (within * (6 * within - 15) + 10)
    below = tm.mix(corner(cell, within, 0, 0), corner(cell, within, 1, 0), fade.x)
    above = tm.mix(corner(cell, within, 0, 1), corner(cell, within, 1, 1), fade.x)
    return tm.mix(below, above, fade.y)


@ti.kernel
def raise_land(shift: ti.f32):
    for i, j in height:
        point, amplitude, total = tm.vec2(i + shift, j) / 50, 1.0, 0.0
        for _ in range(6):
            total += amplitude * gradient_noise(point)
            point, amplitude = point * 2.03, amplitude * 0.5
        height[i, j] = total


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in height:
        total += abs(height[i, j])
    return total


def setup():
    global frame
    frame = 0
    make_tables()


def step():
    global frame
    frame += 1
    raise_land(3.0 * frame)


def checksum():
    return measure()
