"""Cells, `global`, `nonlocal` and unbound names."""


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


def account(balance):
    def deposit(amount):
        nonlocal balance
        balance += amount
        return balance

    return deposit, lambda: balance


deposit, read = account(1)
print(deposit(2), read(), account(9)[1](), read())
level = 0


def promote():
    global level, fresh
    level += 1
    fresh = level
    return level


print(level + promote() + level, fresh)


def unbound():
    level += 1


def deleted():
    level = 1
    del level
    return level


def skips_class():
    name = "function"

    class Inner:
        name = "class"
        level = level + 10

        def get(self):
            return name

    return Inner().get(), Inner.level


def annotated():
    level: int
    return level


def forever():
    return forever()


def depth(n):
    return n and 1 + depth(n - 1)


print(skips_class(), depth(100), depth(900))
raises(UnboundLocalError, lambda: unbound())
raises(UnboundLocalError, lambda: deleted())
raises(UnboundLocalError, lambda: annotated())
fails(lambda: missing)
raises(RecursionError, lambda: forever())
