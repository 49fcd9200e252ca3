"""Python dataclasses and argument packs as the parameters of kernels and funcs."""
from dataclasses import dataclass, field
from typing import ClassVar
import numpy as np
import taichi as ti

ti.init()
Line = ti.types.ndarray(dtype=ti.f32, ndim=1)
Source = ti.types.struct(at=ti.i32, power=ti.f32)


def attempt(action):
    try:
        action()
    except Exception as error:
        print(next(line for line in str(error).splitlines() if line).removeprefix("error: "))


@dataclass(frozen=True)
class Material:
    rate: float
    steps: ti.template()
    drift: ti.math.vec2 = field(default_factory=lambda: [0, 0])
    name: str = "iron"
    LIMIT: ClassVar[int] = 50

    @ti.func
    def mix(self, a, b):
        return a + self.rate * (b - a)

    @property
    def push(self):
        return self.drift.sum()


@dataclass
class Buffers:
    old: ti.types.ndarray(dtype=ti.f32, boundary="clamp")
    new: Line


@dataclass
class Rod(Buffers):
    material: Material
    source: Source
    count: ti.template()


@ti.func
def warmed(rod: Rod, i):
    heat = rod.old[i]
    for _ in ti.static(range(rod.material.steps)):
        heat = rod.material.mix(heat, rod.old[i - 1])
    return heat + rod.material.push


@ti.real_func
def halved(material: Material, heat: float) -> float:
    if heat <= material.LIMIT * material.rate:
        return heat
    return halved(material, heat / 2)


@ti.kernel
def conduct(rod: Rod, extra: float = 0):
    ti.static_print("compiled for", rod.material.name, rod.material.steps)
    for i in rod.new:
        rod.new[i] = warmed(rod, i) + extra
    rod.new[rod.source.at] += halved(rod.material, rod.source.power)
    rod.count[None] += 1


counts = [ti.field(ti.i32, ()) for _ in range(2)]
rod = Rod(ti.ndarray(ti.f32, 4), ti.ndarray(ti.f32, 4), Material(0.5, 1), Source(0, 64), counts[0])
for rate in 0.5, 0.25, 1:
    conduct(rod)
    rod.old, rod.new, rod.material = rod.new, rod.old, Material(rate, 1, ti.Vector([rate, 1]))
    print(rod.old.to_numpy())
rod.new = np.zeros(6, np.float32)
conduct(extra=100, rod=rod)
print(rod.new)
rod.material, rod.count = Material(0.5, 2, name="tin"), counts[1]
conduct(rod)
print(rod.new, counts[0][None], counts[1][None])

print("-- argument packs")
Window = ti.types.argpack(first=int, last=int)
Query = ti.types.argpack(values=Line, window=Window, is_negated=bool, weights=ti.math.vec2)


@ti.func
def width(window: Window):
    return window.last - window.first


@ti.kernel
def ask(query: Query) -> float:
    ti.static_print("compiled")
    total = 0.0
    for i in range(query.window.first, query["window"].last):
        total += query.values[i] * query.weights[i % 2]
    return (-total if query.is_negated else total) / width(query.window)


query = Query(ti.tensor([1.0, 2.0, 4.0, 8.0]), Window(0, last=2), False, weights=ti.Vector([1, 10]))
print(ask(query))
query.window.last, query["is_negated"] = 4, True
print(ask(query), query.keys, len(query), query.window.to_dict(), list(query.window), query.window)
print(isinstance(query, Query), isinstance(query, Window), isinstance(query, ti.ArgPack))

print("-- mistakes")


@ti.kernel
def assign(window: Window):
    window.first = 1


@ti.kernel
def misspell(window: Window) -> int:
    return window.frist


def echo(window: Window) -> Window:
    return window


attempt(lambda: ti.kernel(echo))
attempt(lambda: conduct(3))
attempt(lambda: conduct(Rod(rod.old, rod.old, None, rod.source, counts[0])))
attempt(lambda: conduct(Rod(rod.old, ti.ndarray(ti.i32, 2), rod.material, rod.source, counts[0])))
attempt(lambda: ask(Query(query.values, Window(0.5, 1), False, [0, 0])))
attempt(lambda: assign(query.window))
attempt(lambda: misspell(query.window))
attempt(lambda: Window(1))
attempt(lambda: ti.types.struct(window=Window))
attempt(lambda: ti.types.argpack(keys=int))
