from enum import Enum as _Enum
from typing import Any, Callable

_IMMUTABLE = """NoneType bool int float complex str bytes frozenset range type function method
    builtin_function_or_method DataType dtype ufunc""".split()
_NUMPY_SCALARS = ("int", "uint", "float", "complex")


def _rebuild(x: Any, part: Callable, memo: dict) -> Any:
    """A new container like `x`, which enters `memo` before its parts are made."""
    kind = type(x)
    # A program's own class may have any name. Asking by name saves importing `taichi` and `numpy`.
    builtin = "" if hasattr(kind, "__mro__") else kind.__name__
    if builtin in _IMMUTABLE or builtin.startswith(_NUMPY_SCALARS) or isinstance(x, _Enum):
        return x
    if id(x) in memo:
        return memo[id(x)][1]
    if kind in (tuple, set):
        return kind(map(part, x))
    if builtin in ("Vector", "Matrix"):
        return x * 1
    if builtin == "ndarray":
        return x.copy("K")
    if builtin in ("ScalarNdarray", "VectorNdarray", "MatrixNdarray", "StructNdarray"):
        from taichi import tensor

        return tensor(x)
    if builtin == "Random":
        from random import _twister

        twister = _twister()
        twister.continue_from(x)
        memo[id(x)] = (x, twister)
        return twister
    if builtin == "dict":
        kind = dict
    if builtin and kind not in (list, dict):
        raise NotImplementedError(f"fajin does not support copying a {kind.__name__!r}")
    new = kind() if kind in (list, dict) else object.__new__(kind)
    memo[id(x)] = (x, new)
    if kind is list:
        new.extend(map(part, x))
    elif kind is dict:
        new.update((part(key), part(value)) for key, value in x.items())
    else:
        new.__dict__.update({name: part(value) for name, value in vars(x).items()})
    return new


def copy(x: Any) -> Any:
    return x.__copy__() if hasattr(type(x), "__copy__") else _rebuild(x, lambda part: part, {})


def deepcopy(x: Any, memo: dict | None = None) -> Any:
    memo = {} if memo is None else memo
    if hasattr(type(x), "__deepcopy__"):
        return x.__deepcopy__(memo)
    return _rebuild(x, lambda part: deepcopy(part, memo), memo)
