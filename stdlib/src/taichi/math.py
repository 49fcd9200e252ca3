"""The functions of `taichi.math` that are ordinary kernel code. They mean what GLSL's do.

`_Any` marks a parameter that takes a scalar, a vector or a matrix of any type.
"""

from typing import Any as _Any

import taichi as _ti


@_ti.pyfunc
def mix(x: _Any, y: _Any, a: _Any) -> _Any:
    return x * (1.0 - a) + y * a


@_ti.pyfunc
def clamp(x: _Any, xmin: _Any, xmax: _Any) -> _Any:
    return max(xmin, min(xmax, x))


@_ti.pyfunc
def step(edge: _Any, x: _Any) -> _Any:
    return float(x >= edge)


@_ti.pyfunc
def fract(x: _Any) -> _Any:
    return x - floor(x)


@_ti.pyfunc
def smoothstep(edge0: _Any, edge1: _Any, x: _Any) -> _Any:
    t = clamp((x - edge0) / (edge1 - edge0), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


@_ti.pyfunc
def sign(x: _Any) -> _Any:
    return float(x >= 0.0) - float(x <= 0.0)


@_ti.pyfunc
def mod(x: _Any, y: _Any) -> _Any:
    return x - y * floor(x / y)


@_ti.pyfunc
def log2(x: _Any) -> _Any:
    return log(x) / log(2.0)


@_ti.pyfunc
def degrees(x: _Any) -> _Any:
    return x * (180.0 / pi)


@_ti.pyfunc
def radians(x: _Any) -> _Any:
    return x * (pi / 180.0)


@_ti.pyfunc
def isnan(x: _Any) -> _Any:
    return x != x


@_ti.pyfunc
def isinf(x: _Any) -> _Any:
    return abs(x) == inf


@_ti.pyfunc
def length(x: _Any) -> _Any:
    return x.norm()


@_ti.pyfunc
def distance(x: _Any, y: _Any) -> _Any:
    return (x - y).norm()


@_ti.pyfunc
def normalize(v: _Any) -> _Any:
    return v / v.norm()


@_ti.pyfunc
def dot(x: _Any, y: _Any) -> _Any:
    return x.dot(y)


@_ti.pyfunc
def cross(x: _Any, y: _Any) -> _Any:
    return x.cross(y)


@_ti.pyfunc
def reflect(x: _Any, n: _Any) -> _Any:
    return x - 2.0 * x.dot(n) * n


@_ti.pyfunc
def refract(x: _Any, n: _Any, eta: _Any) -> _Any:
    """Zero where the ray is wholly reflected."""
    incidence = x.dot(n)
    squared_cosine = 1.0 - eta * eta * (1.0 - incidence * incidence)
    return _ti.select(squared_cosine < 0.0, 0.0, eta * x - (eta * incidence + sqrt(squared_cosine)) * n)


@_ti.pyfunc
def determinant(m: _Any) -> _Any:
    return m.determinant()


@_ti.pyfunc
def inverse(mat: _Any) -> _Any:
    return mat.inverse()


@_ti.pyfunc
def eye(n: _ti.template()) -> _Any:
    return _ti.Matrix.identity(float, n)


@_ti.pyfunc
def vdir(ang: _Any) -> _Any:
    return vec2(cos(ang), sin(ang))


@_ti.pyfunc
def rotation2d(ang: _Any) -> _Any:
    c, s = cos(ang), sin(ang)
    return mat2(c, -s, s, c)


@_ti.pyfunc
def cconj(z: _Any) -> _Any:
    return vec2(z.x, -z.y)


@_ti.pyfunc
def cmul(z1: _Any, z2: _Any) -> _Any:
    return vec2(z1.x * z2.x - z1.y * z2.y, z1.x * z2.y + z1.y * z2.x)


@_ti.pyfunc
def cinv(z: _Any) -> _Any:
    return cconj(z) / z.norm_sqr()


@_ti.pyfunc
def cdiv(z1: _Any, z2: _Any) -> _Any:
    return cmul(z1, cconj(z2)) / z2.norm_sqr()


@_ti.pyfunc
def cexp(z: _Any) -> _Any:
    return exp(z.x) * vdir(z.y)


@_ti.pyfunc
def clog(z: _Any) -> _Any:
    return vec2(0.5 * log(z.norm_sqr()), atan2(z.y, z.x))


@_ti.pyfunc
def cpow(z: _Any, n: _Any) -> _Any:
    return z.norm_sqr() ** (0.5 * n) * vdir(n * atan2(z.y, z.x))


@_ti.pyfunc
def csqrt(z: _Any) -> _Any:
    return cpow(z, 0.5)
