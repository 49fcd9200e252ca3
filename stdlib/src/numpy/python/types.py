"""A small NumPy."""

import builtins as _python
from typing import Any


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
        self.dtype = zeros(0, float_type).real.dtype
        if self.dtype.kind != "f":
            raise ValueError(f"{self.dtype} is not a float type")
        self.bits = 8 * self.dtype.itemsize
        fraction_bits, most_exponent = {16: (10, 15), 32: (23, 127), 64: (52, 1023)}[self.bits]
        self.eps, self.tiny = self.dtype.type(2.0**-fraction_bits), self.dtype.type(2.0 ** (1 - most_exponent))
        self.max = self.dtype.type((2 - 2.0**-fraction_bits) * 2.0**most_exponent)
        self.min = -self.max


def issubdtype(arg1: Any, arg2: Any) -> bool:
    kinds = (generic, number, integer, signedinteger, unsignedinteger, inexact, floating, complexfloating)
    first, second = (it if _python.any(it is kind for kind in kinds) else dtype(it).type for it in (arg1, arg2))
    return issubclass(first, second)


def isscalar(element: Any) -> bool:
    return isinstance(element, (generic, int, float, complex, str, bytes))


def _operand(a: Any) -> Any:
    """An array, unless it is a number of Python's, which must stay free to take another's type."""
    return a if isinstance(a, (int, float, complex)) else asarray(a)


def _check_kind(source: Any, target: Any) -> None:
    if "buifc".index(source.kind) > "buifc".index(dtype(target).kind):
        raise TypeError(f"cannot cast {source} to {dtype(target)}, which is of a lesser kind")


def _as_float(a: Any) -> ndarray:
    a = asarray(a)
    return a if a.dtype.kind in "fc" else a.astype(float64)


class errstate:
    """fajin gives NumPy's values with no warning, so it can only ignore."""

    def __init__(self, **handling: str) -> None:
        seterr(**handling)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: Any) -> None:
        pass


def seterr(**handling: str) -> None:
    if not set(handling.values()) <= {"ignore", "warn", "print"}:
        raise NotImplementedError("fajin does not support raising on errors of floats")


def set_printoptions(
    precision: int | None = None, threshold: float | None = None, linewidth: int | None = None, suppress: Any = None
) -> None:
    global _precision, _threshold, _linewidth, _suppress
    _precision = _precision if precision is None else precision
    _threshold = _threshold if threshold is None else threshold
    _linewidth = _linewidth if linewidth is None else linewidth
    _suppress = _suppress if suppress is None else _python.bool(suppress)
