import argparse, contextlib, copy, enum, functools, itertools, os, random
from abc import ABC, abstractmethod
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field


def guarded():
    try:
        for n in range(3):
            if n != 1:
                reply = yield n
                print("got", reply)
        else:
            yield from "ab"
    except KeyError:
        yield "caught"
    finally:
        print("done")


print(list(guarded()))
steps = guarded()
print(next(steps), steps.send(7), steps.throw(KeyError()), steps.close())

random.seed(42)
deck = list(range(8))
random.shuffle(deck)
print(deck, random.random(), random.randint(1, 10**20), random.choice("abc"), round(random.gauss(0, 1), 9))
print(random.sample(range(99), 3), random.sample(deck, 3), random.choices("ab", [1, 3], k=4))


class Phase(enum.IntEnum):
    WATER = 0
    SNOW = enum.auto()


print(list(Phase), Phase(1).name, Phase["SNOW"] + 1, {0: "w"}[Phase.WATER], "ab"[Phase.SNOW])


@dataclass(frozen=True)
class Cell:
    i: int
    j: int = field(default=2)


class Shape(ABC):
    @abstractmethod
    def area(self): ...


Point = namedtuple("Point", "x y")
seen = defaultdict(int)
for key in [Cell(1), Cell(1, j=2), Point(1, 2), (1, 2), Cell(3)]:
    seen[key] += 1
print(dict(seen), Point(1, 2)._replace(y=5), Point(1, 2) == Point(1, 2))
for attempt in [Shape, lambda: setattr(Cell(1), "i", 0), lambda: open("missing.txt"), lambda: Phase(9)]:
    try:
        attempt()
    except Exception as error:
        print([isinstance(error, kind) for kind in (TypeError, AttributeError, OSError, ValueError)])

parser = argparse.ArgumentParser()
parser.add_argument("scene")
parser.add_argument("-n", "--num-steps", type=int, default=5)
parser.add_argument("--size", type=float, nargs=2)
parser.add_argument("--gui", action="store_true")
print(parser.parse_args(["--size", "1", "-2", "dam", "--num=9"]), parser.parse_known_args(["a", "--gui", "--x"]))
print(os.path.splitext(os.path.join("a", "b.c.py")), os.path.normpath("a/../b//c"), os.getenv("NO_SUCH_NAME", "-"))
print(list(itertools.product("ab", repeat=2)), list(itertools.islice(itertools.permutations(range(3)), 1, 5, 2)))
fib = functools.lru_cache(lambda n: n if n < 2 else fib(n - 1) + fib(n - 2))
print(fib(50), functools.reduce(max, deck), functools.partial(pow, 2)(5))


@contextlib.contextmanager
def forgiving():
    try:
        yield "in"
    except ZeroDivisionError:
        print("forgiven")


with forgiving() as word:
    print(word, 1 / 0)
nested = {"cells": [Cell(1)], "recent": deque(range(5), maxlen=2)}
print(copy.deepcopy(nested), copy.copy(nested)["cells"] is nested["cells"], Counter("abb"))
print(copy.deepcopy(nested)["cells"] is nested["cells"])

chain = iter([])
for _ in range(30000):
    chain = enumerate(chain)
del chain
