"""A matrix-free solve: each step diffuses heat implicitly through a plate of 512 x 512 cells, by conjugate gradients."""

import taichi as ti

ti.init(arch=ti.cpu)

SIZE = 512
RATE = 6.0

before = ti.field(ti.f32, shape=(SIZE, SIZE))
after = ti.field(ti.f32, shape=(SIZE, SIZE))


@ti.kernel
def seed():
    for i, j in before:
        before[i, j] = ((i * 7 + j * 13) % 17) / 17


@ti.kernel
def implicit_diffusion(heat: ti.template(), product: ti.template()):
    for i, j in heat:
        left = heat[i - 1, j] if i > 0 else 0.0
        right = heat[i + 1, j] if i < SIZE - 1 else 0.0
        below = heat[i, j - 1] if j > 0 else 0.0
        above = heat[i, j + 1] if j < SIZE - 1 else 0.0
        product[i, j] = (1 + 4 * RATE) * heat[i, j] - RATE * (left + right + below + above)


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in after:
        total += after[i, j]
    return total / SIZE**2


operator = ti.linalg.LinearOperator(implicit_diffusion)


def setup():
    seed()


def step():
    after.fill(0)
    ti.linalg.MatrixFreeCG(operator, before, after, tol=1e-3, maxiter=200, quiet=True)


def checksum():
    return measure()
