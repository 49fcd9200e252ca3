"""The kernels of kernels.rs: moons around a planet."""

import taichi as ti

SUBSTEPS = 100
DT = 1e-3

moons = ti.types.ndarray(ti.math.vec2, ndim=1)
COUNT = 1024


@ti.kernel
def orbit(positions: moons, velocities: moons) -> None:
    for i in positions:
        position, velocity = positions[i], velocities[i]
        for _ in range(SUBSTEPS):
            velocity -= DT * position / position.norm() ** 3
            position += DT * velocity
        positions[i], velocities[i] = position, velocity


own_positions, own_velocities = ti.ndarray(ti.math.vec2, COUNT), ti.ndarray(ti.math.vec2, COUNT)


def setup() -> None:
    own_positions.fill([1.0, 0.0])
    own_velocities.fill([0.0, 1.0])


def step() -> None:
    orbit(own_positions, own_velocities)
