"""The order of bases, `super`, and hooks of class creation."""

from abc import ABC, abstractmethod


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


class Base:
    """The root."""

    def who(self):
        return ["Base"]

    @classmethod
    def make(cls):
        return cls.__name__


class Left(Base):
    def who(self):
        return ["Left", *super().who()]


class Right(Base):
    def who(self):
        return ["Right", *super().who()]


class Both(Left, Right):
    def who(self):
        return ["Both", *super().who()]

    @classmethod
    def make(cls):
        return super().make() + "!"

    def home(self):
        return __class__.__name__


print(Both().who(), super(Left, Both()).who(), Both.make(), Both().home())
print(isinstance(Both(), (int, Right)), issubclass(Left, Right), isinstance(True, int), isinstance(1, float))
print(isinstance(Base, type), isinstance(None, object))


class Single:
    only = None

    def __new__(cls, value):
        cls.only = cls.only or super().__new__(cls)
        return cls.only

    def __init__(self, value):
        self.value = value


class Abstract(ABC):
    @abstractmethod
    def run(self):
        pass


print(Single(1) is Single(2), Single.only.value, type("Done", (Abstract,), {"run": lambda self: 1})().run())
print(isinstance(type("list", (), {})(), list), type("int", (), {}) == int)
print(type("A", (), {}) == type("A", (), {}))
raises(TypeError, lambda: Abstract())
raises(TypeError, lambda: type("Bad", (Base, Left), {}))
raises(TypeError, lambda: type("Twice", (Base, Base), {}))
raises(TypeError, lambda: isinstance(1, 1))
