"""Translates between NumPy's record types and struct types."""

import functools
import importlib
import sys
from collections.abc import Iterator
from typing import Any

import fajin


def describe(array: Any) -> tuple[Any, Any, tuple[int, ...]] | None:
    """The array with a last axis for the bytes of a record, its struct type, and where the members lie."""
    if getattr(getattr(array, "dtype", None), "names", None) is None:
        return None
    as_bytes, struct, offsets = _describe_type(array.dtype)
    return sys.modules["numpy"].asarray(array).view(as_bytes), struct, offsets


@functools.lru_cache(maxsize=256)
def _describe_type(dtype: Any) -> tuple[Any, Any, tuple[int, ...]]:
    struct = _kernel_type(dtype, "")
    return sys.modules["numpy"].dtype(("u1", (dtype.itemsize,))), struct, tuple(_offsets(dtype, 0))


def _kernel_type(dtype: Any, name: str) -> Any:
    if dtype.names is not None:
        return fajin.types.struct(**{member: _kernel_type(dtype[member], member) for member in dtype.names})
    cell = dtype.base
    if cell.kind not in "biuf" or not cell.isnative or cell.itemsize > 8:
        raise fajin.TaichiRuntimeTypeError(
            f"cannot use records whose member `{name}` is of {dtype}: "
            "kernels take integers, floats and booleans in the machine's byte order, and small arrays of them"
        )
    scalar = fajin.u1 if cell.kind == "b" else getattr(fajin, cell.name)
    return fajin.types.tensor(dtype.shape, scalar)


def _offsets(dtype: Any, first: int) -> Iterator[int]:
    if dtype.names is None:
        yield first
    for name in dtype.names or ():
        yield from _offsets(dtype[name], first + dtype.fields[name][1])


def viewing(words: Any, struct: Any) -> Any:
    """The last axis of `words` covers one struct, which is laid out as in C."""
    return words.view(_record_type(struct))[..., 0]


def _record_type(kernel_type: Any) -> Any:
    dtype = importlib.import_module("numpy").dtype
    if hasattr(kernel_type, "members"):
        return dtype([(name, _record_type(member)) for name, member in kernel_type.members.items()], align=True)
    if fajin.types.is_tensor(kernel_type):
        return dtype((_record_type(kernel_type.dtype), kernel_type().get_shape()))
    name = kernel_type.to_string()
    return dtype("?" if name == "u1" else f"{name[0]}{int(name[1:]) // 8}")
