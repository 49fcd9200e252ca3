import operator as _operator
from typing import Any, Iterator


class auto:
    pass


class Enum:
    name: str
    value: Any
    _distinct: list
    __members__: dict

    def __init_subclass__(cls: Any) -> None:
        cls.__members__, cls._distinct, last = {}, [], 0
        for name, value in vars(cls).items():
            if name.startswith("_") or isinstance(value, (type(lambda: 0), property, staticmethod, classmethod)):
                continue
            last = last + 1 if isinstance(value, auto) else value
            member = cls._find(last)
            if member is None:
                member = object.__new__(cls)
                member.name, member.value = name, last
                if issubclass(cls, IntEnum):
                    member._int_ = last
                if hasattr(cls, "__init__"):
                    member.__init__(*(last if isinstance(last, tuple) else (last,)))
                cls._distinct.append(member)
            cls.__members__[name] = member
            setattr(cls, name, member)
        if cls._distinct:
            cls.__init__ = lambda self, value: None

    @classmethod
    def _find(cls, value: Any) -> "Enum | None":
        return next((member for member in cls._distinct if member is value or member.value == value), None)

    def __new__(cls, value: Any) -> "Enum":
        if (member := cls._find(value)) is None:
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")
        return member

    def __class_iter__(cls) -> Iterator:
        return iter(cls._distinct)

    def __class_len__(cls) -> int:
        return len(cls._distinct)

    def __class_getitem__(cls, name: str) -> "Enum":
        return cls.__members__[name]

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __repr__(self) -> str:
        return f"<{type(self).__name__}.{self.name}: {self.value!r}>"

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


class IntEnum(Enum):
    __builtin_base__ = int

    def __plain__(self) -> int:
        return self.value

    def __bool__(self) -> bool:
        return self.value != 0

    def __neg__(self) -> int:
        return -self.value

    def __str__(self) -> str:
        return str(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    __hash__ = __plain__


def _forward(name: str) -> None:
    apply, stem = getattr(_operator, name), name.rstrip("_")
    setattr(IntEnum, f"__{stem}__", lambda self, other: apply(self.value, other))
    setattr(IntEnum, f"__r{stem}__", lambda self, other: apply(other, self.value))


for _name in "add sub mul truediv floordiv mod pow lshift rshift and_ or_ xor eq ne lt le gt ge".split():
    _forward(_name)


def unique(cls: Any) -> type:
    if len(cls) < len(cls.__members__):
        raise ValueError(f"duplicate values found in {cls.__name__}")
    return cls
