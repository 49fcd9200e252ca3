import taichi as ti

vec3 = ti.math.vec3
Spark = ti.types.struct(position=vec3, velocity=vec3, bounces=ti.u8, is_lit=ti.u1)
GRAVITY = 10.0
landings = ti.field(ti.i32, shape=())


@ti.kernel
def fly(sparks: ti.types.ndarray(Spark, ndim=1), wind: vec3, dt: ti.f32) -> ti.i32:
    lit = 0
    for i in sparks:
        if sparks[i].is_lit:
            gust = wind * ti.random()
            sparks[i].velocity += (gust - vec3(0, GRAVITY, 0)) * dt
            sparks[i].position += sparks[i].velocity * dt
            if sparks[i].position.y < 0:
                sparks[i].position.y *= -1
                sparks[i].velocity.y *= -0.5
                sparks[i].bounces += ti.u8(1)
                sparks[i].is_lit = sparks[i].bounces < 3
                landings[None] += 1
            lit += 1
    return lit
