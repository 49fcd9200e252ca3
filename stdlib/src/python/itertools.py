from operator import add as _add
from typing import Any, Callable, Iterable, Iterator


def count(start: float = 0, step: float = 1) -> Iterator:
    while True:
        yield start
        start += step


def repeat(item: Any, times: int | None = None) -> Iterator:
    return (item for _ in (count() if times is None else range(times)))


def _flatten(iterables: Iterable) -> Iterator:
    return (item for iterable in iterables for item in iterable)


def chain(*iterables: Iterable) -> Iterator:
    return _flatten(iterables)


vars(chain)["from_iterable"] = _flatten


def islice(iterable: Iterable, *bounds: int | None) -> Iterator:
    part = slice(*bounds)
    start, step = part.start or 0, part.step or 1
    numbered = zip(count() if part.stop is None else range(part.stop), iterable)
    return (item for position, item in numbered if position >= start and (position - start) % step == 0)


def accumulate(iterable: Iterable, func: Callable = _add) -> Iterator:
    total = None
    for position, item in enumerate(iterable):
        total = func(total, item) if position else item
        yield total


def product(*iterables: Iterable, repeat: int = 1) -> Iterator:
    def extend(rows: Iterable, pool: tuple) -> Iterator:
        return ((*row, item) for row in rows for item in pool)

    rows = iter([()])
    for pool in [tuple(iterable) for iterable in iterables] * repeat:
        rows = extend(rows, pool)
    return rows


def _select(pool: tuple, length: int, remaining: Callable) -> Iterator:
    if length == 0:
        yield ()
        return
    for position, item in enumerate(pool):
        for rest in _select(remaining(pool, position), length - 1, remaining):
            yield (item, *rest)


def combinations(iterable: Iterable, r: int) -> Iterator:
    return _select(tuple(iterable), r, lambda pool, taken: pool[taken + 1 :])


def permutations(iterable: Iterable, r: int | None = None) -> Iterator:
    items = tuple(iterable)
    return _select(items, len(items) if r is None else r, lambda pool, taken: pool[:taken] + pool[taken + 1 :])
