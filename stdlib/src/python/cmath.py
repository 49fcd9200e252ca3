"""The inverse functions follow Kahan, "Branch Cuts for Complex Elementary Functions" (1987)."""

import math as _m
from typing import Any

pi, e, tau, inf, nan = _m.pi, _m.e, _m.tau, _m.inf, _m.nan
infj, nanj = complex(0.0, inf), complex(0.0, nan)


def _parts(z: Any) -> tuple[float, float]:
    if isinstance(z, str):
        raise TypeError("must be real number, not str")
    z = complex(z)
    return z.real, z.imag


def _within(z: complex, least: float = 0.0, greatest: float = 1e150) -> tuple[float, float]:
    """Beyond these sizes, the formulas here would overflow or lose digits."""
    x, y = _parts(z)
    if not (abs(x) <= greatest and abs(y) <= greatest) or 0 < max(abs(x), abs(y)) < least:
        raise NotImplementedError(f"fajin's `cmath` does not support this function of {z!r}")
    return x, y


def _hypot(x: float, y: float) -> float:
    return abs(complex(x, y))


def isnan(z: complex) -> bool:
    return any(map(_m.isnan, _parts(z)))


def isinf(z: complex) -> bool:
    return any(map(_m.isinf, _parts(z)))


def isfinite(z: complex) -> bool:
    return all(map(_m.isfinite, _parts(z)))


def isclose(a: complex, b: complex, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    if rel_tol < 0 or abs_tol < 0:
        raise ValueError("tolerances must be non-negative")
    return a == b or isfinite(a) and isfinite(b) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol)


def phase(z: complex) -> float:
    x, y = _parts(z)
    return _m.atan2(y, x)


def polar(z: complex) -> tuple[float, float]:
    return _hypot(*_parts(z)), phase(z)


def rect(r: float, phi: float) -> complex:
    _within(complex(r, phi), 0.0, 1.7e308)
    return complex(r * _m.cos(phi), r * _m.sin(phi))


def sqrt(z: complex) -> complex:
    x, y = _within(z, 1e-300, 1e300)
    if x == y == 0:
        return complex(0.0, y)
    large = 2 * _m.sqrt(abs(x) / 8 + _hypot(x / 8, y / 8))
    small = abs(y) / (2 * large)
    return complex(large, _m.copysign(small, y)) if x >= 0 else complex(small, _m.copysign(large, y))


def exp(z: complex) -> complex:
    x, y = _within(z)
    return rect(_m.exp(x), y)


def log(z: complex, base: complex | None = None, /) -> complex:
    if base is not None:
        if base == 1:
            raise ValueError("math domain error")
        return log(z) / log(base)
    x, y = _within(z, 1e-300, 1e300)
    length, (small, large) = _hypot(x, y), sorted((abs(x), abs(y)))
    real = _m.log1p((large - 1) * (large + 1) + small * small) / 2 if 0.71 <= length <= 1.73 else _m.log(length)
    return complex(real, _m.atan2(y, x))


def log10(z: complex) -> complex:
    x, y = _parts(log(z))
    return complex(x / _m.log(10), y / _m.log(10))


def cosh(z: complex) -> complex:
    x, y = _within(z)
    return complex(_m.cos(y) * _m.cosh(x), _m.sin(y) * _m.sinh(x))


def sinh(z: complex) -> complex:
    x, y = _within(z)
    return complex(_m.cos(y) * _m.sinh(x), _m.sin(y) * _m.cosh(x))


def tanh(z: complex) -> complex:
    x, y = _within(z)
    if abs(x) > 708:
        return complex(_m.copysign(1.0, x), 0.0 * _m.sin(y) * _m.cos(y))
    along, across, secant = _m.tanh(x), _m.tan(y), 1 / _m.cosh(x)
    scale = 1 + (along * across) * (along * across)
    return complex(along * (1 + across * across) / scale, across / scale * secant * secant)


def acos(z: complex) -> complex:
    x, y = _within(z)
    a, b = sqrt(complex(1 - x, -y)), sqrt(complex(1 + x, y))
    return complex(2 * _m.atan2(a.real, b.real), _m.asinh(b.real * a.imag - b.imag * a.real))


def acosh(z: complex) -> complex:
    x, y = _within(z)
    a, b = sqrt(complex(x - 1, y)), sqrt(complex(x + 1, y))
    return complex(_m.asinh(a.real * b.real + a.imag * b.imag), 2 * _m.atan2(a.imag, b.real))


def asinh(z: complex) -> complex:
    x, y = _within(z)
    a, b = sqrt(complex(1 + y, -x)), sqrt(complex(1 - y, x))
    return complex(_m.asinh(a.real * b.imag - b.real * a.imag), _m.atan2(y, a.real * b.real - a.imag * b.imag))


def atanh(z: complex) -> complex:
    x, y = _within(z)
    if x < 0:
        return -atanh(complex(-x, -y))
    if (square := (1 - x) * (1 - x) + y * y) == 0:
        raise ValueError("math domain error")
    return complex(_m.log1p(4 * x / square) / 4, -_m.atan2(-2 * y, (1 - x) * (1 + x) - y * y) / 2)


def _times_i(z: complex) -> complex:
    """A product would lose the signs of zeros."""
    x, y = _parts(z)
    return complex(-y, x)


def cos(z: complex) -> complex:
    return cosh(_times_i(z))


def sin(z: complex) -> complex:
    return -_times_i(sinh(_times_i(z)))


def tan(z: complex) -> complex:
    return -_times_i(tanh(_times_i(z)))


def asin(z: complex) -> complex:
    return -_times_i(asinh(_times_i(z)))


def atan(z: complex) -> complex:
    return -_times_i(atanh(_times_i(z)))
