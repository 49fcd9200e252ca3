"""Pickling and copying the engine's values.

People keep pickles, so each function here whose name has no underscore must go on taking what it has once been given.
"""

import copy
import functools
import importlib
import weakref
from collections.abc import Callable
from typing import Any

import fajin as ti
from fajin import _bridge, _classes, _native

_Reduced = tuple[Callable[..., Any], tuple[Any, ...]]

_MODULES = ["", ".math", ".types", ".types.quant", ".ad", ".algorithms", ".linalg", ".profiler", ".tools", ".ui"]

# These never change, so a copy of one is itself.
_CONSTANT = {"DataType", "NdarrayType", "QuantType", "Axis", "Arch", "Layout", "builtin_function_or_method"}
_CONSTANT |= {"Kernel", "func", "real_func", "function", "CompileConfig"}


def named(module: str, path: str) -> Any:
    return functools.reduce(getattr, path.split("."), importlib.import_module(module))


def as_subclass(kind: type, value: Any) -> Any:
    instance = _native.blank(kind)
    instance._become(value)
    return instance


def struct_type(members: dict[str, Any]) -> Any:
    return ti.types.struct(**members)


def ndarray(element: Any, shape: tuple[int, ...], names: Any, cells: Any, grad: Any, dual: Any) -> Any:
    _start()
    array = ti.ndarray(element, shape, names=names, needs_grad=grad is not None, needs_dual=dual is not None)
    for target, source in [(array, cells), (array.grad, grad), (array.dual, dual)]:
        if source is not None:
            target.from_numpy(source)
    return array


def group(recipe: tuple[Any, ...], cells: bytes) -> _native.Group:
    _start()
    return _native.Group.rebuild(recipe, cells)


def part_of(whole: _native.Group, place: tuple[Any, ...]) -> Any:
    return whole.at(place)


def sparse_matrix(rows: Any, columns: Any, values: Any, shape: tuple[int, int], dtype: Any) -> Any:
    _start()
    return ti.linalg.SparseMatrix.from_triplets(shape, rows, columns, values, dtype=dtype)


def _start() -> None:
    """A worker may get its arguments before any of its own code has run."""
    if ti.cfg is None:
        ti.init()


class _Whole:
    """A pickler keeps what it has seen alive, so while it works all the parts of a group lead to one of these."""

    alive: weakref.WeakValueDictionary[int, "_Whole"] = weakref.WeakValueDictionary()

    def __init__(self, own: _native.Group) -> None:
        self.group = own

    def __reduce__(self) -> _Reduced:
        return group, self.group.recipe()


def _reduce_part(part: Any) -> _Reduced:
    found = _native.Group(part)
    whole = _Whole.alive.setdefault(found.identity(), _Whole(found))
    return part_of, (whole, whole.group.place_of(part))


def _reduce_ndarray(array: Any) -> _Reduced:
    cells = [None if own is None else own.to_numpy() for own in (array, array.grad, array.dual)]
    return ndarray, (array.element_type, array.shape, array.names, *cells)


def _reduce_type(ty: Any) -> _Reduced:
    if not hasattr(ty, "members"):
        return _by_public_name(ty) or (
            (named("fajin", "types.vector"), (ty.n, ty.dtype))
            if ty.ndim == 1
            else (named("fajin", "types.matrix"), (ty.n, ty.m, ty.dtype))
        )
    if ty.__module__ in ("fajin", "builtins"):
        return struct_type, (ty.members | ({"__struct_methods": ty.methods} if ty.methods else {}),)
    return _by_own_name(ty)


def _reduce_function(function: Any) -> _Reduced:
    if not hasattr(function, "__wrapped__"):
        return _by_public_name(function) or _by_own_name(function)
    if type(function).__name__ == "Kernel" and not hasattr(function, "grad"):
        return named, (function.__module__, f"{function.__qualname__}.grad")
    return _by_own_name(function)


def _reduce_method(method: Any) -> _Reduced:
    is_gradient = type(method.__func__).__name__ == "Kernel" and not hasattr(method, "grad")
    if is_gradient:
        return getattr, (getattr(method.__self__, method.__name__), "grad")
    return getattr, (method.__self__, method.__name__)


def _by_own_name(value: Any) -> _Reduced:
    home = _bridge.in_package(value.__module__)
    try:
        found = named(home, value.__qualname__)
    except (ImportError, AttributeError):
        found = None
    if found is not value and found != value:
        raise TypeError(f"cannot pickle `{value.__qualname__}`: it must be defined at the top level of a module")
    return named, (home, value.__qualname__)


def _by_public_name(value: Any) -> _Reduced | None:
    # `ti.cpu` must stay so on a machine of another kind.
    for module, names in [("", ["cpu", "Layout.AOS", "Layout.SOA"]), *((module, None) for module in _MODULES)]:
        for name in names or dir(importlib.import_module(f"fajin{module}")):
            found = named(f"fajin{module}", name)
            if type(found) is type(value) and (found is value or found == value) is True:
                return named, (f"fajin{module}", name)
    return None


def _reduce_struct(struct: Any) -> _Reduced:
    return struct._dtype, tuple(struct[name] for name in struct.keys)


_REDUCERS: dict[str, Callable[[Any], _Reduced | None]] = {
    "Vector": lambda vector: (ti.Vector, (vector.to_list(),)),
    "Matrix": lambda matrix: (ti.Matrix, (matrix.to_list(),)),
    "Struct": _reduce_struct,
    "Field": _reduce_part,
    "FieldsBuilder": _reduce_part,
    "SNode": lambda node: (named, ("fajin", "root")) if node is ti.root else _reduce_part(node),
    "Ndarray": _reduce_ndarray,
    "DataType": _reduce_type,
    "QuantType": lambda ty: (named("fajin.types.quant", ty._recipe[0]), ty._recipe[1:]),
    "Axis": lambda axis: (axis_numbered, (axis.value,)),
    "SparseMatrix": lambda matrix: (sparse_matrix, (*matrix.to_triplets(), matrix.shape, matrix.dtype)),
    "method": _reduce_method,
    **dict.fromkeys(["Kernel", "func", "real_func", "function"], _reduce_function),
    **dict.fromkeys(["Arch", "Layout", "CompileConfig", "builtin_function_or_method"], _by_public_name),
}


def axis_numbered(number: int) -> Any:
    return ti.axes(number)[0]


def _kinds(value: Any) -> list[str]:
    return [kind.__name__ for kind in type(value).__mro__ if "_type" in vars(kind)]


def _reduced(value: _classes.Object) -> _Reduced | None:
    reducer = next((_REDUCERS[kind] for kind in _kinds(value) if kind in _REDUCERS), None)
    return reducer and reducer(value)


class _Plain:
    """Pickles as the value of the engine's inside an instance of a program's subclass."""

    def __init__(self, reduced: _Reduced) -> None:
        self.reduced = reduced

    def __reduce__(self) -> _Reduced:
        return self.reduced


_Notes = list[tuple[list[str], Any]]


def _further_notes(value: _classes.Object) -> _Notes:
    """The attributes that only the engine has kept. An object such as `x.grad` is gone once its statement ends."""
    return [(path, note) for path, note in value._notes() if len(path) > 1 or path[0] not in vars(value)]


def _set_notes(value: Any, notes: _Notes) -> None:
    for (*owners, name), note in notes:
        setattr(functools.reduce(getattr, owners, value), name, note)


def set_state_and_notes(value: Any, both: tuple[Any, _Notes]) -> None:
    state, notes = both
    copy._reconstruct(value, None, lambda: value, (), state)  # type: ignore[attr-defined]
    _set_notes(value, notes)


def reduce(value: _classes.Object, protocol: int = 0) -> tuple[Any, ...]:
    make, arguments, state = _reduce_with_state(value)
    notes = _further_notes(value)
    return (make, arguments, (state, notes), None, None, set_state_and_notes) if notes else (make, arguments, state)


def _reduce_with_state(value: _classes.Object) -> tuple[Any, ...]:
    reduced = _reduced(value)
    if reduced is None:
        raise TypeError(f"cannot pickle a {type(value).__name__}")
    if "_type" not in vars(type(value)):
        reduced = as_subclass, (type(value), _Plain(reduced))
    state = value.__getstate__() if _CONSTANT.isdisjoint(_kinds(value)) else None
    if state is None or hasattr(type(value), "__setstate__"):
        return (*reduced, state)
    # All as slots, so that each is set, and the engine sees it too.
    own, slots = state if isinstance(state, tuple) else (state, {})
    return (*reduced, (None, (own or {}) | slots))


def shallow_copy(value: _classes.Object) -> Any:
    if not _CONSTANT.isdisjoint(_kinds(value)):
        return value
    if "_type" in vars(type(value)):
        return value._copy("copy")
    state = _reduce_with_state(value)[2]
    return copy._reconstruct(value, None, as_subclass, (type(value), value._copy("copy")), state)  # type: ignore[attr-defined]


def deep_copy(value: _classes.Object, memo: dict[int, Any]) -> Any:
    if not _CONSTANT.isdisjoint(_kinds(value)):
        return value
    if _REDUCERS.keys().isdisjoint(_kinds(value)):
        return value._copy("deepcopy")
    made = copy._reconstruct(value, memo, *_reduce_with_state(value))  # type: ignore[attr-defined]
    _set_notes(made, copy.deepcopy(_further_notes(value), memo))
    return made
