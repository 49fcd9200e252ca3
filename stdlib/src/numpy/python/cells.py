# Functions of each cell that are made of others

import builtins as _python
from typing import Any


def _only_where(mask: Any, values: Any, out: Any) -> Any:
    if out is None:
        return values
    out[...] = where(mask, asarray(values, out.dtype), out)
    return out


def positive(x: Any, out: Any = None) -> Any:
    if asarray(x).dtype == bool:
        raise TypeError("`positive` does not take arrays of bool")
    return _with_out(array(x)[()], out)


def square(x: Any, out: Any = None) -> Any:
    x = asarray(x)
    return multiply(x, x, out, int8 if x.dtype == bool else None)


def reciprocal(x: Any, out: Any = None) -> Any:
    x = asarray(x)
    return _with_out((1 / x).astype(int8 if x.dtype == bool else x.dtype), out)


def sign(x: Any, out: Any = None) -> Any:
    x = asarray(x)
    if x.dtype.kind == "c":
        return _with_out(x / where(x == 0, 1, abs(x)), out)
    return _with_out(where(x > 0, 1, where(x < 0, zeros((), x.dtype) - x.dtype.type(1), abs(x)))[()], out)


def signbit(x: Any) -> Any:
    return copysign(1, x) < 0


def fmod(x1: Any, x2: Any, out: Any = None) -> Any:
    x1, x2 = _operand(x1), _operand(x2)
    if result_type(x1, x2).kind == "f":
        return copysign(
            remainder(abs(asarray(x1, result_type(x1, x2))), abs(asarray(x2, result_type(x1, x2)))), x1, out
        )
    rest = remainder(x1, x2)
    return _with_out(where((rest != 0) & ((x1 < 0) != (x2 < 0)), rest - x2, rest)[()], out)


def fmin(x1: Any, x2: Any, out: Any = None) -> Any:
    return _with_out(where(less_equal(x1, x2) | isnan(x2), x1, x2)[()], out)


def fmax(x1: Any, x2: Any, out: Any = None) -> Any:
    return _with_out(where(greater_equal(x1, x2) | isnan(x2), x1, x2)[()], out)


def round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    a, unit = asarray(a), 10.0 ** _python.abs(int(decimals))
    if a.dtype.kind == "c":
        return _with_out(_joined(round(a.real, decimals), round(a.imag, decimals)), out)
    if a.dtype.kind in "iu" and decimals >= 0:
        return _with_out(array(a)[()], out)
    if decimals == 0:
        return rint(a, out)
    return _with_out(
        (rint(a * unit) / unit if decimals > 0 else rint(a / unit) * unit).astype(a.dtype, copy=False), out
    )


around = round


def clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, *, min: Any = None, max: Any = None) -> Any:
    a, low, high = asarray(a), min if a_min is None else a_min, max if a_max is None else a_max
    if a.dtype.kind in "iu":
        limits = iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None or high is None:
        return maximum(a, low, out) if low is not None else positive(a, out) if high is None else minimum(a, high, out)
    common = result_type(a, _operand(low), _operand(high))
    raised = maximum(a, low, None, common)
    return minimum(raised, high, raised if out is None and raised.ndim and isscalar(high) else out, common)


def nan_to_num(x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    x = array(x, copy=copy)
    for part in {"f": [x], "c": [x.real, x.imag]}.get(x.dtype.kind, []):
        most = finfo(part.dtype).max
        part = part[None]
        masks = isnan(part), part == inf, part == -inf
        for mask, value in zip(masks, [nan, most if posinf is None else posinf, -most if neginf is None else neginf]):
            part[mask] = value
    return x if x.ndim else x[()]


def isclose(a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> Any:
    a, b = _operand(a), _operand(b) * 1.0
    is_near = (abs(subtract(a, b)) <= atol + rtol * _python.abs(b)) & isfinite(b) | equal(a, b)
    return is_near | isnan(a) & isnan(b) if equal_nan else is_near


def allclose(a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False) -> bool:
    return all(isclose(a, b, rtol, atol, equal_nan)).item()


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    a, b = asarray(a1), asarray(a2)
    return a.shape == b.shape and all((a == b) | isnan(a) & isnan(b) if equal_nan else a == b).item()


class _UfuncMembers:
    """The methods of `ufunc`."""

    def outer(self: Any, A: Any, B: Any) -> Any:
        return self(asarray(A)[(...,) + (None,) * ndim(B)], asarray(B))

    def at(self: Any, a: ndarray, indices: Any, b: Any) -> None:
        cells = _count_to(a.size).reshape(a.shape)[indices]
        places, values = ravel(cells), ravel(broadcast_to(b, shape(cells)))
        order = argsort(places)
        places, values, flat = places[order], values[order], ravel(a)
        # Each round takes the first use of each cell that is left.
        rounds = _count_to(len(places)) - searchsorted(places, places)
        order = argsort(rounds)
        for chosen in array_split(order, cumsum(bincount(rounds))[:-1]):
            flat[places[chosen]] = self(flat[places[chosen]], values[chosen])
        a[...] = flat.reshape(a.shape)
