"""What the native module asks of Python. Neither NumPy nor PyTorch is imported before a program has used it."""

import builtins
import importlib
import sys
import types
from collections.abc import Callable
from typing import Any

import fajin
from fajin import _native


def is_main_thread() -> bool:
    threading = sys.modules.get("threading")
    return threading is None or threading.current_thread() is threading.main_thread()


def write(stream: str, text: str) -> None:
    if getattr(sys, stream) is not None:
        getattr(sys, stream).write(text)


def in_package(module: str) -> str:
    """The name that one of the engine's modules has here, such as `fajin.math` for `taichi.math`."""
    return "fajin" + module.removeprefix("taichi") if module.partition(".")[0] == "taichi" else module


def module(name: str) -> types.ModuleType:
    return importlib.import_module(in_package(name))


_THROUGH_BUILTINS: dict[str, Callable[..., Any]] = {
    "__bool__": bool,
    "__int__": int,
    "__float__": float,
    "__abs__": abs,
    "__neg__": lambda owner: -owner,
    "__pos__": lambda owner: +owner,
    "__invert__": lambda owner: ~owner,
    "__contains__": lambda owner, item: item in owner,
}


def special(owner: Any, name: str, operands: tuple[Any, ...]) -> Any:
    method = _THROUGH_BUILTINS.get(name) or getattr(type(owner), name, None)
    return NotImplemented if method is None else method(owner, *operands)


def _is_from(module: str, name: str, kind: type) -> bool:
    return module in sys.modules and issubclass(kind, getattr(sys.modules[module], name))


def kind_of(kind: type) -> str:
    """What the instances of a class are to the engine."""
    if _is_from("numpy", "ndarray", kind):
        return "array"
    for name, number in {"integer": "integer", "float16": "float", "float32": "float", "bool_": "bool"}.items():
        if _is_from("numpy", name, kind):
            return number
    if issubclass(kind, (type, types.GenericAlias)) or kind.__module__ == "typing" or _is_from("numpy", "dtype", kind):
        return "type"
    is_buffer = issubclass(kind, (memoryview, bytearray)) or _is_from("array", "array", kind)
    return "tensor" if is_buffer or hasattr(kind, "__dlpack__") else "object"


def engine_type(kind: Any) -> Any:
    """What one of our classes stands for. None for any other, a program's subclass too."""
    return vars(kind).get("_type") if isinstance(kind, type) and issubclass(kind, _native.Value) else None


def dtype_name(value: Any) -> str | None:
    numpy = sys.modules.get("numpy")
    if numpy and (isinstance(value, numpy.dtype) or any(value is known for known in numpy.sctypeDict.values())):
        return str(numpy.dtype(value))
    return None


def tuple_annotation(value: Any) -> tuple[Any, ...] | None:
    return value.__args__ if getattr(value, "__origin__", None) is tuple else None


def buffers(tensor: Any) -> tuple[Any, Any]:
    """The memory of an array that is not NumPy's, and that of its gradient, each with the tensor to tell of writes."""
    try:
        if _is_from("torch", "Tensor", type(tensor)):
            return _torch_buffers(tensor)
        cells = importlib.import_module("numpy").from_dlpack(tensor) if hasattr(tensor, "__dlpack__") else tensor
        return (cells, None), None
    except (BufferError, RuntimeError, TypeError) as error:
        raise fajin.TaichiRuntimeTypeError(f"cannot use the tensor: {error}") from None


def _torch_buffers(tensor: Any) -> tuple[Any, Any]:
    if tensor.device.type != "cpu":
        raise TypeError(f"it is on the device {tensor.device}, and fajin runs on the CPU; use `.cpu()`")
    if tensor.is_complex():
        raise TypeError(f"kernels have no {tensor.dtype}; use `torch.view_as_real`")
    own = _lend(tensor)
    if not tensor.requires_grad:
        return own, None
    import warnings

    with warnings.catch_warnings():
        # PyTorch warns that it will not itself fill the `grad` of a tensor that is not a leaf.
        warnings.simplefilter("ignore")
        if tensor.grad is None:
            tensor.grad = tensor.new_zeros(tensor.shape)
        elif 0 in tensor.grad.stride():
            # The gradient of a sum is one number that is repeated, and the kernel's gradient writes each cell.
            tensor.grad = tensor.grad.contiguous()
        return own, _lend(tensor.grad)


def _lend(tensor: Any) -> tuple[Any, Any]:
    """A detached tensor has the same version counter, and keeps no graph alive. One from inference mode has none."""
    detached = tensor.detach()
    return detached.numpy(), None if detached.is_inference() else detached


def _annotations(owner: Any, globals: dict[str, Any]) -> dict[str, Any]:
    """One that is a string may name the variables of the code that is defining its owner."""
    frame: Any = sys._getframe()
    while frame is not None and frame.f_globals is not globals:
        frame = frame.f_back
    names = frame.f_locals if frame else {}
    found = getattr(owner, "__annotations__", {}).items()
    try:
        return {name: eval(value, globals, names) if isinstance(value, str) else value for name, value in found}
    except (NameError, SyntaxError) as error:
        raise fajin.TaichiSyntaxError(f"an annotation of `{owner.__name__}` is not a type: {error}") from None


def describe_class(kind: type) -> tuple[list[str], tuple[Any, ...], dict[str, Any], dict[str, Any]]:
    """Its module and its path there, the struct types that it derives from, its annotations and its members."""
    members = {name: member for base in kind.__mro__[-2::-1] for name, member in vars(base).items()}
    members = {name: member for name, member in members.items() if not name.startswith("__") or callable(member)}
    named = (base for own in kind.__mro__ for base in vars(own).get("__orig_bases__", ()))
    structs = tuple(dict.fromkeys(base for base in named if isinstance(base, _native.Value)))
    annotated = [kind]
    if hasattr(kind, "__dataclass_fields__"):
        members["__dataclass_fields__"] = tuple(field.name for field in sys.modules["dataclasses"].fields(kind))
        annotated = [base for base in kind.__mro__[::-1] if "__dataclass_fields__" in vars(base)]
    annotations: dict[str, Any] = {}
    for base in annotated:
        annotations |= _annotations(base, vars(sys.modules.get(base.__module__, builtins)))
    return [kind.__module__, kind.__qualname__], structs, annotations, members


def describe_function(function: Any) -> tuple[Any, ...] | None:
    """Its path, its text with each line and column in place, its surroundings, its annotations and its defaults."""
    import inspect

    function = inspect.unwrap(function.__func__ if isinstance(function, (staticmethod, classmethod)) else function)
    if not isinstance(function, types.FunctionType):
        return None
    code = function.__code__
    if code.co_name == "<lambda>":
        raise fajin.TaichiSyntaxError("a kernel or a func must be defined with `def`")
    lines, first = importlib.import_module("fajin._sources").lines_of(code)
    opening = ["if 1:\n"] if lines[0][0].isspace() else []
    text = "\n" * (first - 1 - len(opening)) + "".join(opening + lines)

    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    scopes = function.__globals__, vars(builtins)

    def look_up(name: str) -> tuple[Any, ...]:
        try:
            return (cells[name].cell_contents,) if name in cells else tuple(s[name] for s in scopes if name in s)
        except ValueError:
            return ()

    positional = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(positional, reversed(function.__defaults__ or ()), strict=False)) | (
        function.__kwdefaults__ or {}
    )
    return code.co_filename, text, look_up, _annotations(function, function.__globals__), defaults
