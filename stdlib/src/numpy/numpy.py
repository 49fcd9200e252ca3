"""The part of NumPy that is written on the native core. This module's `sum`, `max` and the like hide Python's."""

import builtins as _python
import math as _math
from typing import Any, Callable, Sequence

# A cell of an array is one of Python's numbers.
integer, floating = int, float


class iinfo:
    def __init__(self, int_type: Any) -> None:
        self.dtype = dtype(int_type)
        if self.dtype.kind not in "iu":
            raise ValueError(f"{self.dtype} is not an integer type")
        self.bits = 8 * self.dtype.itemsize
        self.min = -(2 ** (self.bits - 1)) if self.dtype.kind == "i" else 0
        self.max = self.min + 2**self.bits - 1


class finfo:
    def __init__(self, float_type: Any) -> None:
        self.dtype = dtype(float_type)
        if self.dtype.kind != "f":
            raise ValueError(f"{self.dtype} is not a float type")
        self.bits = 8 * self.dtype.itemsize
        fraction_bits, most_exponent = {16: (10, 15), 32: (23, 127), 64: (52, 1023)}[self.bits]
        self.eps, self.tiny = 2.0**-fraction_bits, 2.0 ** (1 - most_exponent)
        self.max = (2 - self.eps) * 2.0**most_exponent
        self.min = -self.max


# Making arrays


def full(shape: Any, fill_value: Any, dtype: Any = None) -> ndarray:
    result = zeros(shape, dtype or asarray(fill_value).dtype)
    result[...] = fill_value
    return result


def ones(shape: Any, dtype: Any = None) -> ndarray:
    return full(shape, 1, dtype or float64)


def full_like(a: Any, fill_value: Any, dtype: Any = None) -> ndarray:
    a = asarray(a)
    return full(a.shape, fill_value, dtype or a.dtype)


def zeros_like(a: Any, dtype: Any = None) -> ndarray:
    return full_like(a, 0, dtype)


def ones_like(a: Any, dtype: Any = None) -> ndarray:
    return full_like(a, 1, dtype)


empty_like = zeros_like


def arange(start: float, stop: float | None = None, step: float = 1, dtype: Any = None) -> ndarray:
    if stop is None:
        start, stop = 0, start
    count = _python.max(0, _math.ceil((stop - start) / step))
    dtype = dtype or array([start, stop, step]).dtype
    first, second = array([start, start + step]).astype(dtype).tolist()
    return (first + _count_to(count) * (second - first)).astype(dtype)


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None) -> ndarray:
    start, stop = asarray(start, float64), asarray(stop, float64)
    step = (stop - start) / _python.max(1, num - 1 if endpoint else num)
    result = _count_to(num).reshape((num,) + (1,) * ndim(step)) * step + start
    if endpoint and num > 1:
        result[-1] = stop
    return (floor(result) if dtype and asarray(0, dtype).dtype.kind in "iu" else result).astype(dtype or float64)


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> ndarray:
    return (arange(N)[:, None] + k == arange(N if M is None else M)).astype(dtype or float64)


def identity(n: int, dtype: Any = None) -> ndarray:
    return eye(n, dtype=dtype)


def diag(v: Any) -> ndarray:
    v = asarray(v)
    along = arange(_python.min(v.shape))
    if v.ndim != 1:
        return v[along, along]
    result = zeros(v.shape * 2, v.dtype)
    result[along, along] = v
    return result


def meshgrid(*xi: Any, indexing: str = "xy") -> tuple:
    if indexing not in ("xy", "ij"):
        raise ValueError("indexing must be 'xy' or 'ij'")
    lines = [ravel(x) for x in xi]
    extents = [len(line) for line in lines]
    grids = [broadcast_to(line[(...,) + (None,) * (len(xi) - 1 - n)], extents) for n, line in enumerate(lines)]
    return tuple(array(swapaxes(grid, 0, 1) if indexing == "xy" and len(xi) > 1 else grid) for grid in grids)


def copy(a: Any, order: str = "C") -> ndarray:
    return array(a, order=order)


def ascontiguousarray(a: Any, dtype: Any = None) -> ndarray:
    a = asarray(a, dtype)
    return a if _is_packed(a) else array(a)


def asfortranarray(a: Any, dtype: Any = None) -> ndarray:
    return ascontiguousarray(transpose(a), dtype).T


# Shapes


def shape(a: Any) -> tuple:
    return asarray(a).shape


def ndim(a: Any) -> int:
    return asarray(a).ndim


def size(a: Any) -> int:
    return asarray(a).size


def _axes(axis: Any, rank: int) -> list:
    if axis is None:
        return list(range(rank))
    axes = [_axis(one, rank) for one in ([axis] if isinstance(axis, int) else axis)]
    if len(set(axes)) < len(axes):
        raise ValueError("an axis is repeated")
    return axes


def _along(a: ndarray, axis: int, index: Any) -> tuple:
    """The subscript that applies `index` to one axis."""
    return (slice(None),) * _axis(axis, a.ndim) + (index,)


def _flat_unless(a: Any, axis: int | None) -> tuple:
    return (ravel(a), 0) if axis is None else (asarray(a), axis)


def ravel(a: Any) -> ndarray:
    return reshape(a, size(a))


def swapaxes(a: Any, axis1: int, axis2: int) -> ndarray:
    order = list(range(ndim(a)))
    order[axis1], order[axis2] = _axis(axis2, len(order)), _axis(axis1, len(order))
    return transpose(a, order)


def moveaxis(a: Any, source: int, destination: int) -> ndarray:
    order = list(range(ndim(a)))
    order.insert(_axis(destination, len(order)), order.pop(_axis(source, len(order))))
    return transpose(a, order)


def expand_dims(a: Any, axis: int) -> ndarray:
    return asarray(a)[(slice(None),) * _axis(axis, ndim(a) + 1) + (None,)]


def squeeze(a: Any, axis: Any = None) -> ndarray:
    a = asarray(a)
    axes = [n for n in _axes(axis, a.ndim) if axis is not None or a.shape[n] == 1]
    if _python.any(a.shape[n] != 1 for n in axes):
        raise ValueError("cannot squeeze out an axis whose size is not one")
    return a[tuple(0 if n in axes else slice(None) for n in range(a.ndim)) + (...,)]


def flip(m: Any, axis: Any = None) -> ndarray:
    axes = _axes(axis, ndim(m))
    return asarray(m)[tuple(slice(None, None, -1 if n in axes else 1) for n in range(ndim(m)))]


def take(a: Any, indices: Any, axis: int | None = None) -> Any:
    a, axis = _flat_unless(a, axis)
    return a[_along(a, axis, indices)]


def roll(a: Any, shift: Any, axis: Any = None) -> ndarray:
    if axis is None:
        return roll(ravel(a), shift, 0).reshape(shape(a))
    for distance, one in zip(*[ravel(part) for part in _spread(shift, axis)]):
        extent = shape(a)[_axis(one, ndim(a))]
        a = take(a, (arange(extent) - distance) % extent, one)
    return a


def repeat(a: Any, repeats: Any, axis: int | None = None) -> ndarray:
    a, axis = _flat_unless(a, axis)
    counts = broadcast_to(repeats, a.shape[_axis(axis, a.ndim)])
    if any(counts < 0):
        raise ValueError("repeats may not be negative")
    return take(a, [at for at, count in enumerate(counts) for _ in range(count)], axis)


def tile(A: Any, reps: Any) -> ndarray:
    result, reps = array(A), ravel(reps).tolist()
    result = result.reshape((1,) * (len(reps) - result.ndim) + result.shape)
    for axis, count in enumerate(reps, -len(reps)):
        result = take(result, arange(result.shape[axis] * count) % result.shape[axis], axis)
    return result


def concatenate(arrays: Sequence, axis: int | None = 0, dtype: Any = None) -> ndarray:
    parts = [_flat_unless(part, axis)[0] for part in arrays]
    if not parts:
        raise ValueError("need at least one array to concatenate")
    axis = _axis(axis or 0, parts[0].ndim)
    before, after = parts[0].shape[:axis], parts[0].shape[axis + 1 :]
    for part in parts:
        if (part.ndim, part.shape[:axis], part.shape[axis + 1 :]) != (parts[0].ndim, before, after):
            raise ValueError(f"cannot join the shapes {parts[0].shape} and {part.shape} along axis {axis}")
    dtype = dtype or array([zeros(0, part.dtype) for part in parts]).dtype
    result, start = zeros(before + (_python.sum(part.shape[axis] for part in parts),) + after, dtype), 0
    for part in parts:
        result[_along(result, axis, slice(start, start + part.shape[axis]))] = part
        start += part.shape[axis]
    return result


def stack(arrays: Sequence, axis: int = 0) -> ndarray:
    return concatenate([expand_dims(part, axis) for part in arrays], axis)


def vstack(tup: Sequence) -> ndarray:
    return concatenate([part if ndim(part) > 1 else ravel(part)[None] for part in tup])


def hstack(tup: Sequence) -> ndarray:
    return concatenate(tup, 1 if ndim(tup[0]) > 1 else None)


def column_stack(tup: Sequence) -> ndarray:
    return concatenate([part if ndim(part) > 1 else ravel(part)[:, None] for part in tup], 1)


def append(arr: Any, values: Any, axis: int | None = None) -> ndarray:
    return concatenate([arr, values], axis)


# Cell by cell


def _spread(*operands: Any) -> list:
    common = shape(_python.sum(zeros(shape(operand), bool) for operand in operands))
    return [broadcast_to(operand, common) for operand in operands]


def _of_two(operation: Callable) -> Callable:
    return lambda x1, x2: operation(*_unify(x1, x2))


add = _of_two(lambda a, b: a + b)
subtract = _of_two(lambda a, b: a - b)
multiply = _of_two(lambda a, b: a * b)
divide = _of_two(lambda a, b: a / b)
floor_divide = _of_two(lambda a, b: a // b)
mod = remainder = _of_two(lambda a, b: a % b)
power = _of_two(lambda a, b: a**b)
matmul = _of_two(lambda a, b: a @ b)
logical_and = _of_two(lambda a, b: (a != 0) & (b != 0))
logical_or = _of_two(lambda a, b: (a != 0) | (b != 0))


def logical_not(x: Any) -> Any:
    return asarray(x) == 0


def absolute(x: Any) -> Any:
    return _python.abs(asarray(x))


abs = absolute


def square(x: Any) -> Any:
    return multiply(x, x)


def sign(x: Any) -> Any:
    x = asarray(x)
    return where(x > 0, 1, where(x < 0, zeros_like(x) - 1, abs(x)))[()]


def round(a: Any, decimals: int = 0) -> Any:
    a = asarray(a)
    if a.dtype.kind != "f" and decimals >= 0:
        return +a
    unit = 10.0 ** _python.abs(decimals)
    return asarray(rint(a * unit) / unit if decimals >= 0 else rint(a / unit) * unit, a.dtype)[()]


around = round


def clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    a = array(a)[()] if a_min is None else maximum(a, a_min)
    return a if a_max is None else minimum(a, a_max)


def where(condition: Any, x: Any = None, y: Any = None) -> Any:
    if x is None and y is None:
        return nonzero(condition)
    condition, x, y = _spread(asarray(condition, bool), *_unify(x, y))
    result, chosen = array(y), ravel(condition)
    ravel(result)[chosen] = ravel(x)[chosen]
    return result


def argwhere(a: Any) -> ndarray:
    return stack(nonzero(a), 1)


def isclose(a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Any:
    a, b = _unify(a, multiply(b, 1.0))
    return (abs(a - b) <= atol + rtol * abs(b)) & isfinite(b) | (a == b) | (isnan(a) & isnan(b) & equal_nan)


def allclose(a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    return all(isclose(a, b, rtol, atol, equal_nan))


def array_equal(a1: Any, a2: Any) -> bool:
    return shape(a1) == shape(a2) and all(asarray(a1) == asarray(a2))


# Reductions


def _reduce(along_last: Callable, a: Any, axis: Any, keepdims: bool) -> Any:
    a = asarray(a)
    axes = sorted(_axes(axis, a.ndim))
    kept = [n for n in range(a.ndim) if n not in axes]
    lanes = transpose(a, kept + axes).reshape([a.shape[n] for n in kept] + [_math.prod(a.shape[n] for n in axes)])
    result = along_last(lanes)
    return (result.reshape([1 if n in axes else a.shape[n] for n in range(a.ndim)]) if keepdims else result)[()]


def _widened(a: Any, dtype: Any) -> ndarray:
    a = asarray(a)
    return asarray(a, dtype or {"f": a.dtype, "u": uint64}.get(a.dtype.kind, int64))


def _as_float(a: Any) -> ndarray:
    a = asarray(a)
    return a if a.dtype.kind == "f" else a.astype(float64)


def sum(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    a = _widened(a, dtype)
    return _reduce(_pairwise_sum if a.ndim - 1 in _axes(axis, a.ndim) else _sum, a, axis, keepdims)


def prod(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    return _reduce(_prod, _widened(a, dtype), axis, keepdims)


def mean(a: Any, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Any:
    a = _as_float(asarray(a, dtype))
    count = _math.prod(a.shape[n] for n in _axes(axis, a.ndim))
    return asarray(asarray(sum(a, axis, float32 if a.dtype == float16 else None, keepdims)) / count, a.dtype)[()]


def var(a: Any, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    a = _as_float(a)
    count = _math.prod(a.shape[n] for n in _axes(axis, a.ndim))
    return asarray(sum(square(a - mean(a, axis, keepdims=True)), axis, None, keepdims), a.dtype) / (count - ddof)


def std(a: Any, axis: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    return sqrt(asarray(var(a, axis, ddof, keepdims), _as_float(a).dtype))


def _reducing(along_last: Callable, dtype: Any = None) -> Callable:
    return lambda a, axis=None, keepdims=False: _reduce(along_last, asarray(a, dtype), axis, keepdims)


min = amin = _reducing(_min)
max = amax = _reducing(_max)
argmin = _reducing(_argmin)
argmax = _reducing(_argmax)
any = _reducing(_sum, bool)
all = _reducing(_prod, bool)


def count_nonzero(a: Any, axis: Any = None) -> Any:
    return sum(asarray(a, bool), axis)


def cumsum(a: Any, axis: int | None = None, dtype: Any = None) -> ndarray:
    a, axis = _flat_unless(_widened(a, dtype), axis)
    return swapaxes(_cumsum(swapaxes(a, axis, -1)), axis, -1)


def diff(a: Any, n: int = 1, axis: int = -1) -> ndarray:
    a = asarray(a)
    for _ in range(n):
        a = a[_along(a, axis, slice(1, None))] - a[_along(a, axis, slice(-1))]
    return a


def _order_lanes(a: Any, axis: int | None, order: Callable, dtype: Any = None) -> ndarray:
    a, axis = _flat_unless(a, axis)
    lanes = array(swapaxes(a, axis, -1))
    rows = lanes.reshape(_math.prod(lanes.shape[:-1]), lanes.shape[-1]).tolist()
    return swapaxes(array([order(row) for row in rows], dtype or a.dtype).reshape(lanes.shape), axis, -1)


def _nan_last(x: float) -> tuple:
    return (x != x, x if x == x else 0)


def sort(a: Any, axis: int | None = -1, kind: str | None = None) -> ndarray:
    return _order_lanes(a, axis, lambda row: sorted(row, key=_nan_last))


def argsort(a: Any, axis: int | None = -1, kind: str | None = None) -> ndarray:
    return _order_lanes(a, axis, lambda row: sorted(range(len(row)), key=lambda at: _nan_last(row[at])), int64)


def unique(ar: Any) -> ndarray:
    values = sort(ar, None)
    return concatenate([values[:1], values[1:][(values[1:] != values[:-1]) & ~isnan(values[:-1])]])


# Products


def dot(a: Any, b: Any) -> Any:
    if ndim(b) > 2 and ndim(a) > 1:
        raise NotImplementedError("fajin does not support `numpy.dot` with a stack of matrices on the right")
    return matmul(a, b) if ndim(a) and ndim(b) else multiply(a, b)


def outer(a: Any, b: Any) -> ndarray:
    return ravel(a)[:, None] * ravel(b)


def cross(a: Any, b: Any) -> ndarray:
    a, b = asarray(a), asarray(b)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise ValueError("the vectors of a cross product must have 3 entries")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def trace(a: Any) -> Any:
    along = arange(_python.min(shape(a)[:2]))
    return sum(asarray(a)[along, along], 0)


def set_printoptions(
    precision: int | None = None, threshold: float | None = None, linewidth: int | None = None, suppress: Any = None
) -> None:
    global _precision, _threshold, _linewidth, _suppress
    _precision = _precision if precision is None else precision
    _threshold = _threshold if threshold is None else threshold
    _linewidth = _linewidth if linewidth is None else linewidth
    _suppress = _suppress if suppress is None else _python.bool(suppress)


class _Flags:
    def __init__(self, a: ndarray) -> None:
        self.c_contiguous, self.f_contiguous = _is_packed(a), _is_packed(a.T)
        self.writeable = not _is_read_only(a)

    def __getitem__(self, name: str) -> bool:
        return getattr(self, name.lower())

    def __setattr__(self, name: str, value: bool) -> None:
        if hasattr(self, name):
            raise NotImplementedError("fajin does not support changing an array's flags")
        object.__setattr__(self, name, value)


class _ArrayMembers:
    """The methods and properties of `ndarray`."""

    all, any, argmax, argmin, max, min = all, any, argmax, argmin, max, min
    cumsum, mean, prod, std, sum, trace, var = cumsum, mean, prod, std, sum, trace, var
    argsort, clip, copy, dot, repeat, round, take = argsort, clip, copy, dot, repeat, round, take
    ravel, squeeze, swapaxes = ravel, squeeze, swapaxes
    flags = property(_Flags)

    def astype(self, dtype: Any, copy: bool = True) -> ndarray:
        return array(self, dtype, copy)

    def reshape(self, *shape: Any) -> ndarray:
        return reshape(self, shape[0] if len(shape) == 1 else shape)

    def transpose(self, *axes: Any) -> ndarray:
        return transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self) -> ndarray:
        return ravel(array(self))

    def nonzero(self) -> tuple:
        return nonzero(self)

    def fill(self: Any, value: Any) -> None:
        self[...] = value

    def sort(self: Any, axis: int = -1) -> None:
        self[...] = sort(self, axis)

    def tolist(self) -> Any:
        return _tolist(self)

    def item(self: Any) -> Any:
        if self.size != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return ravel(self)[0]
