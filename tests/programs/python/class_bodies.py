"""Class bodies, later changes to classes, and calls of their hooks."""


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


class Base:
    size = 1

    def __str__(self):
        return "base"


class Child(Base):
    for step in range(2):
        size = step + 5
    del step

    def twice(x):
        return 2 * x

    doubled = twice(size)


class Heir(Base):
    pass


def read(item):
    return item.size, str(item)


heir = Heir()
print(read(heir), Child.doubled, hasattr(Child, "step"))
Base.size, Base.__str__ = 2, lambda self: "patched"
print(read(heir))
Heir.size = 3
print(read(heir))
heir.size = 4
print(read(heir), [read(item) for item in (Base(), Child(), Heir())])
del heir.size, Heir.size
print(read(heir))
Base.__add__ = lambda self, other: "added"
print(heir + 1)


def dictionary_alias():
    item = Base()
    names = item.__dict__
    item.size = 7
    return names


def having(*bases, **members):
    return type("Having", bases, members)


def add_in_place(a, b):
    a += b
    return a


print(dictionary_alias(), having(__new__=lambda cls: 5, __init__=lambda self: print("init"))())
print(having(__class_getitem__=classmethod(lambda cls, k: k))[1], having(measure=len)().measure("ab"))
print(add_in_place(having(__iadd__=lambda s, o: NotImplemented, __add__=lambda s, o: "add")(), 1))
print(1 == having(__eq__=lambda s, o: True)(), having(__eq__=lambda s, o: True)() in [1])
print([1].count(having(__eq__=lambda s, o: True)()), having(__ne__=lambda s, o: "ne")() != 1)
print(having(__lt__=lambda s, o: "lt")() < 1, [having(__lt__=lambda s, o: "lt")()] < [1])
print(1 in having(__iter__=lambda s: iter([1]))(), str(having(Exception, __str__=lambda s: "own")()))
print(bool(having(Exception)()))
raises(TypeError, lambda: list(having(__iter__=None, __getitem__=lambda s, i: [1][i])()))
raises(ZeroDivisionError, lambda: hasattr(having(bad=property(lambda s: 1 // 0))(), "bad"))
fails(lambda: having(__getattr__=lambda s, n: lambda: 1)()())
fails(lambda: delattr(Heir, "size"))
raises(TypeError, lambda: having(bool))
raises(TypeError, lambda: format(having(__format__=lambda s, f: 1)()))
