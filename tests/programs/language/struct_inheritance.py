"""Struct types derive from each other, know their instances, and list their members and methods."""
import copy
import taichi as ti

ti.init()


@ti.dataclass
class Shape:
    centre: ti.math.vec2
    layer: int

    @ti.func
    def area(self):
        return 0.0

    @ti.func
    def ink(self):
        return self.area() * self.layer


class Labelled:
    note: str

    @ti.func
    def label(self):
        return self.layer * 100


@ti.dataclass
class Square(Shape, Labelled):
    side: float

    @ti.func
    def area(self):
        return self.side**2


@ti.dataclass
class Frame(Square):
    layer: ti.i64
    hole: float

    @ti.func
    def area(self):
        return Square.area(self) - self.hole


Tint = ti.types.struct(red=ti.u8)


@ti.dataclass
class Glaze(Tint):
    gloss: ti.f32


frames = Frame.field(shape=3)


@ti.func
def depth(shape: Shape):
    return ti.static(isinstance(shape, Shape) + isinstance(shape, Square) + isinstance(shape, Frame))


@ti.kernel
def draw(square: Square) -> Frame:
    for i in frames:
        frames[i] = Frame(i, i + 1, side=square.side, hole=1)
    print(square.ink(), frames[2].ink(), frames[1].label(), depth(Shape()), depth(square), depth(frames[0]))
    return frames[1]


frame = draw(Square([0, 0], 2, 3.0))
print(frame, list(Frame.members), sorted(Frame.methods), Frame.members["layer"], Frame.__name__)
for value in frame, frames[0], Square(), Shape(), Glaze(1, 2), Tint(), ti.Struct(red=1), 3:
    print([int(isinstance(value, kind)) for kind in (Shape, Square, Frame, Tint, Glaze, (int, Glaze), ti.Struct)])
print(issubclass(Frame, Shape), issubclass(Shape, Frame), issubclass(Glaze, Tint))

print("-- copies share nothing")
shallow, (deep,) = copy.copy(frames[2]), copy.deepcopy([frame])
shallow.centre.x, deep.centre.y, frames[2].hole = 8, 9, 5
print(frames[2].centre, frame.centre, shallow, deep, isinstance(deep, Frame))

print("-- a type from the parts of another")
Disc = ti.types.struct(**Shape.members, radius=float, __struct_methods=Shape.methods | {"label": Labelled.label})
ti.init(default_fp=ti.f64)


@ti.kernel
def stamp() -> int:
    disc = Disc(layer=4)
    return disc.label() + int(disc.ink())


print(stamp(), Disc, Square)

print("-- mistakes")
try:

    @ti.dataclass
    class Flat(Shape):
        layer = 0

except SyntaxError as error:
    print("default value" in str(error))
try:

    class Long(ti.math.vec2):
        pass

except TypeError as error:
    print("derive" in str(error))
