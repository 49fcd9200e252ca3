"""Members, aliases and look-ups of enumerations."""

from enum import Enum, IntEnum, auto, unique


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


class Colour(Enum):
    RED = 1
    GREEN = auto()
    CRIMSON = 1
    BLUE = auto()

    def lower(self):
        return self.name.lower()


class Level(IntEnum):
    OFF = 0
    LOW = auto()
    HIGH = 5


print(Colour.RED, repr(Colour.GREEN), Colour(1), Colour["GREEN"].value, Colour.CRIMSON is Colour.RED)
print(Colour.RED == 1, Colour.RED.lower(), f"{Colour.RED:>12}", {Colour.RED: 1}, Colour.RED in Colour)
print(isinstance(Colour.RED, Colour), list(Colour.__members__))
print(list(Level), len(Level), Level.HIGH + 1, Level.LOW < Level.HIGH, "abc"[Level.LOW], f"{Level.HIGH:02}")
print(str(Level.LOW), bool(Level.OFF), {5: "a"}[Level.HIGH], int(Level.HIGH), isinstance(Level.LOW, int))
print(max(Level), list(reversed(Level)))
fails(lambda: Colour(9))
fails(lambda: Colour["PINK"])
raises(TypeError, lambda: Colour.RED < Colour.GREEN)
raises(ValueError, lambda: unique(Colour))
