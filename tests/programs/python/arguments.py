"""Every kind of parameter, and calls that do not match."""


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


def full(a, b=2, /, c=3, *rest, d, e=5, **more):
    return a, b, c, rest, d, e, more


def plain(a, b, c=0):
    """Three parameters."""


def collect(item, into=[]):
    into.append(item)
    return len(into)


def changes(**options):
    options["added"] = 1


options = {"a": 1}
print(full(1, d=4), full(1, 2, 3, 4, d=0, z=1, a=2), full(*"ab", *"cd", **{"d": 1}, **{"y": 2}), collect(1))
print(collect(1), collect(1, []), changes(**options), options, (lambda *a, k=1: (a, k))(k=2))
print(plain.__name__, plain.__doc__, full.__doc__, plain.__qualname__, (lambda: 0).__name__, plain(1, 2))
raises(TypeError, lambda: plain())
raises(TypeError, lambda: plain(1))
raises(TypeError, lambda: plain(1, 2, 3, 4))
fails(lambda: plain(1, 2, a=1))
fails(lambda: plain(1, 2, z=1))
raises(TypeError, lambda: full(1))
raises(TypeError, lambda: full(a=1, d=1))
raises(TypeError, lambda: full(1, d=1, **{"d": 2}))
raises(TypeError, lambda: full(1, d=1, z=1, **{"z": 2}))
raises(TypeError, lambda: plain(*1))
raises(TypeError, lambda: plain(**[]))
fails(lambda: changes(**{1: 2}))
fails(lambda: options())
raises(TypeError, lambda: len(1, 2))
raises(TypeError, lambda: len(obj=[]))
