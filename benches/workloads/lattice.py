"""A D2Q9 lattice-Boltzmann fluid round a disc: nine populations in each cell, streamed one component at a time."""

import taichi as ti

ti.init(arch=ti.cpu)

NX, NY = 400, 200
RATE = 1.4
DIRECTIONS = ti.Matrix([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]])
WEIGHTS = ti.Vector([weight / 36 for weight in (16, 4, 4, 4, 4, 1, 1, 1, 1)])
OPPOSITE = ti.Vector([0, 3, 4, 1, 2, 7, 8, 5, 6])

arrived = ti.Vector.field(9, ti.f32, shape=(NX, NY))
leaving = ti.Vector.field(9, ti.f32, shape=(NX, NY))
velocity = ti.Vector.field(2, ti.f32, shape=(NX, NY))
solid = ti.field(ti.i32, shape=(NX, NY))


@ti.func
def equilibrium(density, u):
    along = ti.Vector([DIRECTIONS[k, 0] * u.x + DIRECTIONS[k, 1] * u.y for k in ti.static(range(9))])
    return WEIGHTS * density * (1 + 3 * along + 4.5 * along * along - 1.5 * u.norm_sqr())


@ti.kernel
def fill():
    for i, j in arrived:
        solid[i, j] = (i - NX // 4) ** 2 + (j - NY // 2) ** 2 < 400
        arrived[i, j] = equilibrium(1.0, ti.Vector([0.08, 0.0]))


@ti.kernel
def advance():
    for i, j in arrived:
        here, bounced = arrived[i, j], ti.Vector.zero(ti.f32, 9)
        density, momentum = 0.0, ti.Vector([0.0, 0.0])
        for k in range(9):
            density += here[k]
            momentum += here[k] * ti.Vector([DIRECTIONS[k, 0], DIRECTIONS[k, 1]])
            bounced[k] = here[OPPOSITE[k]]
        velocity[i, j] = momentum / density
        if solid[i, j]:
            leaving[i, j] = bounced
        else:
            leaving[i, j] = here + RATE * (equilibrium(density, velocity[i, j]) - here)
    for i, j in arrived:
        for k in ti.static(range(9)):
            arrived[i, j][k] = leaving[(i - DIRECTIONS[k, 0]) % NX, (j - DIRECTIONS[k, 1]) % NY][k]


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in velocity:
        total += velocity[i, j].norm_sqr() + abs(velocity[i, j].y)
    return total


def setup():
    fill()


def step():
    advance()


def checksum():
    return measure()
