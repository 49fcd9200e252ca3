from typing import Any, Callable, Sequence


def _first(is_past: Callable, a: Sequence, lo: int, hi: int | None) -> int:
    hi = len(a) if hi is None else hi
    while lo < hi:
        middle = (lo + hi) // 2
        lo, hi = (lo, middle) if is_past(a[middle]) else (middle + 1, hi)
    return lo


def bisect_left(a: Sequence, x: Any, lo: int = 0, hi: int | None = None) -> int:
    return _first(lambda item: not item < x, a, lo, hi)


def bisect_right(a: Sequence, x: Any, lo: int = 0, hi: int | None = None) -> int:
    return _first(lambda item: x < item, a, lo, hi)


def insort(a: list, x: Any) -> None:
    a.insert(bisect_right(a, x), x)


bisect = bisect_right
