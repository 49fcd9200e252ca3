# Copies that join, repeat and pad arrays

import builtins as _python
from typing import Any, Sequence


def take(a: Any, indices: Any, axis: int | None = None, out: Any = None) -> Any:
    a, axis = _flat_unless(a, axis)
    taken = a[_along(a, axis, asarray(indices, int))]
    return _with_out(asarray(taken, None, "C") if ndim(taken) else taken, out)


def take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> ndarray:
    arr, axis = _flat_unless(arr, axis)
    index = _crossed([arange(extent) for extent in arr.shape])
    index[axis] = indices
    return arr[tuple(index)]


def delete(arr: Any, obj: Any, axis: int | None = None) -> ndarray:
    arr, axis = _flat_unless(arr, axis)
    is_kept = ones(arr.shape[axis], bool)
    is_kept[list(obj) if isinstance(obj, tuple) else obj] = False
    return take(arr, nonzero(is_kept)[0], axis)


def roll(a: Any, shift: Any, axis: Any = None) -> ndarray:
    a = asarray(a)
    if axis is None:
        return roll(ravel(a), shift, 0).reshape(a.shape)
    for distance, one in zip(*[ravel(part).tolist() for part in broadcast_arrays(shift, axis)]):
        extent, rolled = a.shape[_axis(one, a.ndim)], zeros_like(a)
        moved = distance % (extent or 1)
        rolled[_along(a, one, slice(moved, None))] = a[_along(a, one, slice(extent - moved))]
        rolled[_along(a, one, slice(moved))] = a[_along(a, one, slice(extent - moved, None))]
        a = rolled
    return a


def repeat(a: Any, repeats: Any, axis: int | None = None) -> ndarray:
    a, axis = _flat_unless(a, axis)
    axis = _axis(axis, a.ndim)
    counts = broadcast_to(asarray(repeats, int), a.shape[axis])
    if any(asarray(repeats) < 0):
        raise ValueError("repeats may not be negative")
    if ndim(repeats):
        ends = cumsum(counts)
        return take(a, cumsum(bincount(ends, minlength=1)[:-1]), axis)
    front, back = a.shape[:axis], a.shape[axis + 1 :]
    result = zeros((*front, a.shape[axis] * int(repeats), *back), a.dtype)
    result.reshape(*front, a.shape[axis], int(repeats), *back)[...] = expand_dims(a, axis + 1)
    return result


def _interleaved(first: Sequence, second: Sequence) -> list:
    return [extent for pair in zip(first, second) for extent in pair]


def tile(A: Any, reps: Any) -> ndarray:
    reps = ravel(reps).tolist()
    one = array(A, copy=None, ndmin=len(reps))
    reps = [1] * (one.ndim - len(reps)) + reps
    result = zeros([count * extent for count, extent in zip(reps, one.shape)], one.dtype)
    result.reshape(_interleaved(reps, one.shape))[...] = one.reshape(_interleaved([1] * one.ndim, one.shape))
    return result


def concatenate(arrays: Sequence, axis: int | None = 0, out: Any = None, dtype: Any = None) -> ndarray:
    parts = [_flat_unless(part, axis)[0] for part in arrays]
    if not parts:
        raise ValueError("need at least one array to concatenate")
    axis = _axis(axis or 0, parts[0].ndim)
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    for part in parts:
        if (part.ndim, part.shape[:axis], part.shape[axis + 1 :]) != (parts[0].ndim, before, after):
            raise ValueError(f"cannot join the shapes {parts[0].shape} and {part.shape} along axis {axis}")
    if dtype is not None or out is not None:
        _check_kind(result_type(*parts), dtype or out.dtype)
    whole, start = (*before, _python.sum(part.shape[axis] for part in parts), *after), 0
    result, leading = _zeros_beside(whole, dtype or result_type(*parts), parts), (slice(None),) * axis
    for part in parts:
        result[(*leading, slice(start, start + part.shape[axis]))] = part
        start += part.shape[axis]
    return _with_out(result, out)


def stack(arrays: Sequence, axis: int = 0, out: Any = None, dtype: Any = None) -> ndarray:
    return concatenate([expand_dims(part, axis) for part in arrays], axis, out, dtype)


def vstack(tup: Sequence, dtype: Any = None) -> ndarray:
    return concatenate([atleast_2d(part) for part in tup], 0, None, dtype)


def hstack(tup: Sequence, dtype: Any = None) -> ndarray:
    parts = [atleast_1d(part) for part in tup]
    return concatenate(parts, int(parts[0].ndim > 1) if parts else 0, None, dtype)


def dstack(tup: Sequence) -> ndarray:
    return concatenate([atleast_3d(part) for part in tup], 2)


def _as_columns(a: Any) -> ndarray:
    a = atleast_1d(a)
    return a if a.ndim > 1 else a[:, None]


def column_stack(tup: Sequence) -> ndarray:
    return concatenate([_as_columns(part) for part in tup], 1)


def append(arr: Any, values: Any, axis: int | None = None) -> ndarray:
    return concatenate([arr, values], axis)


class _Joiner:
    def __init__(self, axis: int, shaped: Any) -> None:
        self.axis, self._shaped = axis, shaped

    def __getitem__(self, key: Any) -> ndarray:
        parts = key if isinstance(key, tuple) else (key,)
        if _python.any(isinstance(part, str) for part in parts):
            raise NotImplementedError("fajin does not support directives in `r_` and `c_`")
        operands = [_line_of(part) if isinstance(part, slice) else _operand(part) for part in parts]
        common = result_type(*operands)
        return concatenate([self._shaped(asarray(part, common)) for part in operands], self.axis)


r_, c_ = _Joiner(0, atleast_1d), _Joiner(-1, _as_columns)


def _source_of_padding(places: ndarray, extent: int, mode: str) -> ndarray:
    if mode == "edge" or extent == 1:
        return clip(places, 0, extent - 1)
    if mode == "wrap":
        return places % extent
    period = 2 * extent - (2 if mode == "reflect" else 0)
    return minimum(places % period, period - places % period - (mode == "symmetric"))


def pad(array: Any, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> ndarray:
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric"):
        raise NotImplementedError(f"fajin does not support `numpy.pad` with the mode {mode!r}")
    a, widths = asarray(array), asarray(pad_width)
    if widths.dtype.kind not in "iu" or any(widths < 0):
        raise (ValueError if widths.dtype.kind in "iu" else TypeError)("the widths must be integers from 0 on")
    pairs, values = broadcast_to(widths, (a.ndim, 2)).tolist(), broadcast_to(constant_values, (a.ndim, 2))
    order = "F" if _is_packed(a.T) and not _is_packed(a) else "C"
    result = zeros([extent + front + back for extent, (front, back) in zip(a.shape, pairs)], a.dtype, order)
    result[tuple(slice(front, front + extent) for extent, (front, _) in zip(a.shape, pairs))] = a
    for axis, (extent, (front, back)) in enumerate(zip(a.shape, pairs)):
        for side, (start, stop) in enumerate([(0, front), (front + extent, front + extent + back)]):
            if mode == "constant":
                result[_along(a, axis, slice(start, stop))] = values[axis, side]
            elif start < stop and extent == 0:
                raise ValueError(f"cannot extend the empty axis {axis} in the mode {mode!r}")
            elif start < stop:
                sources = front + _source_of_padding(arange(start, stop) - front, extent, mode)
                result[_along(a, axis, slice(start, stop))] = result[_along(a, axis, sources)]
    return result
