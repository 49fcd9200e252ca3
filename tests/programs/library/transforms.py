"""The transforms and complex roots of `ti.math`, `frexp` and the moments of `randn`."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)


@ti.kernel
def transforms():
    print(f"{tm.translate(1.0, 2.0, 3.0) @ tm.scale(4.0, 5.0, 6.0):.0f}")
    print(f"{tm.rot_by_axis(tm.vec3(1, 2, 3), 0.3):.3f}")
    print(f"{tm.rot_yaw_pitch_roll(0.3, 0.5, 0.7):.3f}")
    print(f"{tm.rotation3d(0.3, 0.5, 0.7):.3f}")
    print(f"{tm.csqrt(tm.vec2(-4, 0)):.3f} {tm.csqrt(tm.vec2(3, -4)):.3f} {tm.csqrt(tm.vec2(0, 0)):.3f}")


@ti.kernel
def split(x: ti.f64, dt: ti.template()):
    fraction, exponent = ti.frexp(ti.cast(x, dt))
    print(f"{fraction:.4f}", exponent)


@ti.kernel
def moments() -> tm.vec3:
    total = tm.vec3(0)
    for _ in range(20000):
        x = ti.randn()
        total += tm.vec3(x, x**2, x**4)
    return total / 20000


transforms()
for x in (8.0, -0.3, 0.0, 3 * 2.0**-140):
    split(x, ti.f32)
    split(x, ti.f64)
split(5e-324, ti.f64)
mean, variance, fourth = moments()
print(abs(mean) < 0.04, abs(variance - 1) < 0.06, abs(fourth - 3) < 0.4)
