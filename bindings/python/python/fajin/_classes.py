"""Builds a class of Python's for each of the engine's types, from what its descriptor says."""

import importlib
from collections.abc import Callable
from typing import Any, Union

from fajin import _bridge, _native

_PROTOCOLS = {
    "__call__": _native.Callable,
    "__getitem__": _native.Indexed,
    "__len__": _native.Sized,
    "__iter__": _native.Iterable,
    "__next__": _native.Iterator,
    "__enter__": _native.Context,
}


def _later(module: str, name: str) -> Callable[..., Any]:
    """A method whose module is imported at its first call."""
    return lambda *args, **keywords: getattr(importlib.import_module(f"fajin.{module}"), name)(*args, **keywords)


def _engine_attribute(value: Any, name: str, default: str) -> Any:
    try:
        return value._attribute(name)
    except AttributeError:
        return default


class _PerInstance(str):
    """A class's own text under a name such as `__doc__`, for which an instance has the engine's answer."""

    name: str

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return str(self) if instance is None else _engine_attribute(instance, self.name, str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class Object(_native.Value):
    """A value of the engine's."""

    _type: _native.Value

    __new__ = staticmethod(_native.new)  # type: ignore[assignment]
    __init__ = _native.Value._initialise

    def __dir__(self) -> list[str]:
        return sorted({*object.__dir__(self), *self._names()})

    __reduce_ex__ = _later("_pickles", "reduce")
    __copy__ = _later("_pickles", "shallow_copy")
    __deepcopy__ = _later("_pickles", "deep_copy")


class _Signature:
    """`inspect` must find none in a class, whose own is that of its `__new__`."""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None or hasattr(instance, "__wrapped__") and not hasattr(instance, "__self__"):
            raise AttributeError("__signature__")
        return importlib.import_module("fajin._signatures").of(instance)


class _Function(Object):
    __signature__ = _Signature()


class _Type(_native.DataType, Object):
    def __or__(self, other: Any) -> Any:
        return Union[self, other]  # noqa: UP007

    def __ror__(self, other: Any) -> Any:
        return Union[other, self]  # noqa: UP007


class _Tensors(_native.Iterable, Object):
    def from_torch(self: Any, arr: Any) -> None:
        """Copies a tensor into it, or for structs a dict of tensors."""
        self.from_numpy(arr)

    def to_torch(self: Any, device: Any = None, **options: Any) -> Any:
        """A copy as a tensor, or for structs as a dict of tensors."""
        torch = importlib.import_module("torch")

        def convert(data: Any) -> Any:
            if isinstance(data, dict):
                return {name: convert(member) for name, member in data.items()}
            return torch.from_numpy(data).to(device)

        return convert(self.to_numpy(**options))

    _repr_mimebundle_ = _later("_notebook", "picture_or_table")


def _as_numpy(self: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    shared = self._shared()
    if shared is None and copy is False:
        raise ValueError("only an ndarray or a dense field can share its memory")
    numpy, cells = importlib.import_module("numpy"), self.to_numpy() if shared is None else shared
    # NumPy 1 does not take `copy=None`.
    return numpy.asarray(cells, dtype) if copy is None else numpy.array(cells, dtype, copy=copy)


class _Array(_native.Buffer, _Tensors):
    __array__ = _as_numpy

    def __dlpack__(self, **options: Any) -> Any:
        shared = self._shared()
        if shared is None:
            raise BufferError("only an ndarray or a dense field can share its memory; use `to_numpy` or `to_torch`")
        return shared.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        cpu = 1
        return cpu, 0


class _Matrix(Object):
    @property
    def __array__(self) -> Any:
        """In a kernel the entries are not numbers, and NumPy must take them one by one."""
        if _native.is_staging():
            raise AttributeError("__array__")
        return _as_numpy.__get__(self)


class _SparseMatrix(Object):
    def to_scipy(self: Any) -> Any:
        """A copy as a `scipy.sparse.csr_array`."""
        rows, columns, values = self.to_triplets()
        return importlib.import_module("scipy.sparse").csr_array((values, (rows, columns)), shape=self.shape)


# What the types of these names have only in Python.
_ADDED: dict[str, tuple[type, ...]] = {
    "Field": (_Tensors,),
    "ScalarField": (_Array,),
    "MatrixField": (_Array,),
    "Ndarray": (_Array,),
    "Matrix": (_Matrix,),
    "SparseMatrix": (_SparseMatrix,),
    "GUI": (_native.GUI,),
    "DataType": (_Type,),
    "NdarrayType": (_Type,),
    "unsupported": (_Type,),
    # A kernel's variable may hold a vector.
    "Expr": (_native.Indexed, _native.Sized, _native.Iterable),
    **dict.fromkeys(["Kernel", "func", "real_func", "function"], (_native.Method, _Function)),
    **dict.fromkeys(["method", "builtin_function_or_method"], (_Function,)),
}


def build(ty: Any, name: str, doc: str, bases: list[type], names: list[str]) -> type:
    """`bases` are the classes of the types that it derives from, and `names` those that its values have."""
    own = [*(_PROTOCOLS[name] for name in names if name in _PROTOCOLS), *_ADDED.get(name, ()), Object]
    candidates = list(dict.fromkeys([*bases, *own]))
    nearest = [base for base in candidates if not any(base in other.__mro__[1:] for other in candidates)]
    # What a class does not list is found only after an AttributeError has been made, which is slow.
    names = [*names, *"xyzw"] if name == "Vector" else names
    names = [name for name in names if not name.startswith("_")]
    if _native.GUI in own:
        names = [name for name in names if name not in vars(_native.GUI)]
    members: dict[str, Any] = {name: _native.Member(name, ty) for name in names}
    module = _engine_attribute(ty, "__module__", "")
    module = _bridge.in_package(module) if module.startswith("taichi") else "fajin"
    members |= {"_type": ty, "__doc__": _PerInstance(doc), "__module__": _PerInstance(module)}
    built: Any = type(name, tuple(nearest), members)
    built._built = built
    return built  # type: ignore[no-any-return]
