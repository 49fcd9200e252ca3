# Products

from typing import Any


def dot(a: Any, b: Any, out: Any = None) -> Any:
    a, b = asarray(a), asarray(b)
    if not a.ndim or not b.ndim:
        return multiply(a, b, out)
    return matmul(a, b, out) if b.ndim < 3 else _with_out(tensordot(a, b, (-1, -2)), out)


def inner(a: Any, b: Any) -> Any:
    return tensordot(a, b, (-1, -1))[()] if ndim(a) and ndim(b) else dot(a, b)


def tensordot(a: Any, b: Any, axes: Any = 2) -> ndarray:
    a, b = asarray(a), asarray(b)
    own, other = (range(-axes, 0), range(axes)) if isscalar(axes) else axes
    own, other = _axes(own, a.ndim), _axes(other, b.ndim)
    if [a.shape[n] for n in own] != [b.shape[n] for n in other]:
        raise ValueError(f"shapes {a.shape} and {b.shape} not aligned")
    rows, columns = [n for n in range(a.ndim) if n not in own], [n for n in range(b.ndim) if n not in other]
    left = transpose(a, rows + own).reshape(_count_along(a, rows), _count_along(a, own))
    right = transpose(b, other + columns).reshape(_count_along(b, other), _count_along(b, columns))
    return (left @ right).reshape([a.shape[n] for n in rows] + [b.shape[n] for n in columns])


def outer(a: Any, b: Any, out: Any = None) -> ndarray:
    return multiply(reshape(a, (-1, 1)), reshape(b, -1), out)


def kron(a: Any, b: Any) -> Any:
    a, b = array(a, copy=None, ndmin=ndim(b)), array(b, copy=None, ndmin=ndim(a))
    result, units = zeros([m * n for m, n in zip(a.shape, b.shape)], result_type(a, b)), [1] * a.ndim
    blocks = result.reshape(_interleaved(a.shape, b.shape))
    multiply(a.reshape(_interleaved(a.shape, units)), b.reshape(_interleaved(units, b.shape)), blocks)
    return result[()]


def cross(a: Any, b: Any, *, axis: int = -1) -> Any:
    if axis != -1:
        product = cross(moveaxis(a, axis, -1), moveaxis(b, axis, -1))
        return moveaxis(product, -1, axis) if shape(a)[axis] + shape(b)[axis] > 4 else product
    a, b = asarray(a), asarray(b)
    lengths = a.shape[-1:] + b.shape[-1:]
    if lengths == (2, 2):
        return asarray(a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0])
    if lengths != (3, 3):
        raise ValueError("the vectors of a cross product must both have 2 or 3 entries")
    if a.ndim == b.ndim == 1:
        return array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
    result = zeros(broadcast_shapes(a.shape, b.shape), result_type(a, b))
    for own, one, other in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        subtract(a[..., one] * b[..., other], a[..., other] * b[..., one], result[..., own])
    return result


def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    return sum(diagonal(a, offset, axis1, axis2), -1)
