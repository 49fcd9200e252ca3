"""Attributes of classes and instances, and bound methods."""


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


class Point:
    """A point."""

    shared, count = [], 0

    def __init__(self, x):
        self.x = x
        self.count += 1
        self.shared.append(x)

    def get(self):
        return self.x

    @staticmethod
    def unit():
        return 1

    @classmethod
    def name(cls):
        return cls.__name__

    class Inner:
        pass


p, q = Point(1), Point(2)
print(p.count, Point.count, q.shared, Point.get(q), p.unit(), p.name(), vars(p), p.__dict__)
print(p.__class__ is Point, type(Point))
print(p == q, p != q, p.get == q.get, p.get.__name__, getattr(p, "y", 0), hasattr(p, "get"), callable(p))
print("get" in Point.__dict__)
Point.double = lambda self: 2 * self.x
Point.get = lambda self: "patched"
q.get = lambda: "own"
q.__dict__["z"] = 3
print(p.double(), p.get(), q.get(), q.z)
del q.get
print(q.get())


class Slotted:
    __slots__ = ("a",)


class Fallback:
    def __getattr__(self, name):
        return name.upper()

    def __setattr__(self, name, value):
        super().__setattr__(name, value * 2)

    def __delattr__(self, name):
        print("deleting", name)


fallback = Fallback()
fallback.a = 2
print(fallback.b, type("Made", (Point,), {"k": 1})(5).k)
fails(lambda: p.nope)
fails(lambda: Point.nope)
fails(lambda: delattr(p, "nope"))
raises(TypeError, lambda: Point())
raises(TypeError, lambda: Point.Inner(1))
fails(lambda: Slotted().a)
raises(AttributeError, lambda: setattr(object(), "a", 1))
raises(AttributeError, lambda: setattr(1, "a", 1))
fails(lambda: None.x)
fails(lambda: len(fallback))
raises(TypeError, lambda: p < q)
fails(lambda: p[0])
fails(lambda: iter(p))
fails(lambda: p())
