"""`taichi.algorithms`: sorting and prefix sums over fields and ndarrays of one axis."""

from typing import Any as _Any

import taichi as _ti
import taichi.ad as _ad


def _duals(what: str, *arrays: _Any) -> list:
    """The derivatives that must change as the arrays do."""
    if _ad._is_on_tape() and any(_ad._placed(array, "grad") is not None for array in arrays):
        raise _ti.TaichiRuntimeError(f"{what} overwrites its input, so a tape cannot differentiate it")
    duals = [_ad._placed(array, "dual") for array in arrays if _ad._is_in_forward_mode()]
    return [dual for dual in duals if dual is not None]


def parallel_sort(keys: _Any, values: _Any = None) -> None:
    """Sorts `keys` in ascending order, and moves `values` with them."""
    moved = [] if values is None or values is keys else [values]
    _sort(keys, moved + _duals("a sort", keys, *moved))


class PrefixSumExecutor:
    """Replaces each of the first `length` elements with the sum up to and including it."""

    def __init__(self, length: int) -> None:
        self.sorting_length = length

    def run(self, input_arr: _Any) -> None:
        for numbers in [input_arr] + _duals("a prefix sum", input_arr):
            _prefix_sum(numbers, self.sorting_length)
