"""`match`, with each kind of pattern."""
import enum
from collections import namedtuple
from dataclasses import dataclass


class Tool(enum.Enum):
    BRUSH, ERASER = 1, 2


@dataclass
class Drag:
    start: tuple
    length: float = 0.0


class Wheel:
    __match_args__ = ("notches",)

    def __init__(self, notches):
        self.notches = notches


Point = namedtuple("Point", "x y")


def describe(event):
    match event:
        case None | False:
            return "nothing"
        case "q" | Tool.ERASER | -1 as key:
            return f"quit by {key}"
        case Point(0, y=height):
            return f"on the axis at {height}"
        case []:
            return "empty"
        case [first, *middle, (last, _)] if first != last:
            return f"from {first} over {middle} to {last}"
        case [_, *_]:
            return "some list"
        case {"key": str(name), **others}:
            return f"{name} with {others}"
        case Drag((x, y), length=0):
            return f"a click at {x}, {y}"
        case Drag(missing=_):
            return "never"
        case Wheel(int(count) | float(count)):
            return f"{count} notches"
        case other:
            return type(other).__name__


for event in [None, 0, False, "q", "ab", Tool.ERASER, Tool.BRUSH, -1, Point(0, 4), Point(1, 4), (), [1, (2, 3)], [1, 7, 8, [2, 3]]]:
    print(describe(event))
for event in [[2, (2, 3)], range(3), {"key": "w", "shift": 1}, {"key": 5}, Drag((1, 2)), Drag((1, 2), 3), Wheel(0), Wheel(1.5), Wheel("x")]:
    print(describe(event))


def evens():
    for number in range(9):
        match number % 2, print("asked", end=" "):
            case 1, _:
                continue
            case _ if number > 4:
                break
        yield number


print(list(evens()))
match Wheel(2):
    case Wheel(notches=found):
        print(found)
print(found)
try:
    match Wheel(2):
        case Wheel(1, 2):
            pass
except TypeError:
    print("too many")
