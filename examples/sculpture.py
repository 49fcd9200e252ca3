"""A ray marcher, with soft shadows. Run it with `--watch`, and edit `sculpture` or the constants."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

SIZE = 384
FOLDS, THICKNESS = 7.0, 0.035
SUN = tm.vec3(0.6, 0.75, 0.3).normalized()

picture = ti.Vector.field(3, ti.f32, (SIZE, SIZE))


@ti.func
def sculpture(point):
    """A ball that is carved into a gyroid."""
    folded = point * FOLDS
    sheet = abs(ti.sin(folded).dot(ti.cos(folded.yzx))) / (1.6 * FOLDS) - THICKNESS
    return max(sheet, point.norm() - 1)


@ti.func
def distance(point):
    return min(sculpture(point), point.y + 1)


@ti.func
def march(origin, direction):
    """Gives how far the ray went, and how narrowly it passed anything on the way."""
    length, clearance = 0.02, 1.0
    for _ in range(96):
        gap = distance(origin + length * direction)
        length, clearance = length + gap, min(clearance, 14 * gap / length)
        if gap < 0.001 or length > 14:
            break
    return length, max(clearance, 0)


@ti.func
def shade(eye, ray):
    length, _ = march(eye, ray)
    point = eye + length * ray
    probes = [distance(point + 0.002 * ti.Vector.unit(3, axis)) for axis in ti.static(range(3))]
    normal = (tm.vec3(probes) - distance(point)).normalized(1e-12)
    _, sunlight = march(point + 0.01 * normal, SUN)
    openness = tm.clamp(distance(point + 0.12 * normal) / 0.12, 0.15, 1)
    paint = tm.mix(tm.vec3(0.9, 0.15, 0.05), tm.vec3(0.95, 0.7, 0.25), point.norm() ** 6)
    colour = tm.vec3(0.55) if point.y < -0.99 else paint
    colour *= sunlight * max(normal.dot(SUN), 0) + openness * tm.vec3(0.2, 0.25, 0.35)
    return tm.mix(colour, tm.vec3(0.5, 0.6, 0.75), tm.smoothstep(4, 14, length))


@ti.kernel
def render(angle: ti.f32):
    eye = 3.4 * tm.vec3(ti.sin(angle), 0.4, ti.cos(angle))
    forward = -eye.normalized()
    right = forward.cross(tm.vec3(0, 1, 0)).normalized()
    for i, j in picture:
        x, y = (tm.vec2(i, j) + 0.5) / SIZE - 0.5
        picture[i, j] = ti.sqrt(shade(eye, (1.3 * forward + x * right + y * right.cross(forward)).normalized()))


gui = ti.GUI("Sculpture", SIZE)
while gui.running and not gui.get_event(gui.ESCAPE):
    render(gui.frame / 100)
    gui.set_image(picture)
    gui.show()
