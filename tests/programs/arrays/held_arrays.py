"""A kernel uses the ndarrays that are held at its call, however it comes by them."""
import collections

import taichi as ti

ti.init()


def filled(value, size=2, dtype=ti.i32, **options):
    array = ti.ndarray(dtype, size, **options)
    array.fill(value)
    return array


one, two, three = filled(1), filled(2), filled(3)
Ends = collections.namedtuple("Ends", "first last")


class Box:
    shared = one

    def __init__(self, array):
        self.array, self.turn = array, 0
        self.ring = [one, two]

    @property
    def current(self):
        return self.ring[self.turn]

    def get(self, offset=0):
        return self.ring[(self.turn + offset) % 2]

    @ti.func
    def first(self):
        return self.array[0]


@ti.data_oriented
class Owner:
    def __init__(self):
        self.box, self.items, self.named = Box(one), [one, two], {"a": one, "b": two}
        self.ends, self.queue = Ends(one, two), collections.deque([one, two])
        self.source = self.target = one

    @ti.kernel
    def deep(self) -> int:
        return 10 * self.box.array[0] + self.box.first()

    @ti.kernel
    def digits(self) -> int:
        number = 0
        for array in ti.static(self.items):
            number = 10 * number + array[0]
        return 100 * number + self.items[-1][0]

    @ti.kernel
    def by_name(self) -> int:
        return 10 * self.named["a"][0] + self.named.get("b")[0]

    @ti.kernel
    def in_collections(self) -> int:
        first, _ = ti.static(self.ends)
        return 100 * first[0] + 10 * self.ends.last[0] + self.queue[0][0]

    @ti.kernel
    def computed(self) -> int:
        return 100 * self.box.current[0] + 10 * self.box.get(offset=1)[0] + getattr(self.box, "array")[0]

    @ti.kernel
    def of_the_class(self) -> int:
        return type(self.box).shared[0]

    @ti.kernel
    def unseen(self) -> int:
        return self.box.__dict__["array"][0]

    @ti.kernel
    def total(self) -> float:
        result = 0.0
        for i in ti.static(range(self.source.shape[0])):
            result += self.source[i]
        return result

    @ti.kernel
    def shift(self, other: ti.types.ndarray()) -> int:
        self.target[1] = 7
        return 10 * self.source[1] + other[0]


owner = Owner()
for _ in range(2):
    print(owner.deep(), owner.digits(), owner.by_name(), owner.in_collections())
    print(owner.computed(), owner.of_the_class(), owner.unseen())
    owner.box, owner.named, owner.ends = Box(three), {"b": one, "a": three}, Ends(two, three)
    owner.box.turn, Box.shared = 1, two
    owner.items.reverse()
    owner.queue.append(owner.queue.popleft())
owner.items.append(three)
print("longer", owner.digits())

for owner.source in filled(1), filled(1, 5), filled(0.25, 5, ti.f64), filled(2, 6)[::2], filled(4):
    print("other shapes and types", owner.total())

a, b = filled(1), filled(2)
for owner.source, owner.target, other in (a, a, a), (b, a, a), (a, b, b), (b, b, a):
    a.fill(1), b.fill(2)
    print("one array or two", owner.shift(other))


@ti.kernel
def through_a_global() -> int:
    return 10 * one[0] + two[0]


def counter():
    old, new = filled(0), filled(0)

    @ti.kernel
    def step():
        for i in old:
            new[i] = old[i] + 1

    for _ in range(5):
        step()
        old, new = new, old
    return old[0]


before = through_a_global()
one, two = two, one
print("variables", before, through_a_global(), counter())

loss = ti.field(ti.f32, (), needs_grad=True)
states = [filled(2, 1, ti.f32, needs_grad=True) for _ in range(4)]


@ti.kernel
def square():
    new[0] = old[0] ** 2


@ti.kernel
def measure():
    loss[None] = new[0]


with ti.ad.Tape(loss):
    for old, new in zip(states, states[1:]):
        square()
    measure()
print("on a tape", loss[None], states[0].grad[0])

del owner.box
try:
    owner.deep()
except ti.TaichiCompilationError as error:
    print("gone", "box" in str(error))
