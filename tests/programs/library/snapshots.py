"""A snapshot follows names, covers what has none, and has the random state."""
import random

import numpy as np
import taichi as ti

ti.init()


def attempt(action):
    try:
        print(action())
    except Exception as error:
        print(type(error).__name__, next(line for line in str(error).splitlines() if line).removeprefix("error: "))


def counter():
    hidden, tail = ti.field(ti.i32, ()), ti.tensor([1, 2, 3])[1:]

    def count():
        hidden[None] += 1
        tail[0] += 1
        return hidden[None], tail[0]

    return count


@ti.kernel
def draw() -> ti.i32:
    return ti.random(ti.i32)


# What no name leads to, and the three kinds of random numbers.
count = counter()
random.gauss(), np.random.rand()
start = ti.snapshot()
first = draw(), random.gauss(), random.random(), np.random.rand()
print(count(), count(), ti.restore(start), count())
print(first == (draw(), random.gauss(), random.random(), np.random.rand()))

# Two buffers that have changed places.
old, new = ti.field(ti.i32, ()), ti.field(ti.i32, ())
old[None], new[None] = 1, 2
checksum = ti.checksum()
print(ti.snapshot(into=start) is start, isinstance(start, ti.Snapshot), 0 <= checksum < 2**64)
old, new = new, old
ti.restore(start)
print(old[None], new[None], ti.checksum() == checksum)


class Level:
    def __init__(self, height):
        self.height = ti.field(ti.i32, ())
        self.height[None] = height


# A variable that moves over a list, and a list that loses its first item.
level = None
levels = [Level(height) for height in (10, 20, 30)]
level = levels[0]
start, checksum = ti.snapshot(), ti.checksum()
for level in levels:
    level.height[None] = 0
ti.restore(start)
print([level.height[None] for level in levels], ti.checksum() == checksum)
levels.pop(0).height[None] = levels[0].height[None] = 0
ti.restore(start)
print([level.height[None] for level in levels])

# A tree that is destroyed, made again, or made after the snapshot.
def make(size):
    builder, field = ti.FieldsBuilder(), ti.field(ti.i32)
    builder.pointer(ti.i, size).place(field)
    return field, builder.finalize()


x, tree = make(4)
x[2] = 5
start = ti.snapshot(tree, old)
tree.destroy()
old[None] = new[None] = 9
attempt(lambda: ti.restore(start))
print(old[None], ti.restore(start, strict=False), old[None], new[None])
x, tree = make(8)
later = ti.field(ti.i32, ())
later[None] = 4
ti.restore(start)
print(x.to_numpy(), later[None])


@ti.kernel
def inside():
    ti.checksum()


attempt(inside)
attempt(lambda: ti.snapshot(np.zeros(3)))
attempt(lambda: ti.snapshot(into=3))
attempt(lambda: ti.restore(3))
attempt(lambda: ti.restore(ti.Snapshot()))


# Checks can be turned on while the fields live.
@ti.kernel
def check():
    assert later[None] == 0, "it is not zero"


check()
ti.cfg.debug = True
attempt(check)
ti.cfg.debug = False
print(check(), later[None])
