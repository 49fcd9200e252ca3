"""Finds the names that lead to the engine's values, in the order in which `fajin run` finds them."""

import functools
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

from fajin import _native

_DEEPEST = 16
_COLLECTIONS = list, tuple, dict
_PLAIN = {int, float, complex, bool, str, bytes, type(None), types.FunctionType, type}


@functools.cache
def _is_the_programs(module: str) -> bool:
    path = getattr(sys.modules.get(module), "__file__", None)
    libraries = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
    return module == "__main__" or isinstance(path, str) and not path.startswith(libraries)


def _steps(owner: Any) -> list[tuple[str, Any]]:
    """It runs none of the program's code, and looks into no object of a library."""
    kind = type(owner)
    if issubclass(kind, (list, tuple)):
        items = list.__iter__(owner) if issubclass(kind, list) else tuple.__iter__(owner)
        return [(f"[{index}]", item) for index, item in enumerate(items) if type(item) not in _PLAIN]
    if issubclass(kind, dict):
        members = owner
    elif kind is types.ModuleType:
        members = vars(owner) if _is_the_programs(owner.__name__) else {}
    elif kind.__dictoffset__ and (kind is types.SimpleNamespace or _is_the_programs(kind.__module__)):
        members = object.__getattribute__(owner, "__dict__")
    else:
        return []
    named = [(name, item) for name, item in dict.items(members) if type(name) is str and type(item) not in _PLAIN]
    return [(f".{name}", item) for name, item in named if name and "." not in name and "[" not in name]


def _search(path: str, value: Any, depth: int, entered: set[int]) -> Iterator[tuple[str, Any]]:
    if issubclass(type(value), _native.Value):
        yield path[1:], value
    elif depth < _DEEPEST and id(value) not in entered and not issubclass(type(value), type):
        entered.add(id(value))
        for step, child in sorted(_steps(value), key=lambda step: not issubclass(type(step[1]), _COLLECTIONS)):
            if depth > 0 or not _is_history(step[1:]):
                yield from _search(path + step, child, depth + 1, entered)


def _is_history(name: str) -> bool:
    """A prompt keeps the values that it has shown under names such as `_` and `_7`."""
    return name in ("Out", "_oh") or not name.strip("_0123456789")


def of_values() -> list[tuple[str, Any]]:
    return list(_search("", vars(sys.modules["__main__"]), 0, set()))
