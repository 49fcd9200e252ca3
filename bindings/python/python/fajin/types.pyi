# Made by `tools/stubs --write`, from the descriptors of the engine's types and functions.
# ruff: noqa: E402, F401
import builtins
from collections.abc import Iterator as _Iterator
from typing import Any, TypeAlias, TypeVar

_T = TypeVar("_T")

NDArray: TypeAlias = Any
annotations: Any
def argpack(**members: Any) -> Any:
    'A type of several arguments that a kernel takes as one.'
compound_types: Any
f16: TypeAlias = Any
f32: TypeAlias = Any
f64: TypeAlias = Any
float16: TypeAlias = Any
float32: TypeAlias = Any
float64: TypeAlias = Any
i16: TypeAlias = Any
i32: TypeAlias = Any
i64: TypeAlias = Any
i8: TypeAlias = Any
int16: TypeAlias = Any
int32: TypeAlias = Any
int64: TypeAlias = Any
int8: TypeAlias = Any
def is_integral(dtype: Any, /) -> bool:
    'Whether it is an integer type.'
def is_real(dtype: Any, /) -> bool:
    'Whether it is a float type.'
def is_signed(dtype: Any, /) -> bool:
    'Whether it can be negative.'
def is_tensor(dtype: Any, /) -> bool:
    'Whether it is the type of a vector or a matrix.'
def matrix(n: Any = ..., m: Any = ..., dtype: Any = ...) -> Any:
    'The type of a matrix of `n` rows and `m` columns.'
ndarray: TypeAlias = Any
ndarray_type: Any
def ref(dtype: Any) -> Any:
    'Annotates a parameter of a `real_func` that takes a variable or a cell.'
rw_texture: Any
def sparse_matrix_builder() -> Any:
    'Annotates a parameter that takes a field or a Python value itself.'
def struct(**members: Any) -> Any:
    'The type of a struct, from the types of its members.'
template: TypeAlias = Any
def tensor(shape: Any = ..., dtype: Any = ..., ndim: Any = ...) -> Any:
    'The type of an element with any number of axes.'
texture: Any
texture_type: Any
u1: TypeAlias = Any
u16: TypeAlias = Any
u32: TypeAlias = Any
u64: TypeAlias = Any
u8: TypeAlias = Any
uint1: TypeAlias = Any
uint16: TypeAlias = Any
uint32: TypeAlias = Any
uint64: TypeAlias = Any
uint8: TypeAlias = Any
utils: Any
def vector(n: Any = ..., dtype: Any = ...) -> Any:
    "The type of a vector. What is left out may be anything, in an array's annotation."
def __getattr__(name: str) -> Any: ...
