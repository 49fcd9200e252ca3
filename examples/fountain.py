"""A fountain rains on a pond, in 3-D. Drag with the right button to look around, and walk with W, A, S and D."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIDE, DROPS, STONES = 160, 40_000, 40
STEP, GRAVITY = 0.004, 5.0

height, rise = (ti.field(ti.f32, (SIDE, SIDE)) for _ in range(2))
water, shade = (ti.Vector.field(3, ti.f32, SIDE * SIDE) for _ in range(2))
squares = ti.field(ti.i32, 6 * (SIDE - 1) ** 2)
drops, velocities, tints = (ti.Vector.field(3, ti.f32, DROPS) for _ in range(3))
# A stone is an octahedron.
corners, stones = ti.Vector.field(3, ti.f32, 24), ti.Matrix.field(4, 4, ti.f32, STONES)


@ti.func
def launch(n, time):
    angle = 2 * tm.pi * (n % 7) / 7 + 0.6 * time
    spread = 0.05 * tm.vec3(ti.randn(), ti.randn(), ti.randn())
    drops[n], velocities[n] = tm.vec3(0), tm.vec3(0.55 * ti.cos(angle), 2.9, 0.55 * ti.sin(angle)) + spread


@ti.kernel
def build():
    for i, j in ti.ndrange(SIDE - 1, SIDE - 1):
        # Outside the pond, a square shrinks to a point.
        is_wet = tm.vec2(i + 1 - SIDE / 2, j + 1 - SIDE / 2).norm() < SIDE / 2
        for k, step in ti.static(enumerate((0, 1, SIDE, 1, SIDE + 1, SIDE))):
            squares[6 * (i * (SIDE - 1) + j) + k] = (i * SIDE + j + step) * is_wet
    for n in corners:
        corners[n] = [(n % 3 == axis) * (1 - 2 * (n // 3 >> axis & 1)) for axis in ti.static(range(3))]
    for n in stones:
        angle = 2 * tm.pi * n / STONES
        stones[n] = tm.translate(ti.cos(angle), 0, ti.sin(angle)) @ tm.scale(0.12, 0.07 + 0.08 * ti.random(), 0.12)
    for n in drops:
        launch(n, 0.0)
        age = 1.15 * ti.random()
        drops[n], velocities[n] = (
            (velocities[n] - [0, GRAVITY * age / 2, 0]) * age,
            velocities[n] - [0, GRAVITY * age, 0],
        )


@ti.kernel
def advance(time: ti.f32):
    for n in drops:
        velocities[n].y -= GRAVITY * STEP
        drops[n] += STEP * velocities[n]
        if drops[n].y < 0:
            rise[tm.clamp(int((drops[n].xz + 1) * SIDE / 2), 1, SIDE - 2)] -= 0.00035
            launch(n, time)
    for i, j in ti.ndrange((1, SIDE - 1), (1, SIDE - 1)):
        around = (height[i - 1, j] + height[i + 1, j] + height[i, j - 1] + height[i, j + 1]) / 4
        rise[i, j] = 0.995 * (rise[i, j] + 0.4 * (around - height[i, j]) - 0.012 * height[i, j])
    for i, j in height:
        height[i, j] += rise[i, j]


@ti.kernel
def dress():
    for i, j in height:
        water[i * SIDE + j] = [2 * i / SIDE - 1, height[i, j], 2 * j / SIDE - 1]
        shade[i * SIDE + j] = tm.mix(
            tm.vec3(0.05, 0.3, 0.5), tm.vec3(0.5, 0.85, 0.95), tm.clamp(0.3 + 120 * height[i, j], 0, 1)
        )
    for n in drops:
        tints[n] = tm.mix(tm.vec3(1, 0.95, 0.8), tm.vec3(0.3, 0.65, 1), tm.clamp(0.5 - velocities[n].y / 4, 0, 1))


window = ti.ui.Window("Fountain", (640, 640), vsync=True)
canvas, scene, camera = window.get_canvas(), window.get_scene(), ti.ui.Camera()
camera.position(0, 1.35, 2.5)
camera.lookat(0, 0.15, 0)
build()
time = 0.0
while window.running and not window.is_pressed(ti.ui.ESCAPE):
    for _ in range(4):
        advance(time)
        time += STEP
    dress()
    camera.track_user_inputs(window, movement_speed=0.02, hold_key=ti.ui.RMB)
    scene.set_camera(camera)
    scene.ambient_light((0.3, 0.3, 0.35))
    scene.point_light((1.5, 1.6, 1.5), (0.95, 0.9, 0.8))
    scene.mesh(water, squares, per_vertex_color=shade)
    scene.mesh_instance(corners, color=(0.7, 0.6, 0.5), two_sided=True, transforms=stones)
    scene.particles(drops, 0.004, per_vertex_color=tints)
    canvas.set_background_color((0.03, 0.04, 0.07))
    canvas.scene(scene)
    window.show()
