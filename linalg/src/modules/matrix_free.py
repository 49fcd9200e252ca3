"""Solvers for a matrix that is known only by what it does to a vector. `matrix_free.rs` has their entry points.

Each loop runs over `x`, so that only the active cells of a sparse field are unknowns.
"""

import math as _math
from typing import Any as _Any

import numpy as _np
import taichi as _ti
import taichi.ad as _ad

# How many roundings of `A x` the true residual may exceed the tolerance by, for the square root of the iterations.
_ROUNDINGS = 8


class LinearOperator:
    """A matrix, given as a kernel or a function `(x, Ax)` that writes its product with `x` into `Ax`."""

    def __init__(self, matvec_kernel: _Any) -> None:
        self._matvec = matvec_kernel

    def matvec(self, x: _Any, Ax: _Any) -> None:
        if x.shape != Ax.shape:
            raise _ti.TaichiRuntimeError(f"`x` has the shape {x.shape}, but `Ax` has {Ax.shape}")
        self._matvec(x, Ax)


@_ti.func
def _inner(a: _Any, b: _Any) -> _Any:
    return (a * b).sum() if _ti.static(hasattr(a, "n")) else a * b


@_ti.kernel
def _dot(x: _ti.template(), a: _ti.template(), b: _ti.template()) -> _ti.f64:
    total = _ti.cast(0, x.dtype)
    for cell in _ti.grouped(x):
        total += _inner(a[cell], b[cell])
    return total


@_ti.kernel
def _copy(x: _ti.template(), target: _ti.template(), source: _ti.template()) -> None:
    for cell in _ti.grouped(x):
        target[cell] = source[cell]


@_ti.kernel
def _subtract_from(x: _ti.template(), b: _ti.template(), r: _ti.template()) -> _ti.f64:
    """`r = b - r`. Gives its square."""
    total = _ti.cast(0, x.dtype)
    for cell in _ti.grouped(x):
        r[cell] = b[cell] - r[cell]
        total += _inner(r[cell], r[cell])
    return total


@_ti.kernel
def _reduce_residual(x: _ti.template(), r: _ti.template(), step: _ti.f64, image: _ti.template()) -> _ti.f64:
    """`r -= step * image`. Gives its square."""
    total, factor = _ti.cast(0, x.dtype), _ti.cast(step, x.dtype)
    for cell in _ti.grouped(x):
        r[cell] = r[cell] - factor * image[cell]
        total += _inner(r[cell], r[cell])
    return total


@_ti.kernel
def _advance(x: _ti.template(), step: _ti.f64, direction: _ti.template()) -> None:
    factor = _ti.cast(step, x.dtype)
    for cell in _ti.grouped(x):
        x[cell] = x[cell] + factor * direction[cell]


@_ti.kernel
def _advance_and_turn(x: _ti.template(), step: _ti.f64, p: _ti.template(), kept: _ti.f64, r: _ti.template()) -> None:
    alpha, beta = _ti.cast(step, x.dtype), _ti.cast(kept, x.dtype)
    for cell in _ti.grouped(x):
        x[cell] = x[cell] + alpha * p[cell]
        p[cell] = r[cell] + beta * p[cell]


@_ti.kernel
def _turn(
    x: _ti.template(), p: _ti.template(), kept: _ti.f64, r: _ti.template(), smoothing: _ti.f64, image: _ti.template()
) -> None:
    beta, omega = _ti.cast(kept, x.dtype), _ti.cast(smoothing, x.dtype)
    for cell in _ti.grouped(x):
        p[cell] = r[cell] + beta * (p[cell] - omega * image[cell])


def _zeros_like(x: _Any) -> _Any:
    if isinstance(x, _np.ndarray):
        return _np.zeros(x.shape, x.dtype)
    if isinstance(x, _ti.Ndarray):
        return _ti.ndarray(x.element_type, x.shape)
    return _ti.field(_element_type(x), x.shape, offset=_offset_of(x) or None)


def _element_type(field: _Any) -> _Any:
    if not isinstance(field, _ti.MatrixField):
        return field.dtype
    return (
        _ti.types.vector(field.n, field.dtype) if field.ndim == 1 else _ti.types.matrix(field.n, field.m, field.dtype)
    )


def _check(b: _Any, x: _Any) -> float:
    """Gives the epsilon of their type."""
    for name, vector in ("b", b), ("x", x):
        if not isinstance(vector, (_ti.ScalarField, _ti.MatrixField, _ti.Ndarray, _np.ndarray)):
            raise _ti.TaichiTypeError(f"`{name}` must be a field, an ndarray or a NumPy array, not {type(vector)}")
    if _ad._is_on_tape() and _ad._placed(b, "grad") is not None:
        raise _ti.TaichiRuntimeError("a tape cannot differentiate a solver; use `ti.ad.grad_replaced`")
    if b is x:
        raise _ti.TaichiRuntimeError("`b` and `x` must not be the same")
    types = [str(vector.dtype).replace("float", "f") for vector in (b, x)]
    if types not in (["f32", "f32"], ["f64", "f64"]):
        raise _ti.TaichiTypeError(f"`b` and `x` must both hold f32 or both f64, not {b.dtype} and {x.dtype}")
    if b.shape != x.shape:
        raise _ti.TaichiRuntimeError(f"`b` has the shape {b.shape}, but `x` has {x.shape}")
    return 2.0**-23 if types[0] == "f32" else 2.0**-52


def _quotient(top: float, bottom: float) -> float | None:
    """None if the method can go no further with it."""
    return top / bottom if bottom != 0 and top / bottom != 0 and _math.isfinite(top / bottom) else None


class _Method:
    """What the two share. The work vectors are new for each solve, so the operator reads its globals again, as in Taichi."""

    def __init__(self, operator: LinearOperator, b: _Any, x: _Any) -> None:
        if not hasattr(operator, "matvec"):
            raise _ti.TaichiTypeError(f"`A` must be a LinearOperator, not {type(operator)}")
        self.epsilon = _check(b, x)
        self.apply, self.b, self.x = operator.matvec, b, x
        self.r, self.p, self.image = _zeros_like(x), _zeros_like(x), _zeros_like(x)
        # The square of the residual, and the most that the operator has been seen to stretch a vector by.
        self.square, self.stretch = self.true_square(), 0.0
        _copy(x, self.p, self.r)

    def true_square(self) -> float:
        self.r.fill(0)
        self.apply(self.x, self.r)
        return _subtract_from(self.x, self.b, self.r)

    def iterate(self, tolerance: float) -> bool:
        """False if the method has broken down."""
        raise NotImplementedError

    def solve(self, tolerance: float, most: int, quiet: bool) -> str | None:
        """Gives the reason for a failure."""
        if not tolerance >= 0:
            raise ValueError(f"`tol` must be zero or more, not {tolerance}")
        count, can_go_on = 0, True
        while True:
            residual = _math.sqrt(self.square)
            if not quiet:
                print(f">>> iteration {count:4}, residual {residual:e}")
            if residual <= tolerance or count == most or not can_go_on or not _math.isfinite(residual):
                break
            can_go_on = self.iterate(tolerance)
            count += 1
        if not _math.isfinite(residual):
            return f"the residual is {residual} at iteration {count}"
        if residual > tolerance:
            cause = "" if can_go_on else ", and no step can reduce it: the operator may be singular or indefinite"
            return f"the residual is still {residual:.1e} at iteration {count}{cause}"
        # The residual that the iterations carry along shrinks on, even once rounding has stopped the true one.
        rounding = self.epsilon * self.stretch * _math.sqrt(count * _dot(self.x, self.x, self.x))
        residual = _math.sqrt(self.true_square())
        if not residual <= 2 * tolerance + _ROUNDINGS * rounding:
            return f"the true residual is {residual:.1e}: the operator may be singular, or not linear"
        return None


class _ConjugateGradients(_Method):
    def iterate(self, tolerance: float) -> bool:
        x, r, p, image, before = self.x, self.r, self.p, self.image, self.square
        self.apply(p, image)
        step = _quotient(before, _dot(x, p, image))
        if step is None:
            return False
        self.stretch = max(self.stretch, abs(1 / step))
        self.square = _reduce_residual(x, r, step, image)
        _advance_and_turn(x, step, p, self.square / before, r)
        return True


class _StabilisedBiconjugateGradients(_Method):
    """Van der Vorst's method (1992). It starts afresh from the residual when that is orthogonal to its shadow."""

    def __init__(self, operator: LinearOperator, b: _Any, x: _Any) -> None:
        super().__init__(operator, b, x)
        self.shadow, self.smoothed = _zeros_like(x), _zeros_like(x)
        self.restart()

    def restart(self) -> None:
        _copy(self.x, self.p, self.r)
        _copy(self.x, self.shadow, self.r)
        self.overlap, self.is_fresh = self.square, True

    def iterate(self, tolerance: float) -> bool:
        x, r, p, image, smoothed = self.x, self.r, self.p, self.image, self.smoothed
        self.apply(p, image)
        step = _quotient(self.overlap, _dot(x, self.shadow, image))
        if step is None:
            was_fresh = self.is_fresh
            self.restart()
            return not was_fresh
        _advance(x, step, p)
        self.square = _reduce_residual(x, r, step, image)
        if _math.sqrt(self.square) <= tolerance:
            self.stretch = max(self.stretch, abs(1 / step))
            return True
        self.apply(r, smoothed)
        energy = _dot(x, smoothed, smoothed)
        smoothing = _quotient(_dot(x, smoothed, r), energy)
        if smoothing is None:
            return False
        self.stretch = max(self.stretch, _math.sqrt(energy / self.square))
        _advance(x, smoothing, r)
        self.square = _reduce_residual(x, r, smoothing, smoothed)
        overlap = _dot(x, self.shadow, r)
        kept = _quotient(overlap * step, self.overlap * smoothing)
        if kept is None:
            self.restart()
        else:
            _turn(x, p, kept, r, smoothing, image)
            self.overlap, self.is_fresh = overlap, False
        return True
