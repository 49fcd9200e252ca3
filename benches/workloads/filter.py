"""Filters on an 8-bit RGB picture: a 5x5 Gaussian blur with clamped edges, then a Sobel pass on its brightness."""

import taichi as ti

ti.init(arch=ti.cpu)

WIDTH, HEIGHT = 640, 480

picture = ti.Vector.field(3, ti.u8, shape=(HEIGHT, WIDTH))
blurred = ti.Vector.field(3, ti.u8, shape=(HEIGHT, WIDTH))
edges = ti.field(ti.u8, shape=(HEIGHT, WIDTH))
weights = ti.field(ti.f32, shape=5)


@ti.kernel
def paint():
    for i, j in picture:
        picture[i, j] = ti.cast(ti.Vector([i * j // 7, i + 3 * j, (i ^ j) * 5]) % 256, ti.u8)


@ti.kernel
def blur():
    for i, j in picture:
        total = ti.Vector([0.0, 0.0, 0.0])
        for a in range(-2, 3):
            for b in range(-2, 3):
                row, column = ti.math.clamp(i + a, 0, HEIGHT - 1), ti.math.clamp(j + b, 0, WIDTH - 1)
                total += picture[row, column] * weights[a + 2] * weights[b + 2]
        blurred[i, j] = ti.cast(total, ti.u8)


@ti.func
def brightness(i, j):
    return blurred[i, j].dot(ti.Vector([0.3, 0.6, 0.1]))


@ti.kernel
def sobel():
    for i, j in ti.ndrange((1, HEIGHT - 1), (1, WIDTH - 1)):
        slope = ti.Vector([0.0, 0.0])
        for k in ti.static(range(-1, 2)):
            across = brightness(i + 1, j + k) - brightness(i - 1, j + k)
            along = brightness(i + k, j + 1) - brightness(i + k, j - 1)
            slope += (2 - abs(k)) * ti.Vector([across, along])
        edges[i, j] = ti.cast(ti.min(slope.norm(), 255), ti.u8)


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in edges:
        total += edges[i, j]
    return total


def setup():
    for k, weight in enumerate((1, 4, 6, 4, 1)):
        weights[k] = weight / 16
    paint()


def step():
    blur()
    sobel()


def checksum():
    return measure()
