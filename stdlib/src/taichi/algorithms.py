"""`taichi.algorithms`: sorting and prefix sums over fields of one axis."""

import taichi as _ti


@_ti.kernel
def _exchange(keys: _ti.template(), values: _ti.template(), distance: int, partner_bits: int) -> None:
    """One layer of a bitonic network. Every pair is put in ascending order, so a missing partner acts as infinity."""
    for pair in range((keys.shape[0] + distance) // 2):
        low = 2 * pair - (pair & (distance - 1))
        high = low ^ partner_bits
        if high < keys.shape[0]:
            i, j = low + _first_index(keys), high + _first_index(keys)
            if keys[j] < keys[i]:
                keys[i], keys[j] = keys[j], keys[i]
                if _ti.static(values is not None):
                    k, m = low + _first_index(values), high + _first_index(values)
                    values[k], values[m] = values[m], values[k]


def parallel_sort(keys: _ti.Field, values: _ti.Field = None) -> None:
    """Sorts `keys` in ascending order, and moves `values` with them."""
    length = _length(keys)
    if values is not None and _length(values) != length:
        raise ValueError(f"there are {length} keys, but {_length(values)} values")
    if _ti.ad._is_on_tape() and any(_ti.ad._placed(field, "grad") is not None for field in (keys, values)):
        raise _ti.TaichiRuntimeError("a sort overwrites its input, so a tape cannot differentiate it")
    run = 1
    while run < length:
        _exchange(keys, values, run, 2 * run - 1)
        distance = run // 2
        while distance > 0:
            _exchange(keys, values, distance, distance)
            distance //= 2
        run *= 2


@_ti.kernel
def _accumulate(numbers: _ti.template(), length: int) -> None:
    total = _ti.zero(numbers[_first_index(numbers)])
    _ti.loop_config(serialize=True)
    for i in range(_first_index(numbers), _first_index(numbers) + length):
        total += numbers[i]
        numbers[i] = total


class PrefixSumExecutor:
    """Replaces each of a field's first `length` elements with the sum up to and including it."""

    def __init__(self, length: int) -> None:
        self.sorting_length = length

    def run(self, input_arr: _ti.Field) -> None:
        if _length(input_arr) < self.sorting_length:
            raise ValueError(f"the field has {_length(input_arr)} elements, fewer than {self.sorting_length}")
        _accumulate(input_arr, self.sorting_length)
