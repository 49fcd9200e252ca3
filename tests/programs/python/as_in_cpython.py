"""Behaviour that is easy to get silently wrong."""
import copy
import io
import sys
from collections import OrderedDict, deque, namedtuple


class Vector:
    pass


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("del", self.name)


def scope():
    kept = Noisy("local")
    Noisy("at once")
    print("leaving", kept.name)


scope()
print("left")


class Slim:
    __slots__ = ("x", "__y")

    def __init__(self):
        self.x, self.__y = 1, 2


try:
    Slim().z = 3
except AttributeError as error:
    print(error)

try:
    try:
        {}["k"]
    except KeyError as first:
        raise ValueError("second") from first
except ValueError as error:
    print(repr(error.__cause__), repr(error.__context__), ValueError().__cause__)

print(type(copy.deepcopy(Vector())).__name__, copy.deepcopy([b"a", 1j, frozenset([1])]))
print(... is Ellipsis, type(1) is int, type(type) is type, isinstance(True, int), isinstance(Vector(), list))
print(type(zip()) is zip, isinstance(range(2), range), issubclass(bool, object), type(None).__name__, {int: 1}[type(2)])

sys.stdout = caught = io.StringIO()
print("hidden", 1)
sys.stdout = sys.__stdout__
print(repr(caught.getvalue()), "%(a)s" % OrderedDict(a=1))

ring = deque(range(5), maxlen=4)
ring.rotate(-1)
ring += [7]
del ring[1]
ring[-1] += 1
print(ring, ring == deque([3, 1, 8]), 8 in ring, list(reversed(ring)), bool(deque()))


def returns_twice():
    try:
        return [1]
    finally:
        for _ in range(1):
            try:
                return [2]
            finally:
                break


print(returns_twice())


class Counting:
    total = 0

    def __init__(self):
        self.step = 1

    def advance(self):
        return self.step


def use(thing):
    return thing.advance() + thing.step + abs(-2)


# The same sites, after what they found has changed.
thing = Counting()
print(use(thing))
thing.advance = lambda: 10
print(use(thing))
Counting.step = property(lambda self: 100)
abs = lambda number: 1000
print(use(thing))
del abs
print(use(thing), [item.count("a") for item in ("aa", ["a"], ("b",))])


def bump():
    cells[0] = 50
    return 1


cells = [1]
cells[0] += bump()
print(cells, (-2.0) ** 2, -(-(2**63)), 1e200 * 1e200)

class Point:
    def __init__(self, x):
        self.x = x

    def __eq__(self, other):
        return self.x == other.x

    def __hash__(self):
        return self.x


walls, cursor = set(), Point(0)
walls.add(cursor)
walls.add(Point(0))
others = {Point(0)}
walls.clear()
cursor.x = 1
print(Point(0) in others, cursor in others)
print([hasattr(value, name) for value in ([], (), {1}, use, 1, iter(""), ring) for name in ("__len__", "__getitem__", "__iter__", "__call__")])


def inner():
    try:
        print("got", (reply := 0))
        reply = yield 1
        print("got", reply)
        yield 2
    except ValueError:
        print("rolled back")


def outer():
    yield from inner()
    yield 3


steps = outer()
print(next(steps), steps.send("sent"), steps.throw(ValueError()))


class Late(Exception):
    def __str__(self):
        return "at " + self.where


try:
    try:
        raise Late()
    finally:
        try:
            raise
        except Late as error:
            error.where = "home"
except Late as error:
    print(error)


class Link:
    freed = 0

    def __init__(self, next):
        self.next = next
        alive.add(id(self))

    def __del__(self):
        self.next = None
        alive.discard(id(self))
        Link.freed += 1


alive, chain = set(), None
for _ in range(4000):
    chain = Link(chain)
chain = None
print(Link.freed, len(alive))

items = [1]
position = iter(items)
list(position)
items += [2, 3]
ring.append(ring)
print(list(position), ring, "%s-%s" % namedtuple("Pair", "a b")(1, 2), copy.deepcopy(vars(cursor)), copy.copy(vars(cursor)))

text = "é" * 40
for number in range(100):
    text += "ü" + str(number)
    assert text[-1] == str(number)[-1] and text[len(text) // 2] == list(text)[len(text) // 2]
