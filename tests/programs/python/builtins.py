"""Iterators and the built-in functions."""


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


source = iter(range(9))
print(list(zip(source, source, "ab")), next(source), 8 in source, list(source), list(zip()))
print(list(enumerate("ab", start=1)), list(map(pow, [2, 3], [3, 2, 1])), list(filter(None, [0, 1, "", "a"])))


def twice(items):
    return list(items), list(items)


def sees_change(wrap):
    items = [1, 2]
    lazy = wrap(items)
    items[0] = 9
    return list(lazy)


print(twice(map(abs, [-1])), twice(zip("a")), twice(reversed([1])), twice(enumerate("a")))
print(twice(filter(None, [1])), sees_change(iter), sees_change(enumerate), sees_change(zip), bool(iter([])))
print(all([]), any([]), any([0, "a"]), sum([[1], [2]], []), sum([1], start=2), min([], default=0))
print(max("ab", "c", key=len), max([1, -1], key=abs), min({2: 0, 1: 9}), callable(len))
print(type(None), type(1.0), type(len), type(twice), type(range(1)), type(zip()), type(map(abs, [])), len, int)
print(..., NotImplemented, int(), str(), float(), bool(), tuple())


def same(make):
    return make(1000) is make(1000)


print(same(lambda n: [n]), same(lambda n: (n, n)), id(source) == id(source))
print(1, 2, sep="-", end="!\n")
print(1, 2, sep=None, end=None)
fails(lambda: next(iter([])))
raises(ValueError, lambda: min([]))
fails(lambda: max(1))
raises(TypeError, lambda: max(1, "a"))
raises(TypeError, lambda: sum(["a"]))
fails(lambda: len(1))
raises(TypeError, lambda: abs("a"))
raises(ValueError, lambda: list(zip("a", "bc", strict=True)))
fails(lambda: map(abs, 1))
fails(lambda: enumerate(1))
raises(TypeError, lambda: round("a"))
raises(TypeError, lambda: round(1.5, 1.0))
raises(TypeError, lambda: getattr(1, 1))
