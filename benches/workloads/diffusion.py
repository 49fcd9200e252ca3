"""Matrix-free conjugate gradients: each step solves one implicit step of diffusion, in about a hundred iterations."""

import taichi as ti

ti.init(arch=ti.cpu)

SIZE = 512
SPREAD = 40.0

heat = ti.field(ti.f32, shape=(SIZE, SIZE))
source = ti.field(ti.f32, shape=(SIZE, SIZE))


@ti.kernel
def seed():
    for i, j in source:
        source[i, j] = ((i // 8 * 7 + j // 8 * 13) % 17) / 17.0


@ti.kernel
def diffuse_backwards(v: ti.template(), out: ti.template()):
    for i, j in v:
        around = 0.0
        for di, dj in ti.static(((-1, 0), (1, 0), (0, -1), (0, 1))):
            if 0 <= i + di < SIZE and 0 <= j + dj < SIZE:
                around += v[i + di, j + dj]
        out[i, j] = v[i, j] + SPREAD * (4.0 * v[i, j] - around)


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in heat:
        total += heat[i, j] ** 2
    return total / (SIZE * SIZE)


operator = ti.linalg.LinearOperator(diffuse_backwards)


def setup():
    seed()


def step():
    heat.fill(0.0)
    converged = ti.linalg.MatrixFreeCG(operator, source, heat, tol=1e-3)
    assert converged


def checksum():
    return measure()
