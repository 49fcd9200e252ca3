"""Tuples and ranges."""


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


print((), (1,), (1, 2) + (3,), (1,) * 3, tuple("ab"), (1, 2, 1).count(1), (1, 2).index(2), (1, "a") < (2, 0))
print((1, 2) == (1.0, 2.0), {(1, 2): 3}[1, 2], hash((1, 2)) == hash((1.0, 2)))
holder = ([1],)
try:
    holder[0] += [2]
except TypeError:
    print(holder)
print(range(3), range(1, 9, 2), list(range(5, 0, -2)), len(range(0, 10, 3)), 4 in range(0, 9, 2))
print(2.0 in range(3), "a" in range(3), range(0) == range(2, 2), range(0, 3, 5) == range(1), range(2) == [0, 1])
print(bool(range(0)))
print(range(1, 9, 2).step, list(reversed(range(1, 8, 3))), range(10)[::-3])
raises(TypeError, lambda: range(1.0))
raises(ValueError, lambda: range(1, 2, 0))
raises(TypeError, lambda: range())
raises(TypeError, lambda: (1,) + [2])
raises(ValueError, lambda: (1,).index(2))
fails(lambda: hash((1, [])))
fails(lambda: ().append)
raises(TypeError, lambda: range(1) + range(1))
raises(TypeError, lambda: range(1) < range(2))
