# Shapes, and views in other shapes

import builtins as _python
from typing import Any


def shape(a: Any) -> tuple:
    return asarray(a).shape


def ndim(a: Any) -> int:
    return asarray(a).ndim


def size(a: Any, axis: int | None = None) -> int:
    return asarray(a).size if axis is None else shape(a)[axis]


def _along(a: ndarray, axis: int, index: Any) -> tuple:
    """The subscript that applies `index` to one axis."""
    return (slice(None),) * _axis(axis, a.ndim) + (index,)


def _flat_unless(a: Any, axis: int | None) -> tuple:
    return (reshape(a, -1), 0) if axis is None else (asarray(a), axis)


def ravel(a: Any, order: str = "C") -> ndarray:
    if order == "K":
        a = asarray(a)
        return ravel(transpose(a, sorted(range(a.ndim), key=lambda axis: -_python.abs(a.strides[axis]))))
    return asarray(a, None, order).reshape(-1, order=order)


def swapaxes(a: Any, axis1: int, axis2: int) -> ndarray:
    order = list(range(ndim(a)))
    order[axis1], order[axis2] = _axis(axis2, len(order)), _axis(axis1, len(order))
    return transpose(a, order)


def moveaxis(a: Any, source: Any, destination: Any) -> ndarray:
    a = asarray(a)
    sources, destinations = _axes(source, a.ndim), _axes(destination, a.ndim)
    order = [axis for axis in range(a.ndim) if axis not in sources]
    for place, axis in sorted(zip(destinations, sources, strict=True)):
        order.insert(place, axis)
    return transpose(a, order)


def expand_dims(a: Any, axis: Any) -> ndarray:
    a = asarray(a)
    rank = a.ndim + size(axis)
    new = _axes(axis, rank)
    return a[tuple(None if n in new else slice(None) for n in range(rank))]


def squeeze(a: Any, axis: Any = None) -> Any:
    if isinstance(a, generic):
        return a
    a = asarray(a)
    axes = [n for n in _axes(axis, a.ndim) if axis is not None or a.shape[n] == 1]
    if _python.any(a.shape[n] != 1 for n in axes):
        raise ValueError("cannot squeeze out an axis whose size is not one")
    return a[tuple(0 if n in axes else slice(None) for n in range(a.ndim)) + (...,)]


def atleast_1d(a: Any) -> ndarray:
    return array(a, copy=None, ndmin=1)


def atleast_2d(a: Any) -> ndarray:
    return array(a, copy=None, ndmin=2)


def atleast_3d(a: Any) -> ndarray:
    a = atleast_2d(a)
    return a if a.ndim > 2 else a[..., None]


def broadcast_arrays(*args: Any) -> tuple:
    arrays = [asarray(a) for a in args]
    common = broadcast_shapes(*[a.shape for a in arrays])
    return tuple(a if a.shape == common else broadcast_to(a, common) for a in arrays)


def flip(m: Any, axis: Any = None) -> ndarray:
    m = asarray(m)
    axes = _axes(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if n in axes else 1) for n in range(m.ndim))]


def flipud(m: Any) -> ndarray:
    return flip(m, 0)


def fliplr(m: Any) -> ndarray:
    return flip(m, 1)


def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> ndarray:
    m = asarray(m)[...]
    if len(_axes(axes, m.ndim)) != 2:
        raise ValueError("a rotation needs two axes")
    for _ in range(k % 4):
        m = swapaxes(flip(m, axes[1]), *axes)
    return m


def _offset_diagonal(a: ndarray, offset: int, first: int, second: int) -> ndarray:
    return _diagonal(a[_along(a, second if offset > 0 else first, slice(_python.abs(offset), None))], first, second)


def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    return _read_only(_offset_diagonal(asarray(a), offset, axis1, axis2))


def fill_diagonal(a: ndarray, val: Any) -> None:
    if a.ndim != 2:
        raise NotImplementedError("fajin's `fill_diagonal` takes only an array of two axes")
    cells, values = _diagonal(a, 0, 1), ravel(val)
    cells[...] = values[_count_to(len(cells)) % len(values)] if ndim(val) else val


def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list:
    ary, cuts = asarray(ary), indices_or_sections
    if not ndim(cuts):
        each, extra = divmod(ary.shape[axis], cuts)
        cuts = [n * each + _python.min(n, extra) for n in range(1, cuts)]
    return [ary[_along(ary, axis, slice(start, stop))] for start, stop in zip([0, *cuts], [*cuts, None])]


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list:
    if not ndim(indices_or_sections) and shape(ary)[axis] % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def unravel_index(indices: Any, shape: Any) -> tuple:
    rest, found = asarray(indices)[()], []
    if any(rest < 0) or any(rest >= prod(shape)):
        raise ValueError(f"an index is out of bounds for the shape {shape}")
    for extent in reversed(atleast_1d(shape)):
        found.append(rest % extent)
        rest = rest // extent
    return tuple(reversed(found))
