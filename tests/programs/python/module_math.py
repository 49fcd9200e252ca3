"""Exact results, special values and errors of `math`."""

import math


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


print(math.floor(-2.5), math.ceil(2.1), math.trunc(-2.9), math.floor(1e20), math.floor(10**20 + 1), math.sqrt(2))
print(math.isqrt(10**30), math.factorial(22), math.gcd(12, -18, 8), math.lcm(4, 6), math.comb(70, 35))
print(math.prod([2, 3]))
print(math.pi, math.e, math.tau, math.inf, math.isnan(math.nan), math.isfinite(1), math.copysign(1, -0.0))
print(math.fabs(-2), math.fmod(-7, 3), math.modf(-1.5), math.remainder(7, 2))
print(math.sin(0), math.cos(0), math.exp(0), math.log(1), math.log2(8), math.log10(1000), math.log(8, 2))
print(math.pow(2, 3), math.hypot(3, 4), math.hypot(1, 2, 2), math.hypot(1e200, 0), math.atan2(0, -1))
print(math.degrees(math.pi), math.radians(180))
print(math.isclose(1, 1 + 1e-10), math.isclose(0, 1e-10), math.isclose(0, 1e-10, abs_tol=1e-9))
print(math.isclose(math.inf, math.inf), math.isclose(math.inf, 1), round(math.erf(1), 9))
print(round(math.gamma(5), 9), round(math.tanh(1), 9), math.cbrt(8))
fails(lambda: math.sqrt(-1))
fails(lambda: math.log(0))
fails(lambda: math.acos(2))
fails(lambda: math.exp(1000))
fails(lambda: math.pow(-1, 0.5))
fails(lambda: math.pow(0, -1))
fails(lambda: math.pow(10, 400))
fails(lambda: math.sin(math.inf))
fails(lambda: math.floor(math.inf))
raises(ValueError, lambda: math.factorial(-1))
raises(TypeError, lambda: math.gcd(1.5, 2))
raises(TypeError, lambda: math.sqrt("a"))
fails(lambda: math.fmod(1, 0))
fails(lambda: math.atanh(1))
