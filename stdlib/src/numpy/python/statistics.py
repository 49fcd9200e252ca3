# Statistics and differences along axes

import builtins as _python
import math as _math
from typing import Any

amin, amax = min, max


def _count_along(a: ndarray, axis: Any) -> int:
    return a.size if axis is None else _math.prod(a.shape[n] for n in _axes(axis, a.ndim))


def mean(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    a = asarray(a)
    final = dtype or (a.dtype if a.dtype.kind in "fc" else float64)
    total = sum(a, axis, dtype or (float32 if final == float16 else final), None, keepdims)
    return _with_out((total / intp(_count_along(a, axis))).astype(final, copy=False), out)


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return mean(a, axis)
    a, weights = _as_float(a), asarray(weights)
    if weights.shape != a.shape:
        if axis is None or weights.shape != (a.shape[axis],):
            raise ValueError("the weights must have the array's shape, or its extent along the axis")
        weights = weights[(...,) + (None,) * (a.ndim - 1 - _axis(axis, a.ndim))]
    total = sum(broadcast_to(weights, a.shape), axis, result_type(a, weights))
    if any(total == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return sum(a * weights, axis) / total


def var(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    a = _as_float(a)
    apart = a - mean(a, axis, dtype, keepdims=True)
    squares = square(apart.real) + square(apart.imag) if a.dtype.kind == "c" else square(apart)
    total = sum(squares, axis, dtype, None, keepdims)
    return _with_out((total / intp(_python.max(_count_along(a, axis) - ddof, 0))).astype(total.dtype), out)


def std(a: Any, axis: Any = None, dtype: Any = None, out: Any = None, ddof: int = 0, keepdims: bool = False) -> Any:
    return sqrt(var(a, axis, dtype, None, ddof, keepdims), out)


def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    return subtract(max(a, axis, None, keepdims), min(a, axis, None, keepdims), out)


def _position(extreme: Any, a: Any, axis: int | None, keepdims: bool) -> Any:
    whole, along = _flat_unless(a, axis)
    lanes = moveaxis(whole, along, -1)
    found = _position_of(lanes, extreme(lanes, -1, None, True))
    return expand_dims(found, _axes(axis, ndim(a)))[()] if keepdims else found[()]


def argmin(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
    return _with_out(_position(min, a, axis, keepdims), out)


def argmax(a: Any, axis: int | None = None, out: Any = None, *, keepdims: bool = False) -> Any:
    return _with_out(_position(max, a, axis, keepdims), out)


def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return sum(asarray(a, bool), axis, keepdims=keepdims)


def cumsum(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    return add.accumulate(*_flat_unless(a, axis), dtype, out)


def cumprod(a: Any, axis: int | None = None, dtype: Any = None, out: Any = None) -> ndarray:
    return multiply.accumulate(*_flat_unless(a, axis), dtype, out)


def bincount(x: Any, weights: Any = None, minlength: int = 0) -> ndarray:
    x = asarray(x, None if len(x) else int)
    if x.dtype.kind not in "biu":
        raise TypeError(f"the bins must be integers, not {x.dtype}")
    count = _python.max(int(x.max()) + 1 if x.size else 0, minlength)
    totals = _count_into(x, broadcast_to(1.0, x.shape) if weights is None else weights, count)
    return totals.astype(int) if weights is None else totals


def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> ndarray:
    a = asarray(a)
    if n and (prepend is not None or append is not None):
        edge = a[_along(a, axis, slice(1))].shape
        a = concatenate(
            [it if ndim(it) else broadcast_to(it, edge) for it in (prepend, a, append) if it is not None], axis
        )
    for _ in range(n):
        a = (not_equal if a.dtype == bool else subtract)(
            a[_along(a, axis, slice(1, None))], a[_along(a, axis, slice(-1))]
        )
    return a


def _slopes(f: ndarray, out: ndarray, spacing: Any, edge_order: int) -> None:
    """Along the last axis. `spacing` is one step, or each step."""
    if not ndim(spacing):
        out[..., 1:-1] = (f[..., 2:] - f[..., :-2]) / (2.0 * spacing)
    else:
        back, on = spacing[:-1], spacing[1:]
        out[..., 1:-1] = (
            -on / (back * (back + on)) * f[..., :-2]
            + (on - back) / (back * on) * f[..., 1:-1]
            + back / (on * (back + on)) * f[..., 2:]
        )
    steps = spacing if ndim(spacing) else [spacing] * 2
    for end, inward in (0, 1), (-1, -1):
        edge, near, first = f[..., end], f[..., end + inward], steps[end] * inward
        if edge_order == 1:
            out[..., end] = (near - edge) / first
            continue
        far, second = f[..., end + 2 * inward], steps[end + inward] * inward
        both = first + second
        out[..., end] = (
            -(first + both) / (first * both) * edge + both / (first * second) * near - first / (second * both) * far
        )


def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    f = _as_float(f)
    axes, results = _axes(axis, f.ndim), []
    spacings = varargs or (1.0,)
    spacings = spacings * len(axes) if len(spacings) == 1 and not ndim(spacings[0]) else spacings
    if len(spacings) != len(axes):
        raise TypeError("`gradient` takes one spacing, or one for each axis")
    if edge_order not in (1, 2):
        raise ValueError("`edge_order` must be 1 or 2")
    for one, spacing in zip(axes, spacings):
        if f.shape[one] <= edge_order:
            raise ValueError(f"a gradient of this order needs {edge_order + 1} cells along axis {one}")
        if ndim(spacing):
            if shape(spacing) != (f.shape[one],):
                raise ValueError(f"the coordinates must be a line as long as axis {one}")
            spacing = diff(_as_float(spacing))
            spacing = spacing[0] if all(spacing == spacing[0]) else spacing
        results.append(zeros_like(f))
        _slopes(moveaxis(f, one, -1), moveaxis(results[-1], one, -1), spacing, edge_order)
    return results[0] if len(results) == 1 else tuple(results)
