"""The kernels of flock.rs: birds that circle a roost."""

import taichi as ti

vec2 = ti.math.vec2
birds = ti.types.ndarray(vec2, ndim=1)
PULL = 4.0

frames = ti.field(ti.i32, shape=())


@ti.kernel
def fly(positions: birds, velocities: birds, roost: vec2, seconds: ti.f32) -> ti.f32:
    """Gives the mean distance from the roost."""
    frames[None] += 1
    distance = 0.0
    for i in positions:
        velocities[i] += PULL * (roost - positions[i]) * seconds
        positions[i] += velocities[i] * seconds
        distance += (positions[i] - roost).norm()
    return distance / positions.shape[0]
