# Complex numbers, as arithmetic on their two parts

from typing import Any, Callable


def real(val: Any) -> Any:
    return val.real if isscalar(val) else asarray(val).real


def imag(val: Any) -> Any:
    return val.imag if isscalar(val) else asarray(val).imag


def iscomplexobj(x: Any) -> bool:
    return asarray(x).dtype.kind == "c"


def _joined(x: Any, y: Any) -> Any:
    x, y = asarray(x), asarray(y)
    result = _zeros_beside(broadcast_shapes(x.shape, y.shape), result_type(x, y, complex64), [x, y])
    result.real, result.imag = x, y
    return result if result.ndim else result[()]


def conjugate(x: Any, out: Any = None) -> Any:
    x = asarray(x)
    return _with_out(
        _joined(x.real, -x.imag) if x.dtype.kind == "c" else array(x, int8 if x.dtype == bool else None)[()], out
    )


conj = conjugate


def angle(z: Any, deg: bool = False) -> Any:
    z = asarray(z)
    turned = arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return turned * (180 / pi) if deg else turned


def _quotient(a: Any, b: Any, c: Any, d: Any) -> Any:
    """Smith's method, in which nothing overflows needlessly."""
    is_flat, is_zero = abs(c) >= abs(d), (c == 0) & (d == 0)
    ratio = where(is_zero, 0, where(is_flat, d / c, c / d))
    scale = 1 / where(is_zero, 0, where(is_flat, c + d * ratio, d + c * ratio))
    return _joined(
        where(is_flat, a + b * ratio, a * ratio + b) * scale, where(is_flat, b - a * ratio, b * ratio - a) * scale
    )


def _root(a: Any, b: Any) -> Any:
    large = sqrt(abs(a) / 2 + hypot(a, b) / 2)
    small = where(large == 0, 0, abs(b) / (2 * large))
    return _joined(where(a >= 0, large, small), copysign(where(a >= 0, small, large), b))


def _power(a: Any, b: Any, c: Any, d: Any) -> Any:
    base, exponent = _joined(a, b), _joined(c, d)
    if not c.ndim and d == 0 and c == floor(c) and abs(c) < 100:
        product = ones_like(base)[()]
        for _ in range(int(abs(c))):
            product = product * base
        return product if c >= 0 else 1 / product
    return where(exponent == 0, 1, where((base == 0) & (c > 0), 0, exp(exponent * log(base))))[()]


_ON_PARTS: dict[str, Callable] = {
    "add": lambda a, b, c, d: _joined(a + c, b + d),
    "subtract": lambda a, b, c, d: _joined(a - c, b - d),
    "multiply": lambda a, b, c, d: _joined(a * c - b * d, a * d + b * c),
    "divide": _quotient,
    "power": _power,
    "equal": lambda a, b, c, d: (a == c) & (b == d),
    "not_equal": lambda a, b, c, d: (a != c) | (b != d),
    "logical_and": lambda a, b, c, d: logical_or(a, b) & logical_or(c, d),
    "logical_or": lambda a, b, c, d: logical_or(a, b) | logical_or(c, d),
    "logical_not": lambda a, b: ~logical_or(a, b),
    "negative": lambda a, b: _joined(-a, -b),
    "absolute": hypot,
    "isnan": lambda a, b: isnan(a) | isnan(b),
    "isinf": lambda a, b: isinf(a) | isinf(b),
    "isfinite": lambda a, b: isfinite(a) & isfinite(b),
    "rint": lambda a, b: _joined(rint(a), rint(b)),
    "sqrt": _root,
    "exp": lambda a, b: _joined(exp(a) * cos(b), where(b == 0, b, exp(a) * sin(b))),
    "log": lambda a, b: _joined(log(hypot(a, b)), arctan2(b, a)),
    "sin": lambda a, b: _joined(sin(a) * cosh(b), cos(a) * sinh(b)),
    "cos": lambda a, b: _joined(cos(a) * cosh(b), -sin(a) * sinh(b)),
    "sinh": lambda a, b: _joined(sinh(a) * cos(b), cosh(a) * sin(b)),
    "cosh": lambda a, b: _joined(cosh(a) * cos(b), sinh(a) * sin(b)),
}


def _on_complex(name: str, operands: tuple, common: Any) -> Any:
    if name == "where":
        mask, (yes, no) = asarray(operands[0], bool), (asarray(it, common) for it in operands[1:])
        chosen = where(mask, yes.real, no.real)
        return _joined(chosen, where(mask, yes.imag, no.imag)) if common.kind == "c" else chosen
    if name not in _ON_PARTS or common.kind != "c":
        raise TypeError(f"fajin's `{name}` does not take complex numbers")
    numbers = [asarray(operand, common) for operand in operands]
    return _ON_PARTS[name](*[part for number in numbers for part in (number.real, number.imag)])


def _reduce_complex(function: Any, a: ndarray, count: int) -> Any:
    """Along the last `count` axes."""
    if function.__name__ != "multiply":
        raise TypeError(f"fajin cannot reduce complex numbers with `{function.__name__}`")
    kept = a.shape[: a.ndim - count]
    product = ones(kept, a.dtype)
    for index in ndindex(a.shape[len(kept) :]):
        product *= a[(..., *index)]
    return product


def _complex_product(left: ndarray, right: ndarray) -> Any:
    (a, b), (c, d) = ((it.real, it.imag) for it in (asarray(it, result_type(left, right)) for it in (left, right)))
    return _joined(a @ c - b @ d, a @ d + b @ c)
