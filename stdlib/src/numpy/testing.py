"""Assertions on arrays."""

import numpy as _np
from typing import Any, Callable


def _check(agree: Callable, actual: Any, desired: Any, problem: str) -> None:
    a, b = _np.asarray(actual), _np.asarray(desired)
    if (a.ndim and b.ndim and a.shape != b.shape) or not _np.all(agree(a, b)):
        raise AssertionError(f"{problem}\n ACTUAL: {a!r}\n DESIRED: {b!r}")


def assert_allclose(actual: Any, desired: Any, rtol: float = 1e-07, atol: float = 0, err_msg: str = "") -> None:
    problem = f"Not equal to tolerance rtol={rtol}, atol={atol}\n{err_msg}"
    _check(lambda a, b: _np.isclose(a, b, rtol, atol, True), actual, desired, problem)


def assert_array_equal(actual: Any, desired: Any, err_msg: str = "") -> None:
    _check(lambda a, b: (a == b) | _np.isnan(a) & _np.isnan(b), actual, desired, f"Arrays are not equal\n{err_msg}")
