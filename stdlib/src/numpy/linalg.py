"""Norms, and dense linear systems."""

import numpy as _np
from typing import Any


class LinAlgError(ValueError):
    pass


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = _np._as_float(x)
    if x.dtype.kind == "c":
        x = abs(x)
    if ord is None:
        return _np.sqrt(_np.sum(x * x, axis, None, None, keepdims))
    axes = _np._axes(axis, x.ndim)
    if ord == ("fro" if len(axes) > 1 else 2):
        return norm(x, None, axis, keepdims)
    if len(axes) == 2 and ord in (1, -1, _np.inf, -_np.inf):
        sums = _np.sum(abs(x), axes[abs(ord) != 1], None, None, True)
        return (_np.max if ord > 0 else _np.min)(sums, axes, None, keepdims)
    if len(axes) != 1:
        raise NotImplementedError(f"fajin does not support `numpy.linalg.norm` of a matrix with ord={ord}")
    if abs(ord) == _np.inf:
        return (_np.max if ord > 0 else _np.min)(abs(x), axis, None, keepdims)
    if ord == 0:
        return _np.sum(x != 0, axis, x.dtype, None, keepdims)
    return _np.sum(abs(x) ** ord, axis, None, None, keepdims) ** (1 / ord)


def _square(a: Any) -> _np.ndarray:
    a = _np._as_float(a)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"expected square matrices, found the shape {a.shape}")
    return a


def _solved(a: _np.ndarray, sides: _np.ndarray | None, dtype: Any) -> _np.ndarray:
    solutions = _eliminate(a, sides)[1]
    if solutions is None:
        raise LinAlgError("Singular matrix")
    return solutions.astype(dtype, copy=False)


def det(a: Any) -> Any:
    a = _square(a)
    if a.dtype.kind == "c":
        raise NotImplementedError("fajin does not support the determinant of a complex matrix")
    return _eliminate(a, a[..., :0])[0].astype(a.dtype)[()]


def solve(a: Any, b: Any) -> _np.ndarray:
    a, b = _square(a), _np._as_float(b)
    if b.ndim < 2:
        return solve(a, b[:, None])[..., 0]
    common = _np.result_type(a, b)
    if common.kind == "c":
        rows = [_np.concatenate(parts, -1) for parts in ((a.real, -a.imag), (a.imag, a.real))]
        parts = solve(_np.concatenate(rows, -2), _np.concatenate([b.real, b.imag], -2))
        return _np._joined(*_np.split(parts, 2, -2))
    return _solved(a, b, common)


def inv(a: Any) -> _np.ndarray:
    a = _square(a)
    return solve(a, _np.eye(a.shape[-1], dtype=a.dtype)) if a.dtype.kind == "c" else _solved(a, None, a.dtype)
