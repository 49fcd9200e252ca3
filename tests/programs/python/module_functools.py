"""Caches, partial calls, folds and wrappers."""

from functools import cache, lru_cache, partial, reduce, wraps


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


@cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@lru_cache(maxsize=2)
def loud(n):
    """Says when it runs."""
    print("computing", n)
    return n


for n in (1, 2, 1, 3, 2, 1):
    loud(n)
loud.cache_clear()
loud(1)


def marked():
    pass


marked.mark = 1
print(fibonacci(30), loud.__name__, loud.__doc__, wraps(marked)(lambda: 0).__name__)
print(reduce(lambda a, b: a * b, range(1, 6)), reduce(max, [], 0), partial(pow, 2)(5))
print(partial(int, base=2)("11"), partial(int, base=2)("11", base=8))
fails(lambda: reduce(max, []))
fails(lambda: loud([]))
