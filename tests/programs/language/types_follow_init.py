"""A type that is made from `float` or `int` follows the `ti.init` that comes after it."""
import taichi as ti
import taichi.math as tm

Frame = ti.types.matrix(2, 2, float)
Counts = ti.types.vector(2, int)
Inner = ti.types.struct(frame=Frame, small=ti.f32)
AnyRow = ti.types.ndarray(dtype=ti.types.vector(dtype=float))
DOWN = tm.vec2(0, -0.1)


@ti.dataclass
class Outer:
    inner: Inner
    counts: Counts
    mass: float


@ti.kernel
def first(rows: AnyRow, frame: Frame) -> float:
    return rows[0][0] + frame[0, 0] + DOWN.y


for float_type, int_type in [(ti.f64, ti.i64), (ti.f32, ti.i32)]:
    ti.init(arch=ti.cpu, default_fp=float_type, default_ip=int_type)
    things = Outer.field(shape=1)
    print(things.inner.frame.dtype, things.inner.small.dtype, things.counts.dtype, things.mass.dtype)
    print(Frame, Frame == ti.types.matrix(2, 2, float_type), Frame != Counts)
    print(first(ti.Vector.ndarray(3, float, 1), Frame(0.3)))
