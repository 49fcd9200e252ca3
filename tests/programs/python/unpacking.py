"""Targets with stars and nesting, and the order of evaluation."""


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


first, *middle, last = range(5)
(a, b), [c, *rest] = "ab", (1,)
print(first, middle, last, a, b, c, rest, [*"ab", *range(2)], (*{1: 2}, 3))
for index, (key, *values) in enumerate([(1, 2, 3), "a"]):
    print(index, key, values)
i, items = 0, [0, 0, 0]
i, items[i] = 2, 7
items[0] = i = items[i] = 1
print(i, items)


def note(value):
    print("note", value)
    return value


note({})[note("key")] = note("value")
note([0])[note(0)] += note(1)
print({note(1): note(2), note(3): note(4)}, note(1) < note(0) < note(2))
print(note(max)(note(1), *note([2]), key=note(None)), {note(k): note(k + 1) for k in [5]})


def pair(values):
    x, y = values


def starred(values):
    x, *y, z = values


source = iter(range(9))
fails(lambda: pair([1]))
fails(lambda: pair("abc"))
raises(TypeError, lambda: pair(1))
raises(TypeError, lambda: pair(None))
fails(lambda: starred([1]))
fails(lambda: pair(source))
raises(TypeError, lambda: [*1])
