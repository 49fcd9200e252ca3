"""What a game calls from Rust: its particles as structs, rays from several threads, and a tiny kernel of five buffers."""

import taichi as ti

vec3 = ti.math.vec3
Particle = ti.types.struct(position=vec3, velocity=vec3, life=ti.f32, bounces=ti.u16, kind=ti.u8)
Floats = ti.types.ndarray(ti.f32, ndim=1)

rock = ti.field(ti.u8)
ti.root.pointer(ti.ijk, 16).dense(ti.ijk, 8).place(rock)


@ti.kernel
def raise_hills():
    for x, y, z in ti.ndrange(128, 48, 128):
        if y < 24 + 10 * ti.sin(x / 9) * ti.cos(z / 13):
            rock[x, y, z] = ti.u8(1)


@ti.kernel
def fly(particles: ti.types.ndarray(Particle), wind: vec3, dt: ti.f32):
    for i in particles:
        particle = particles[i]
        air = wind - particle.velocity
        drag = 0.1 if particle.kind == 0 else 0.4
        particle.velocity += (air * (air.norm() * drag) + vec3(0, -9.8, 0)) * dt
        particle.position += particle.velocity * dt
        if particle.position.y < 0:
            particle.position.y = -particle.position.y
            particle.velocity.y *= -0.8
            particle.bounces += ti.u16(1)
        particle.life -= dt
        if particle.life < 0:
            particle.life += 2
            particle.position = vec3(0, 10, 0)
        particles[i] = particle


@ti.kernel
def cast(origin: vec3, direction: vec3) -> ti.f32:
    travelled = 0.0
    while travelled < 100 and rock[ti.cast(origin + direction * travelled, ti.i32) & 127] == 0:
        travelled += 0.5
    return travelled


@ti.kernel
def mix(target: Floats, a: Floats, b: Floats, c: Floats, d: Floats):
    for i in target:
        target[i] = a[i] * b[i] + c[i] * d[i]


raise_hills()
