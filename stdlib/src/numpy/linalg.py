"""Norms, and small dense systems by Gaussian elimination."""

import numpy as _np
from typing import Any


class LinAlgError(ValueError):
    pass


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = _np._as_float(x)
    is_matrix = len(_np._axes(axis, x.ndim)) > 1
    if ord is None or ord == ("fro" if is_matrix else 2):
        return _np.sqrt(_np.asarray(_np.sum(x * x, axis, None, keepdims), x.dtype))
    if is_matrix:
        raise NotImplementedError(f"fajin does not support `numpy.linalg.norm` of a matrix with ord={ord}")
    if abs(ord) == _np.inf:
        return (_np.max if ord > 0 else _np.min)(abs(x), axis, keepdims)
    if ord == 0:
        return _np.sum(x != 0, axis, x.dtype, keepdims)
    return _np.asarray(_np.sum(abs(x) ** ord, axis, None, keepdims), x.dtype) ** (1 / ord)


def _eliminate(a: Any, right: Any) -> tuple:
    """The determinant of `a`, and the solution of `a @ x = right` if there is one."""
    if _np.ndim(a) != 2 or len(a) != len(a[0]):
        raise LinAlgError(f"expected one square matrix, found the shape {_np.shape(a)}")
    rows, determinant = _np.column_stack([a, right]).astype(float), 1.0
    for n in range(len(a)):
        pivot = n + abs(rows[n:, n]).argmax()
        rows[[n, pivot]] = rows[[pivot, n]]
        if rows[n, n] == 0:
            return 0.0, None
        determinant *= rows[n, n] if pivot == n else -rows[n, n]
        unit = rows[n] / rows[n, n]
        rows -= rows[:, n, None] * unit
        rows[n] = unit
    return determinant, rows[:, len(a) :].reshape(_np.shape(right))


def det(a: Any) -> float:
    return _eliminate(a, _np.zeros(len(a)))[0]


def solve(a: Any, b: Any) -> _np.ndarray:
    a, b = _np._unify(_np._as_float(a), _np._as_float(b))
    solution = _eliminate(a, b)[1]
    if solution is None:
        raise LinAlgError("Singular matrix")
    return solution.astype(a.dtype)


def inv(a: Any) -> _np.ndarray:
    return solve(a, _np.eye(len(a), dtype=_np._as_float(a).dtype))
