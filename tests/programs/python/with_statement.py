"""The order of entering and leaving, and suppressed exceptions."""


class Guard:
    def __init__(self, name, swallow=False):
        self.name, self.swallow = name, swallow

    def __enter__(self):
        print("enter", self.name)
        return self.name

    def __exit__(self, kind, error, traceback):
        print("exit", self.name, kind and kind.__name__, error)
        return self.swallow


with Guard("a") as a, Guard(a + "b") as (x, y):
    print(x, y)
with Guard("outer", 1), Guard("inner"):
    raise KeyError("lost")
with Guard("target", True) as (x, y):
    print("not reached")
for i in range(3):
    with Guard(i):
        if i == 0:
            continue
        break


def use(manager):
    with manager:
        return "returned"


print(use(Guard("call", True)))
