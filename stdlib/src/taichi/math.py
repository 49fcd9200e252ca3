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
    return min(xmax, max(xmin, x))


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
def translate(dx: _Any, dy: _Any, dz: _Any) -> _Any:
    return mat4([1, 0, 0, dx], [0, 1, 0, dy], [0, 0, 1, dz], [0, 0, 0, 1])


@_ti.pyfunc
def scale(sx: _Any, sy: _Any, sz: _Any) -> _Any:
    return mat4([sx, 0, 0, 0], [0, sy, 0, 0], [0, 0, sz, 0], [0, 0, 0, 1])


@_ti.pyfunc
def _homogeneous(m: _Any) -> _Any:
    return mat4(m[0, :], 0, m[1, :], 0, m[2, :], 0, [0, 0, 0, 1])


@_ti.pyfunc
def rot_by_axis(axis: _Any, ang: _Any) -> _Any:
    """Rodrigues' formula. Like the other rotations in space, it turns a row vector counter-clockwise."""
    unit, c = normalize(axis), cos(ang)
    x, y, z = sin(ang) * unit
    return _homogeneous(mat3([c, z, -y], [-z, c, x], [y, -x, c]) + (1.0 - c) * unit.outer_product(unit))


@_ti.pyfunc
def rot_yaw_pitch_roll(yaw: _Any, pitch: _Any, roll: _Any) -> _Any:
    about_y = mat3([cos(yaw), 0, -sin(yaw)], [0, 1, 0], [sin(yaw), 0, cos(yaw)])
    about_x = mat3([1, 0, 0], [0, cos(pitch), sin(pitch)], [0, -sin(pitch), cos(pitch)])
    about_z = mat3([cos(roll), sin(roll), 0], [-sin(roll), cos(roll), 0], [0, 0, 1])
    return _homogeneous(about_z @ about_x @ about_y)


@_ti.pyfunc
def rotation3d(ang_x: _Any, ang_y: _Any, ang_z: _Any) -> _Any:
    return rot_yaw_pitch_roll(ang_z, ang_x, ang_y)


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
    """The principal root. The larger part comes from a sum, so that nothing cancels."""
    # `abs` would have no slope on the axes.
    larger = sqrt(0.5 * (z.norm() + _ti.select(z.x < 0.0, -z.x, z.x)))
    smaller = z.y / _ti.select(larger == 0.0, 1.0, 2.0 * larger)
    on_the_left = _ti.select(z.y < 0.0, -1.0, 1.0) * vec2(smaller, larger)
    return _ti.select(z.x < 0.0, on_the_left, vec2(larger, smaller))
