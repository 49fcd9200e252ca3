"""Closures, comprehensions, generators, unpacking and the matching of arguments."""

from typing import Any, Callable


def counter() -> Callable[[], int]:
    count = 0

    def bump() -> int:
        def inner() -> None:
            nonlocal count
            count += step

        inner()
        return count

    step = 2
    return bump


first, second = counter(), counter()
print(first(), first(), second())

i = "kept"
print([f() for f in [lambda: i for i in range(3)]], [f() for f in [lambda i=i: i for i in range(3)]], i)
print([(i, j) for i in range(4) if i % 2 for j in range(i) if j != 1], [last := n for n in "ab"], last)

log = []
lazy = (log.append(n) or n * n for n in range(5))
print(log, next(lazy), any(square > 3 for square in lazy), log, list(lazy), next(lazy, "done"))

(a, [b, *c]), *d, e = (1, "xyz"), 2, 3, 4
print(a, b, c, d, e, [*c, *range(2)], {**{"p": 1}, "q": 2})


def describe(a: int, /, b: int = 2, *rest: int, c: int, d: int = 4, **more: Any) -> tuple:
    return a, b, rest, c, d, more


print(describe(1, c=3), describe(*range(4), **{"c": 5, "a": 6}))

items = list(range(8))
items[1:3] = "abc"
del items[::4]
alias = items
alias += [9]
items[::2] = [0] * 4
print(items, items[5:1:-2], list(range(10, 0, -3)[1:]), sorted("bAaB", key=str.lower, reverse=True))
print(sorted({1, 2, 3} ^ {3, 4}), {1} < {1, 2}, [1, 2] < [1, 2, 0], list(zip(map(abs, [-1, -2]), filter(None, [0, 5, 6]))))

for n in range(2):
    for m in range(3):
        if m > n + 1:
            break
    else:
        print("no break for", n)
