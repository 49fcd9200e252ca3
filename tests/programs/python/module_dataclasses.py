"""Generated methods, defaults and frozen instances."""

from dataclasses import asdict, astuple, dataclass, field, fields, replace
from typing import ClassVar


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


@dataclass
class Item:
    name: str
    count: int = 1
    tags: list = field(default_factory=list)
    limit: int = field(default=9)
    unannotated = 0


@dataclass
class Priced(Item):
    price: float = 0.5

    def __post_init__(self):
        self.total = self.count * self.price


@dataclass(frozen=True)
class Cell:
    x: int
    y: int = 0


print(Item("a"), Item("a") == Item("a", 1), Item("a") == Priced("a"), Item("a").tags is Item("a").tags)
print(Priced("b", 4).total, replace(Priced("b"), count=2), Item.count, {Cell(1): 2}[Cell(1, 0)], vars(Cell(1)))
raises(TypeError, lambda: Item())
raises(TypeError, lambda: Cell(1, 2, 3))
raises(TypeError, lambda: Cell(1, z=2))
fails(lambda: hash(Item("a")))
raises(TypeError, lambda: Cell(1) < Cell(2))


@dataclass(order=True)
class Task:
    made: ClassVar[int] = 0
    rank: int
    cells: list = field(default_factory=list, compare=False)
    note: str = field(default="", init=False, repr=False)


task = Task(2, [Cell(1)])
print(task, Task.made, task > Task(1), task == Task(2), asdict(task), astuple(task), [it.name for it in fields(Task)])
fails(lambda: setattr(Cell(1), "x", 2))
