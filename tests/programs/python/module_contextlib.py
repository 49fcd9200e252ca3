"""Context managers made from generators."""

from contextlib import contextmanager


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


@contextmanager
def section(name):
    print("begin", name)
    try:
        yield name.upper()
    except KeyError as error:
        print("handled", error)
    finally:
        print("end", name)


with section("a") as title, section("b"):
    print(title)
    raise KeyError("k")


@contextmanager
def yields(times):
    yield from range(times)


def use(manager, action):
    with manager:
        return action()


print(use(section("c"), list), section.__name__)
raises(IndexError, lambda: use(section("e"), lambda: [][0]))
fails(lambda: use(yields(2), list))
