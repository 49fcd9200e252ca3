# Making arrays

import builtins as _python
import math as _math
from typing import Any, Iterator


def _filled(result: ndarray, value: Any) -> ndarray:
    result[...] = value if isinstance(value, int) else asarray(value)
    return result


def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = "C") -> ndarray:
    return _filled(zeros(shape, dtype or asarray(fill_value).dtype, order), fill_value)


def ones(shape: Any, dtype: Any = None, order: str = "C") -> ndarray:
    return _filled(zeros(shape, dtype, order), 1)


def full_like(a: Any, fill_value: Any, dtype: Any = None, order: str = "K", shape: Any = None) -> ndarray:
    return _filled(zeros_like(a, dtype, order, shape), fill_value)


def ones_like(a: Any, dtype: Any = None, order: str = "K", shape: Any = None) -> ndarray:
    return _filled(zeros_like(a, dtype, order, shape), 1)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> ndarray:
    if stop is None:
        start, stop = 0, start
    dtype = dtype or result_type(int64, asarray(start), asarray(stop), asarray(step))
    numbers = _count_to(_python.max(0, _math.ceil((stop - start) / step))).astype(dtype, copy=False)
    if start != 0 or step != 1:
        first, second = array([start, start + step]).astype(dtype)
        numbers *= second - first
        numbers += first
    return numbers


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False, dtype: Any = None
) -> Any:
    working = result_type(_operand(start), _operand(stop), 1.0)
    start, stop, steps = asarray(start, working), asarray(stop, working), num - 1 if endpoint else num
    step = (stop - start) / _python.max(1, steps)
    result = _count_to(num).astype(working).reshape((num,) + (1,) * ndim(step)) * step + start
    if endpoint and num > 1:
        result[-1] = stop
    result = (floor(result) if dtype and issubdtype(dtype, integer) else result).astype(dtype or working, copy=False)
    return (result, step if steps > 0 else nan) if retstep else result


def logspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True, base: Any = 10.0) -> ndarray:
    return power(base, linspace(start, stop, num, endpoint))


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> ndarray:
    result = zeros((N, N if M is None else M), dtype)
    (_offset_diagonal(result, k, 0, 1) if k else _diagonal(result, 0, 1))[...] = 1
    return result


def identity(n: int, dtype: Any = None) -> ndarray:
    return eye(n, dtype=dtype)


def diag(v: Any, k: int = 0) -> ndarray:
    v = asarray(v)
    if v.ndim not in (1, 2):
        raise ValueError("the input of `diag` must have one or two axes")
    if v.ndim == 2:
        return diagonal(v, k)
    result = zeros((len(v) + _python.abs(k),) * 2, v.dtype)
    _offset_diagonal(result, k, 0, 1)[...] = v
    return result


def tril(m: Any, k: int = 0) -> ndarray:
    m = asarray(m)
    return where(arange(m.shape[-2])[:, None] + k >= arange(m.shape[-1]), m, zeros(1, m.dtype))


def triu(m: Any, k: int = 0) -> ndarray:
    m = asarray(m)
    return where(arange(m.shape[-2])[:, None] + k <= arange(m.shape[-1]), m, zeros(1, m.dtype))


def _crossed(lines: list) -> list:
    """Each line along an axis of its own."""
    return [line[(None,) * n + (...,) + (None,) * (len(lines) - 1 - n)] for n, line in enumerate(lines)]


def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> tuple:
    if indexing not in ("xy", "ij"):
        raise ValueError("indexing must be 'xy' or 'ij'")
    grids = _crossed([reshape(x, -1) for x in xi])
    if indexing == "xy" and len(xi) > 1:
        grids = [swapaxes(grid, 0, 1) for grid in grids]
    return tuple(grid.copy() if copy else grid for grid in (grids if sparse else broadcast_arrays(*grids)))


def ix_(*args: Any) -> tuple:
    lines = [asarray(line, None if len(line) else int) for line in args]
    return tuple(_crossed([nonzero(line)[0] if line.dtype == bool else line for line in lines]))


def indices(dimensions: Any, dtype: Any = int) -> ndarray:
    return array(broadcast_arrays(*_crossed([arange(extent) for extent in dimensions])), dtype)


def _line_of(part: slice) -> ndarray:
    """An imaginary step is a count of points, with the end included."""
    start, step = 0 if part.start is None else part.start, 1 if part.step is None else part.step
    if isinstance(step, (complex, complexfloating)):
        return linspace(float(start), float(part.stop), int(abs(step)))
    return arange(start, part.stop, step)


class _Grid:
    def __init__(self, is_sparse: bool) -> None:
        self.sparse = is_sparse

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            return _line_of(key)
        lines = [_line_of(part) for part in key]
        grids = _crossed([line.astype(result_type(*lines)) for line in lines])
        return tuple(grids) if self.sparse else array(broadcast_arrays(*grids))


mgrid, ogrid = _Grid(False), _Grid(True)


def ndindex(*shape: Any) -> Iterator:
    extents = tuple(shape[0]) if len(shape) == 1 and ndim(shape[0]) else shape
    if not extents:
        yield ()
        return
    for front in ndindex(extents[:-1]):
        for last in range(extents[-1]):
            yield (*front, last)


def ndenumerate(arr: Any) -> Iterator:
    arr = asarray(arr)
    return ((index, arr[index]) for index in ndindex(arr.shape))


def copy(a: Any, order: str = "K") -> ndarray:
    return array(a, order=order)


def copyto(dst: ndarray, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    if casting != "unsafe":
        _check_kind(result_type(src, dst) if isinstance(src, int) else asarray(src).dtype, dst.dtype)
    _only_where(where, src, dst)


def ascontiguousarray(a: Any, dtype: Any = None) -> ndarray:
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Any, dtype: Any = None) -> ndarray:
    return array(a, dtype, copy=None, order="F", ndmin=1)


asanyarray = asarray
