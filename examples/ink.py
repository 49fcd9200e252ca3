"""Three jets of ink in a tank of water. Drag with the mouse to stir it."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIZE, PRESSURE_SWEEPS = 384, 30
SWIRL, FADE = 0.12, 0.997
INKS = ((1.0, 0.35, 0.1), (0.1, 0.6, 1.0), (0.9, 0.85, 0.3))

flow, next_flow = (ti.Vector.field(2, ti.f32, (SIZE, SIZE)) for _ in range(2))
ink, next_ink = (ti.Vector.field(3, ti.f32, (SIZE, SIZE)) for _ in range(2))
pressure, next_pressure, surplus, spin = (ti.field(ti.f32, (SIZE, SIZE)) for _ in range(4))


@ti.func
def at(field, i, j):
    return field[tm.clamp(i, 0, SIZE - 1), tm.clamp(j, 0, SIZE - 1)]


@ti.func
def sample(field, position):
    i, j = ti.floor(position, ti.i32)
    x, y = tm.fract(position)
    return tm.mix(
        tm.mix(at(field, i, j), at(field, i + 1, j), x), tm.mix(at(field, i, j + 1), at(field, i + 1, j + 1), x), y
    )


@ti.func
def slope(field, i, j):
    return tm.vec2(at(field, i + 1, j) - at(field, i - 1, j), at(field, i, j + 1) - at(field, i, j - 1)) / 2


@ti.kernel
def carry(time: ti.f32, spoon: tm.vec2, push: tm.vec2):
    for i, j in flow:
        here = tm.vec2(i, j)
        velocity, colour = sample(flow, here - flow[i, j]), sample(ink, here - flow[i, j]) * FADE
        for jet in ti.static(range(3)):
            angle = 2.094 * jet + 0.5
            aim = angle + 0.35 * ti.sin(1.3 * time + jet)
            nozzle = SIZE * (0.5 + 0.42 * tm.vec2(ti.cos(angle), ti.sin(angle)))
            share = ti.exp(-(here - nozzle).norm_sqr() / 60)
            velocity = tm.mix(velocity, -4 * tm.vec2(ti.cos(aim), ti.sin(aim)), share)
            colour = tm.mix(colour, 1.3 * tm.vec3(INKS[jet]), share)
        next_flow[i, j] = velocity + push * SIZE * ti.exp(-(here - spoon * SIZE).norm_sqr() / 300)
        next_ink[i, j] = colour
    for i, j in flow:
        across = at(next_flow, i + 1, j) - at(next_flow, i - 1, j)
        upward = at(next_flow, i, j + 1) - at(next_flow, i, j - 1)
        surplus[i, j], spin[i, j] = (across.x + upward.y) / 2, (across.y - upward.x) / 2
        ink[i, j] = next_ink[i, j]


@ti.kernel
def relax(old: ti.template(), new: ti.template()):
    for i, j in new:
        around = at(old, i - 1, j) + at(old, i + 1, j) + at(old, i, j - 1) + at(old, i, j + 1)
        new[i, j] = (around - surplus[i, j]) / 4


@ti.kernel
def project():
    for i, j in flow:
        # Interpolation smooths eddies away, so each is given a push.
        inward = (slope(spin, i, j) * tm.sign(spin[i, j])).normalized(1e-6)
        eddy = SWIRL * spin[i, j] * tm.vec2(inward.y, -inward.x)
        is_inside = 0 < i < SIZE - 1 and 0 < j < SIZE - 1
        flow[i, j] = (next_flow[i, j] - slope(pressure, i, j) + eddy) * is_inside


gui = ti.GUI("Ink", SIZE)
spoon = tm.vec2(0)
while gui.running and not gui.get_event(gui.ESCAPE):
    last, spoon = spoon, tm.vec2(gui.get_cursor_pos())
    carry(gui.frame / 60, spoon, (spoon - last) * gui.is_pressed(gui.LMB))
    for _ in range(PRESSURE_SWEEPS // 2):
        relax(pressure, next_pressure)
        relax(next_pressure, pressure)
    project()
    gui.set_image(ink)
    gui.show()
