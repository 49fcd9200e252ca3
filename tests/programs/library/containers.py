"""Matrices, structs and fields as Python sees them."""

import taichi as ti

ti.init(arch=ti.cpu)

v = ti.Vector([1.0, -2.0, 0.0])
print((v / 0).to_list(), (v // 0).to_list(), (v % 0).to_list(), (v**-1).to_list(), (ti.Vector([1, 0]) / 0).to_list())
print(ti.Vector([0.0, 0.0]).normalized().to_list(), ti.Matrix([[1.0, 2.0], [2.0, 4.0]]).inverse().to_list(), v @ v)

s = ti.Struct({"a": 1, "b": [1, 2], "c": {"x": 2.0}})
print(s.keys, len(s), s.to_dict(), s.entries["a"], [name for name, _ in s.items], s.c.x, list(s.c))


@ti.dataclass
class Ball:
    radius: float

    def width(self) -> float:
        return 2 * self.radius


@ti.kernel
def total() -> int:
    pair, result = ti.Struct(left=3, right=4), 0
    for key in ti.static(pair.keys):
        result += pair.entries[key]
    return result


print(total())
balls, points = Ball.field(shape=2), ti.Vector.field(2, ti.i32, 2)
balls.get_member_field("radius")[1] = 1.5
points.get_scalar_field(1)[0] = 7
print(balls.keys, list(Ball().methods), balls[1].width(), points[0].to_list())
print([isinstance(points, kind) for kind in (ti.Field, ti.MatrixField, ti.ScalarField, ti.StructField)])
print(ti.types.is_tensor(ti.math.vec2), ti.types.is_tensor(ti.f32), ti.f32.to_string())
print(ti.hex_to_rgb(0xFF3300), hex(ti.rgb_to_hex((0.1, 0.5, 1.2))), ti.is_logging_effective(ti.DEBUG))
try:
    ti.field(ti.f32, (2, 2), offset=1)
except ti.TaichiSyntaxError as error:
    print(error)
