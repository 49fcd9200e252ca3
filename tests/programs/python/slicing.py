"""Reading, assigning and deleting slices."""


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


for items in ([0, 1, 2, 3, 4], (0, 1, 2, 3, 4), "aé😀de", range(5)):
    print(
        items[-1],
        items[1:3],
        items[-2:],
        items[::-1],
        items[3:0:-2],
        items[9:],
        items[-9:2],
        items[:-9:-1],
        items[True],
    )
for part in (slice(1, 3), slice(3, 1), slice(None, None, 3), slice(None, None, -3), slice(9, None)):
    items = list(range(6))
    items[part] = "ab"
    print(items)
    del items[part]
    print(items)
items = [1, 2, 3]
items[1:2] = items
items[:1] += [9]
print(items)


class Echo:
    def __getitem__(self, key):
        return key


print(Echo()[1,], Echo()[-1], slice(3).stop)


def assign(target, key, value):
    target[key] = value


raises(IndexError, lambda: [1][1])
raises(IndexError, lambda: "a"[-2])
raises(IndexError, lambda: ()[0])
raises(IndexError, lambda: range(1)[1])
fails(lambda: [1][::0])
raises(TypeError, lambda: [1][1.0])
raises(TypeError, lambda: [1]["a":])
raises(TypeError, lambda: "a"["b"])
raises(ValueError, lambda: assign([1, 2, 3], slice(0, 3, 2), [1]))
raises(TypeError, lambda: assign([1], slice(1), 5))
raises(IndexError, lambda: assign([], 0, 1))
fails(lambda: assign("a", 0, "b"))
fails(lambda: assign((1,), 0, 1))
