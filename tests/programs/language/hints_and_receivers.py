"""Only a scalar type in a func's annotations casts, and a method's first parameter is its receiver."""
import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)


@ti.func
def split(v: tm.vec2, by: float) -> (ti.Vector, int):
    return v, by


@ti.func
def fine(v: tm.vec2) -> tm.vec2:
    return v + ti.f64(1e-10)


@ti.func
def halves(v: float) -> list:
    return v / 2


@ti.dataclass
class Tank:
    level: float

    @ti.func
    def pour(tank, amount):
        tank.level += amount


@ti.data_oriented
class Gauge:
    def __init__(gauge):
        gauge.reading = ti.field(ti.i32, ())

    @ti.func
    def raised(gauge, by):
        return gauge.reading[None] + by

    @ti.kernel
    def press(gauge, by: int):
        gauge.reading[None] = gauge.raised(by)


tanks = Tank.field(shape=1)


@ti.kernel
def run():
    print(split(ti.Vector([1, 2]), 2.75))
    print(fine(ti.Vector([1.0, 2.0], ti.f64)), halves(ti.Vector([1, 3])))
    tanks[0].pour(1.5)
    _, _, last = tm.vec3(1), 2, 3.5
    print(tanks[0].level, last)


run()
gauge = Gauge()
gauge.press(2)
gauge.press(3)
corner = ti.Matrix([[1, 2], [3, 4]])
corner[-1, 0] = 9
print(gauge.reading[None], corner[-1, -1], corner[1, 0])
