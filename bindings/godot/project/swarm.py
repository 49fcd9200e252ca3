import taichi as ti

GRAVITY = 10
Vectors = ti.types.ndarray(ti.math.vec3, ndim=1)
bounces = ti.field(ti.i32, shape=())


@ti.kernel
def fly(positions: Vectors, velocities: Vectors, dt: ti.f32) -> ti.i32:
    for i in positions:
        velocities[i].y -= GRAVITY * dt
        positions[i] += velocities[i] * dt
        if positions[i].y < 0:
            positions[i].y *= -1
            velocities[i].y *= -0.5
            bounces[None] += 1
    return bounces[None]
