"""Inheritance, descriptors, special methods, and the order in which exceptions unwind."""

from typing import Any, Iterator


class Base:
    size = 2
    doubled = size * 2

    def __init__(self) -> None:
        super().__init__()
        self.path = ["base"]

    @classmethod
    def make(cls) -> "Base":
        return cls()


class Left(Base):
    def __init__(self) -> None:
        super().__init__()
        self.path.append("left")


class Right(Base):
    def __init__(self) -> None:
        super().__init__()
        self.path.append("right")


class Both(Left, Right):
    @property
    def depth(self) -> int:
        return len(self.path)

    @depth.setter
    def depth(self, depth: int) -> None:
        del self.path[depth:]


both = Both.make()
print(both.path, both.doubled, isinstance(both, Right), issubclass(Left, Right), type(both) is Both)
both.depth -= 1
print(vars(both), getattr(both, "missing", None), isinstance(True, int), type(1.0) == float, type(None).__name__)


class Money:
    def __init__(self, cents: int) -> None:
        self.cents = cents

    def __add__(self, other: Any) -> "Money":
        return Money(self.cents + other.cents) if isinstance(other, Money) else NotImplemented

    def __radd__(self, other: int) -> "Money":
        return Money(self.cents + other)

    def __eq__(self, other: Any) -> bool:
        return self.cents == other.cents

    def __lt__(self, other: "Money") -> bool:
        return self.cents < other.cents

    def __bool__(self) -> bool:
        return self.cents != 0

    def __iter__(self) -> Iterator[int]:
        return iter(divmod(self.cents, 100))

    def __repr__(self) -> str:
        return "${}.{:02}".format(*self)


purse = [Money(250), Money(0), Money(5)]
print(sum(purse), sorted(purse), max(purse), Money(5) in purse, Money(1) != Money(1), [m for m in purse if m])


class Quiet:
    def __enter__(self) -> str:
        return "inside"

    def __exit__(self, kind: Any, error: Any, trace: Any) -> bool:
        print("exit", repr(error))
        return kind is KeyError


def unwind() -> str:
    try:
        with Quiet() as word, Quiet():
            print({}[word])
        try:
            Money(1) + 1
        except TypeError:
            raise
        finally:
            print("inner")
    except LookupError:
        return "wrong"
    except Exception as error:
        return type(error).__name__
    finally:
        print("outer")


print(unwind())
