"""Two galaxies pass each other and tear out tails of stars. R starts again."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIZE, STARS = 384, 400_000
STEP, SOFTENING = 0.004, 0.01

# The first two are the cores, which alone have mass.
positions, velocities = (ti.Vector.field(2, ti.f32, STARS) for _ in range(2))
light = ti.Vector.field(3, ti.f32, (SIZE, SIZE))


@ti.kernel
def start():
    for n in positions:
        side = 1 - 2 * (n % 2)
        radius, angle = 0.02 + 0.55 * ti.random() ** 1.3, 2 * tm.pi * ti.random()
        outward = tm.vec2(ti.cos(angle), ti.sin(angle)) * (n >= 2)
        speed = radius * (radius**2 + SOFTENING) ** -0.75
        positions[n] = side * tm.vec2(1.3, -0.55) + radius * outward
        velocities[n] = side * tm.vec2(-0.1, 0.31) + speed * tm.vec2(-outward.y, outward.x)


@ti.kernel
def move():
    first, second = positions[0], positions[1]
    for n in positions:
        for core in ti.static((first, second)):
            offset = core - positions[n]
            velocities[n] += STEP * offset * ti.rsqrt(offset.norm_sqr() + SOFTENING) ** 3
        positions[n] += STEP * velocities[n]


@ti.kernel
def expose():
    light.fill(0)
    for n in positions:
        pixel = int(SIZE * (0.5 + positions[n] / 5.5))
        if (pixel >= 0).all() and (pixel < SIZE).all():
            light[pixel] += tm.vec3(1.0, 0.55, 0.25) if n % 2 else tm.vec3(0.3, 0.55, 1.0)
    for i, j in light:
        light[i, j] = ti.log(1 + light[i, j]) / 4


gui = ti.GUI("Galaxies", SIZE)
start()
while gui.running:
    for event in gui.get_events(gui.PRESS):
        if event.key == "r":
            start()
        elif event.key == gui.ESCAPE:
            gui.running = False
    for _ in range(5):
        move()
    expose()
    gui.set_image(light)
    gui.show()
