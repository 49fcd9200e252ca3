from collections.abc import Sequence
from typing import Any, TypeAlias

u1: TypeAlias = Any
i8: TypeAlias = Any
i16: TypeAlias = Any
i32: TypeAlias = Any
i64: TypeAlias = Any
u8: TypeAlias = Any
u16: TypeAlias = Any
u32: TypeAlias = Any
u64: TypeAlias = Any
f16: TypeAlias = Any
f32: TypeAlias = Any
f64: TypeAlias = Any
uint1: TypeAlias = Any
int8: TypeAlias = Any
int16: TypeAlias = Any
int32: TypeAlias = Any
int64: TypeAlias = Any
uint8: TypeAlias = Any
uint16: TypeAlias = Any
uint32: TypeAlias = Any
uint64: TypeAlias = Any
float16: TypeAlias = Any
float32: TypeAlias = Any
float64: TypeAlias = Any
NDArray: Any

def vector(n: int | None = None, dtype: Any = None) -> Any: ...
def matrix(n: int | None = None, m: int | None = None, dtype: Any = None) -> Any: ...
def struct(**members: Any) -> Any: ...
def ndarray(
    dtype: Any = None,
    ndim: int | None = None,
    *,
    needs_grad: bool | None = None,
    boundary: str = "unsafe",
    names: Sequence[str | None] | None = None,
    **older: Any,
) -> Any: ...
def template() -> Any: ...
def ref(dtype: Any, /) -> Any: ...
def is_integral(dtype: Any, /) -> bool: ...
def is_real(dtype: Any, /) -> bool: ...
def is_signed(dtype: Any, /) -> bool: ...
def is_tensor(dtype: Any, /) -> bool: ...
def __getattr__(name: str) -> Any: ...
