# Made by `tools/stubs --write`, from the descriptors of the engine's types and functions.
# ruff: noqa: E402, F401
import builtins
from collections.abc import Iterator as _Iterator
from typing import Any, TypeAlias, TypeVar

_T = TypeVar("_T")

from fajin import ad as ad
from fajin import algorithms as algorithms
from fajin import linalg as linalg
from fajin import math as math
from fajin import profiler as profiler
from fajin import tools as tools
from fajin import types as types
from fajin import ui as ui
class BitpackedFields:
    'Quantised fields that share one word in each cell of a node.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def place(self, *fields: Any, shared_exponent: Any = ...) -> None:
        'Adds quantised fields to the word.'
CRITICAL: builtins.str
DEBUG: builtins.str
DeviceCapability: Any
ERROR: builtins.str
class Field:
    'Elements at indices, in a dense or a sparse layout.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dual: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    def get_member_field(self, key: Any) -> Field:
        'One member of every struct, as a field that shares its memory.'
    def get_scalar_field(self, *indices: Any) -> ScalarField:
        'One entry of every element, as a field that shares its memory.'
    grad: Any
    names: Any
    parent: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    snode: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
class FieldsBuilder:
    'The root of a layout that can be finalized and destroyed.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def bitmasked(self, axes: Any, dimensions: Any) -> SNode:
        'Adds a node with a flag for each cell.'
    def deactivate_all(self) -> None:
        'Deactivates every cell under it.'
    def dense(self, axes: Any, dimensions: Any) -> SNode:
        'Adds a node whose cells are all there.'
    def dynamic(self, axis: Any, dimension: Any, chunk_size: Any = ...) -> SNode:
        'Adds a list of at most `dimension` cells.'
    def finalize(self, raise_warning: Any = ...) -> Any:
        "Gives the tree its memory. The result's `destroy()` frees that."
    finalized: Any
    def lazy_dual(self) -> None:
        'Places each missing `dual` under it beside its field.'
    def lazy_grad(self) -> None:
        'Places each missing `grad` under it beside its field.'
    def parent(self, n: Any = ...) -> SNode:
        'The node `n` levels above.'
    def place(self, *fields: Any, offset: Any = ...) -> SNode:
        'Puts an element of each field in each of its cells.'
    def pointer(self, axes: Any, dimensions: Any) -> SNode:
        'Adds a node whose cells take memory once they are active.'
    def quant_array(self, axes: Any, dimensions: Any, max_num_bits: Any) -> SNode:
        'Adds a node whose cells share one word.'
    shape: Any
Format: Any
INFO: builtins.str
Layout: Any
class Matrix:
    'A small matrix of scalars: `ti.Matrix([[1, 0], [0, 1]])`.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __len__(self) -> builtins.int: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def __add__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...
    def __rsub__(self, other: Any, /) -> Any: ...
    def __mul__(self, other: Any, /) -> Any: ...
    def __rmul__(self, other: Any, /) -> Any: ...
    def __matmul__(self, other: Any, /) -> Any: ...
    def __rmatmul__(self, other: Any, /) -> Any: ...
    def __truediv__(self, other: Any, /) -> Any: ...
    def __rtruediv__(self, other: Any, /) -> Any: ...
    def __floordiv__(self, other: Any, /) -> Any: ...
    def __rfloordiv__(self, other: Any, /) -> Any: ...
    def __mod__(self, other: Any, /) -> Any: ...
    def __rmod__(self, other: Any, /) -> Any: ...
    def __pow__(self, other: Any, /) -> Any: ...
    def __rpow__(self, other: Any, /) -> Any: ...
    def __lshift__(self, other: Any, /) -> Any: ...
    def __rlshift__(self, other: Any, /) -> Any: ...
    def __rshift__(self, other: Any, /) -> Any: ...
    def __rrshift__(self, other: Any, /) -> Any: ...
    def __and__(self, other: Any, /) -> Any: ...
    def __rand__(self, other: Any, /) -> Any: ...
    def __or__(self, other: Any, /) -> Any: ...
    def __ror__(self, other: Any, /) -> Any: ...
    def __xor__(self, other: Any, /) -> Any: ...
    def __rxor__(self, other: Any, /) -> Any: ...
    def __lt__(self, other: Any, /) -> Any: ...
    def __le__(self, other: Any, /) -> Any: ...
    def __gt__(self, other: Any, /) -> Any: ...
    def __ge__(self, other: Any, /) -> Any: ...
    def __neg__(self) -> Any: ...
    def __pos__(self) -> Any: ...
    def __abs__(self) -> Any: ...
    def __invert__(self) -> Any: ...
    def all(self) -> Any:
        'Whether no entry is zero.'
    def any(self) -> Any:
        'Whether an entry is not zero.'
    def cast(self, dtype: Any) -> Any:
        'Converts each entry.'
    @staticmethod
    def cols(columns: Any, /) -> Any:  # type: ignore[override, unused-ignore]
        'The matrix with these columns.'
    def cross(self, other: Any) -> Any:
        'The cross product of two vectors of 2 or 3 entries.'
    def determinant(self) -> Any:
        'The determinant of a square matrix.'
    @staticmethod
    def diag(dim: Any, val: Any) -> Any:  # type: ignore[override, unused-ignore]
        '`val` times the identity matrix.'
    def dot(self, other: Any) -> Any:
        'The inner product of two vectors.'
    @staticmethod
    def field(n: Any, m: Any, dtype: Any, shape: Any = ..., order: Any = ..., name: Any = ..., offset: Any = ..., needs_grad: Any = ..., needs_dual: Any = ..., layout: Any = ..., names: Any = ...) -> MatrixField:  # type: ignore[override, unused-ignore]
        'Makes a field of matrices.'
    def fill(self, val: Any) -> None:
        'Sets every entry.'
    def get_shape(self) -> tuple[int, ...]:
        'Its extents.'
    @staticmethod
    def identity(dt: Any, n: Any) -> Any:  # type: ignore[override, unused-ignore]
        'The identity matrix.'
    def inverse(self) -> Any:
        'The inverse of a square matrix.'
    m: Any
    def max(self) -> Any:
        'The greatest entry.'
    def min(self) -> Any:
        'The least entry.'
    n: Any
    @staticmethod
    def ndarray(n: Any, m: Any, dtype: Any, shape: Any, needs_grad: Any = ..., names: Any = ..., needs_dual: Any = ...) -> MatrixNdarray:  # type: ignore[override, unused-ignore]
        'Makes an ndarray of matrices.'
    ndim: Any
    def norm(self, eps: Any = ...) -> Any:
        'The square root of `norm_sqr() + eps`.'
    def norm_inv(self, eps: Any = ...) -> Any:
        '`1 / norm(eps)`.'
    def norm_sqr(self) -> Any:
        'The sum of the squares of the entries.'
    def normalized(self, eps: Any = ...) -> Any:
        'It divided by `norm() + eps`.'
    @staticmethod
    def one(dt: Any, n: Any, m: Any = ...) -> Any:  # type: ignore[override, unused-ignore]
        'A vector or a matrix of ones.'
    def outer_product(self, other: Any) -> Any:
        "The matrix of the products of two vectors' entries."
    @staticmethod
    def rows(rows: Any, /) -> Any:  # type: ignore[override, unused-ignore]
        'The matrix with these rows.'
    def sum(self) -> Any:
        'The sum of the entries.'
    def to_list(self) -> list[Any]:
        "Its entries, or a list of each row's."
    def to_numpy(self) -> Any:
        "A copy as NumPy's array."
    def trace(self) -> Any:
        'The sum of the diagonal.'
    def transpose(self) -> Any:
        'Its rows as columns.'
    @staticmethod
    def unit(n: Any, i: Any, dt: Any = ...) -> Any:  # type: ignore[override, unused-ignore]
        'The vector whose entry `i` is 1, and whose others are 0.'
    @staticmethod
    def zero(dt: Any, n: Any, m: Any = ...) -> Any:  # type: ignore[override, unused-ignore]
        'A vector or a matrix of zeros.'
class MatrixField(Field):
    'A field of vectors or matrices, which `ti.Vector.field` and `ti.Matrix.field` make.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    def get_member_field(self, key: Any) -> Field:
        'One member of every struct, as a field that shares its memory.'
    def get_scalar_field(self, *indices: Any) -> ScalarField:
        'One entry of every element, as a field that shares its memory.'
    grad: Any
    m: Any
    n: Any
    names: Any
    ndim: Any
    parent: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    snode: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
class MatrixNdarray(Ndarray):
    'An ndarray of matrices.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    element_shape: Any
    element_type: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    grad: Any
    names: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
Mesh: Any
MeshInstance: Any
class Ndarray:
    'A dense array that a kernel takes as an argument.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    element_shape: Any
    element_type: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    grad: Any
    names: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
class SNode:
    'A level of a layout: dense, pointer, bitmasked or dynamic.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def bitmasked(self, axes: Any, dimensions: Any) -> SNode:
        'Adds a node with a flag for each cell.'
    def deactivate_all(self) -> None:
        'Deactivates every cell under it.'
    def dense(self, axes: Any, dimensions: Any) -> SNode:
        'Adds a node whose cells are all there.'
    def dynamic(self, axis: Any, dimension: Any, chunk_size: Any = ...) -> SNode:
        'Adds a list of at most `dimension` cells.'
    def lazy_dual(self) -> None:
        'Places each missing `dual` under it beside its field.'
    def lazy_grad(self) -> None:
        'Places each missing `grad` under it beside its field.'
    def parent(self, n: Any = ...) -> SNode:
        'The node `n` levels above.'
    def place(self, *fields: Any, offset: Any = ...) -> SNode:
        'Puts an element of each field in each of its cells.'
    def pointer(self, axes: Any, dimensions: Any) -> SNode:
        'Adds a node whose cells take memory once they are active.'
    def quant_array(self, axes: Any, dimensions: Any, max_num_bits: Any) -> SNode:
        'Adds a node whose cells share one word.'
    shape: Any
class ScalarField(Field):
    'A field of scalars, which `ti.field` makes.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    def get_member_field(self, key: Any) -> Field:
        'One member of every struct, as a field that shares its memory.'
    def get_scalar_field(self, *indices: Any) -> ScalarField:
        'One entry of every element, as a field that shares its memory.'
    grad: Any
    names: Any
    parent: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    snode: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
class ScalarNdarray(Ndarray):
    'An ndarray of scalars.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    element_shape: Any
    element_type: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    grad: Any
    names: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
class Snapshot:
    'The fields, ndarrays and random state that `ti.snapshot` has saved.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def save(self, path: Any) -> Any:
        'Writes it as an .npz file, which it replaces in one step.'
class Struct:
    'Named members, each a scalar, a matrix or a struct: `ti.Struct(a=1, b=v)`.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __len__(self) -> builtins.int: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    entries: Any
    @staticmethod
    def field(members: Any, methods: Any = ..., **options: Any) -> StructField:  # type: ignore[override, unused-ignore]
        'Makes a field of structs, with the options of `ti.field`.'
    items: Any
    keys: Any
    methods: Any
    def to_dict(self) -> dict[str, Any]:
        'Its members, with those of inner structs as dicts.'
class StructField(Field):
    'A field of structs. Each member is a field too.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dual: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    def get_member_field(self, key: Any) -> Field:
        'One member of every struct, as a field that shares its memory.'
    def get_scalar_field(self, *indices: Any) -> ScalarField:
        'One entry of every element, as a field that shares its memory.'
    grad: Any
    keys: Any
    names: Any
    parent: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    snode: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
class StructNdarray(Ndarray):
    'An ndarray of structs. Each member is an ndarray too.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    element_shape: Any
    element_type: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    grad: Any
    keys: Any
    names: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
TRACE: builtins.str
class TaichiAssertionError(TaichiRuntimeError, AssertionError):
    pass
class TaichiCompilationError(Exception):
    pass
class TaichiGradientError(TaichiCompilationError, RuntimeError):
    pass
class TaichiIndexError(TaichiCompilationError, IndexError):
    pass
class TaichiNameError(TaichiCompilationError, NameError):
    pass
class TaichiRuntimeError(RuntimeError):
    pass
class TaichiRuntimeTypeError(TaichiRuntimeError, TypeError):
    pass
class TaichiSyntaxError(TaichiCompilationError, SyntaxError):
    pass
class TaichiTypeError(TaichiCompilationError, TypeError):
    pass
Texture: Any
class Vector(Matrix):
    'A short vector of scalars: `ti.Vector([x, y])`. It has swizzles such as `v.xy`.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __len__(self) -> builtins.int: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    def __add__(self, other: Any, /) -> Any: ...
    def __radd__(self, other: Any, /) -> Any: ...
    def __sub__(self, other: Any, /) -> Any: ...
    def __rsub__(self, other: Any, /) -> Any: ...
    def __mul__(self, other: Any, /) -> Any: ...
    def __rmul__(self, other: Any, /) -> Any: ...
    def __matmul__(self, other: Any, /) -> Any: ...
    def __rmatmul__(self, other: Any, /) -> Any: ...
    def __truediv__(self, other: Any, /) -> Any: ...
    def __rtruediv__(self, other: Any, /) -> Any: ...
    def __floordiv__(self, other: Any, /) -> Any: ...
    def __rfloordiv__(self, other: Any, /) -> Any: ...
    def __mod__(self, other: Any, /) -> Any: ...
    def __rmod__(self, other: Any, /) -> Any: ...
    def __pow__(self, other: Any, /) -> Any: ...
    def __rpow__(self, other: Any, /) -> Any: ...
    def __lshift__(self, other: Any, /) -> Any: ...
    def __rlshift__(self, other: Any, /) -> Any: ...
    def __rshift__(self, other: Any, /) -> Any: ...
    def __rrshift__(self, other: Any, /) -> Any: ...
    def __and__(self, other: Any, /) -> Any: ...
    def __rand__(self, other: Any, /) -> Any: ...
    def __or__(self, other: Any, /) -> Any: ...
    def __ror__(self, other: Any, /) -> Any: ...
    def __xor__(self, other: Any, /) -> Any: ...
    def __rxor__(self, other: Any, /) -> Any: ...
    def __lt__(self, other: Any, /) -> Any: ...
    def __le__(self, other: Any, /) -> Any: ...
    def __gt__(self, other: Any, /) -> Any: ...
    def __ge__(self, other: Any, /) -> Any: ...
    def __neg__(self) -> Any: ...
    def __pos__(self) -> Any: ...
    def __abs__(self) -> Any: ...
    def __invert__(self) -> Any: ...
    def all(self) -> Any:
        'Whether no entry is zero.'
    def any(self) -> Any:
        'Whether an entry is not zero.'
    def cast(self, dtype: Any) -> Any:
        'Converts each entry.'
    @staticmethod
    def cols(columns: Any, /) -> Any:  # type: ignore[override, unused-ignore]
        'The matrix with these columns.'
    def cross(self, other: Any) -> Any:
        'The cross product of two vectors of 2 or 3 entries.'
    def determinant(self) -> Any:
        'The determinant of a square matrix.'
    @staticmethod
    def diag(dim: Any, val: Any) -> Any:  # type: ignore[override, unused-ignore]
        '`val` times the identity matrix.'
    def dot(self, other: Any) -> Any:
        'The inner product of two vectors.'
    @staticmethod
    def field(n: Any, dtype: Any, shape: Any = ..., order: Any = ..., name: Any = ..., offset: Any = ..., needs_grad: Any = ..., needs_dual: Any = ..., layout: Any = ..., names: Any = ...) -> MatrixField:  # type: ignore[override, unused-ignore]
        'Makes a field of vectors.'
    def fill(self, val: Any) -> None:
        'Sets every entry.'
    def get_shape(self) -> tuple[int, ...]:
        'Its extents.'
    @staticmethod
    def identity(dt: Any, n: Any) -> Any:  # type: ignore[override, unused-ignore]
        'The identity matrix.'
    def inverse(self) -> Any:
        'The inverse of a square matrix.'
    m: Any
    def max(self) -> Any:
        'The greatest entry.'
    def min(self) -> Any:
        'The least entry.'
    n: Any
    @staticmethod
    def ndarray(n: Any, dtype: Any, shape: Any, needs_grad: Any = ..., names: Any = ..., needs_dual: Any = ...) -> VectorNdarray:  # type: ignore[override, unused-ignore]
        'Makes an ndarray of vectors.'
    ndim: Any
    def norm(self, eps: Any = ...) -> Any:
        'The square root of `norm_sqr() + eps`.'
    def norm_inv(self, eps: Any = ...) -> Any:
        '`1 / norm(eps)`.'
    def norm_sqr(self) -> Any:
        'The sum of the squares of the entries.'
    def normalized(self, eps: Any = ...) -> Any:
        'It divided by `norm() + eps`.'
    @staticmethod
    def one(dt: Any, n: Any, m: Any = ...) -> Any:  # type: ignore[override, unused-ignore]
        'A vector or a matrix of ones.'
    def outer_product(self, other: Any) -> Any:
        "The matrix of the products of two vectors' entries."
    @staticmethod
    def rows(rows: Any, /) -> Any:  # type: ignore[override, unused-ignore]
        'The matrix with these rows.'
    def sum(self) -> Any:
        'The sum of the entries.'
    def to_list(self) -> list[Any]:
        "Its entries, or a list of each row's."
    def to_numpy(self) -> Any:
        "A copy as NumPy's array."
    def trace(self) -> Any:
        'The sum of the diagonal.'
    def transpose(self) -> Any:
        'Its rows as columns.'
    @staticmethod
    def unit(n: Any, i: Any, dt: Any = ...) -> Any:  # type: ignore[override, unused-ignore]
        'The vector whose entry `i` is 1, and whose others are 0.'
    w: Any
    x: Any
    y: Any
    z: Any
    @staticmethod
    def zero(dt: Any, n: Any, m: Any = ...) -> Any:  # type: ignore[override, unused-ignore]
        'A vector or a matrix of zeros.'
class VectorNdarray(Ndarray):
    'An ndarray of vectors.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getitem__(self, index: Any, /) -> Any: ...
    def __setitem__(self, index: Any, value: Any, /) -> None: ...
    def __iter__(self) -> _Iterator[Any]: ...
    def __array__(self, dtype: Any = ..., copy: Any = ...) -> Any: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    T: Any
    def align_to(self, *names: Any) -> Any:
        'A view with its axes in this order.'
    def copy_from(self, other: Any) -> None:
        'Copies a field or an array of the same shape into it.'
    dtype: Any
    dual: Any
    element_shape: Any
    element_type: Any
    def fill(self, val: Any) -> None:
        'Sets every element.'
    def from_numpy(self, arr: Any) -> None:
        "Copies NumPy's array into it, or for structs a dict of those."
    def from_torch(self, arr: Any) -> Any:
        'Copies a tensor into it, or for structs a dict of tensors.'
    grad: Any
    names: Any
    def rename(self, *names: Any, **changes: Any) -> Any:
        'The same memory, with other names for its axes.'
    shape: Any
    def to_numpy(self, dtype: Any = ..., **options: Any) -> Any:
        "A copy as NumPy's array, or for structs as a dict of those."
    def to_torch(self, device: Any = ..., **options: Any) -> Any:
        'A copy as a tensor, or for structs as a dict of tensors.'
WARN: builtins.str
def abs(x: Any, /) -> Any:
    'The magnitude of each entry.'
def acos(x: Any, /) -> Any:
    'The angle whose cosine is `x`.'
def activate(node: Any, index: Any) -> Any:
    'Activates a cell of a sparse node.'
amdgpu: Any
aot: Any
def append(node: Any, index: Any, value: Any) -> Any:
    "Adds to a list of a dynamic node, and gives the item's position."
arm64: Any
def asin(x: Any, /) -> Any:
    'The angle whose sine is `x`.'
def assume_in_range(val: Any, base: Any, low: Any, high: Any) -> Any: ...
def atan2(y: Any, x: Any, /) -> Any:
    'The angle of the point `(x, y)`.'
def atomic_add(x: Any, y: Any) -> Any:
    'Adds `y` to the variable or cell `x`, and gives its old value.'
def atomic_and(x: Any, y: Any) -> Any:
    '`x &= y`, giving the old value.'
def atomic_cas(x: Any, expected: Any, desired: Any) -> Any:
    'Sets `x` to `desired` if it equals `expected`, and gives its old value.'
def atomic_exchange(x: Any, y: Any) -> Any:
    'Sets the variable or cell `x` to `y`, and gives its old value.'
def atomic_max(x: Any, y: Any) -> Any:
    'Raises the variable or cell `x` to `y`, and gives its old value.'
def atomic_min(x: Any, y: Any) -> Any:
    'Lowers the variable or cell `x` to `y`, and gives its old value.'
def atomic_mul(x: Any, y: Any) -> Any:
    'Multiplies the variable or cell `x` by `y`, and gives its old value.'
def atomic_or(x: Any, y: Any) -> Any:
    '`x |= y`, giving the old value.'
def atomic_sub(x: Any, y: Any) -> Any:
    'Subtracts `y` from the variable or cell `x`, and gives its old value.'
def atomic_xor(x: Any, y: Any) -> Any:
    '`x ^= y`, giving the old value.'
def axes(*numbers: Any) -> Any:
    'The axes with these numbers, as `ti.ij` is `ti.axes(0, 1)`.'
def bit_cast(obj: Any, dtype: Any) -> Any:
    'Reads the bits as another type of the same width.'
def bit_shr(a: Any, b: Any, /) -> Any:
    'Shifts right, and fills with zeros.'
def block_local(*fields: Any) -> Any:
    "A hint about a GPU's caches."
def cache_read_only(*fields: Any) -> Any:
    "A hint about a GPU's caches."
def cast(obj: Any, dtype: Any) -> Any:
    'Converts a scalar, or each entry of a matrix.'
def ceil(x: Any, dtype: Any = ...) -> Any:
    'Rounds up, and converts to any `dtype`.'
def checksum(*chosen: Any) -> Any:
    'Gives 64 bits that depend on the active cells of all fields and ndarrays, or of the trees of those chosen.'
def cos(x: Any, /) -> Any:
    'The cosine of an angle in radians.'
cpu: Any
cuda: Any
def data_oriented(cls: _T, /) -> _T:
    'Gives the class back: every class may have kernels.'
def dataclass(cls: Any) -> Any:
    'Makes a struct type of a class with annotated members.'
def deactivate(node: Any, index: Any) -> Any:
    'Deactivates a cell of a sparse node, or empties a list.'
def deactivate_all_snodes() -> Any:
    'Deactivates every cell of every sparse node.'
dx11: Any
dx12: Any
def eig(A: Any, dt: Any = ...) -> Any:
    'The complex eigenvalues and eigenvectors of a 2 x 2 matrix.'
def exp(x: Any, /) -> Any:
    'e to the power `x`.'
class extension:
    "Taichi's names for the features that a back end may have."
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    adstack: Any
    assertion: Any
    bls: Any
    data64: Any
    extfunc: Any
    mesh: Any
    quant: Any
    quant_basic: Any
    sparse: Any
f16: TypeAlias = Any
f32: TypeAlias = Any
f64: TypeAlias = Any
def field(dtype: Any, shape: Any = ..., order: Any = ..., name: Any = ..., offset: Any = ..., needs_grad: Any = ..., needs_dual: Any = ..., layout: Any = ..., names: Any = ...) -> Field:
    'Makes a field. With no shape, it must be placed in a layout.'
float16: TypeAlias = Any
float32: TypeAlias = Any
float64: TypeAlias = Any
def floor(x: Any, dtype: Any = ...) -> Any:
    'Rounds down, and converts to any `dtype`.'
def frexp(x: Any) -> Any:
    'The fraction and the exponent of a float.'
def func(function: _T, /) -> _T:
    'Makes a function that is inlined into kernels.'
def get_addr(field: Any, indices: Any, /) -> Any:
    'In a kernel, the address of a cell.'
gles: Any
global_thread_idx: Any
gpu: Any
graph: Any
def grouped(domain: Any) -> Any:
    'Loops over a field, an array or an ndrange, with the indices as one vector.'
def hex_to_rgb(color: Any) -> Any: ...
i: Any
i16: TypeAlias = Any
i32: TypeAlias = Any
i64: TypeAlias = Any
i8: TypeAlias = Any
ij: Any
ijk: Any
ijkl: Any
ijl: Any
ik: Any
ikl: Any
il: Any
def init(arch: Any = ..., default_fp: Any = ..., default_ip: Any = ..., debug: Any = ..., **options: Any) -> None:
    'Starts afresh with these options, and destroys all fields.'
int16: TypeAlias = Any
int32: TypeAlias = Any
int64: TypeAlias = Any
int8: TypeAlias = Any
def is_active(node: Any, index: Any) -> Any:
    'Whether a cell of a sparse node is active.'
def is_logging_effective(level: Any) -> Any: ...
j: Any
jk: Any
jkl: Any
jl: Any
k: Any
def kernel(function: Any, /) -> Kernel:
    'Compiles a function. Its top-level loops run in parallel.'
kl: Any
l: Any
lang: Any
def length(node: Any, index: Any) -> Any:
    'The length of a list of a dynamic node.'
def log(x: Any, /) -> Any:
    'The natural logarithm.'
def loop_config(serialize: Any = ..., **hints: Any) -> None:
    'With `serialize`, the next loop runs in order.'
def max(*values: Any) -> Any:
    'The greatest, entry by entry.'
def memory_usage() -> list[dict[str, Any]]:
    'The fields and the bytes of each tree that is alive.'
mesh_local: Any
mesh_patch_idx: Any
metal: Any
def min(*values: Any) -> Any:
    'The least, entry by entry.'
def ndarray(dtype: Any, shape: Any, needs_grad: Any = ..., names: Any = ..., needs_dual: Any = ...) -> Ndarray:
    'Makes an array of zeros that kernels take as an argument.'
def ndrange(*bounds: Any) -> Any:
    'Loops over several axes. Each bound is a stop, or a start and a stop.'
def no_activate(*nodes: Any) -> Any:
    'A promise that the cells which a kernel writes are already active.'
def one(like: Any, /) -> Any:
    'Ones of the same type and shape.'
opengl: Any
def polar_decompose(A: Any, dt: Any = ...) -> Any:
    'A rotation and a symmetric matrix whose product is `A`.'
def pow(base: Any, exponent: Any, /) -> Any:
    '`base ** exponent`.'
def pyfunc(function: _T, /) -> _T:
    'Makes a func that can be called at module scope too.'
def randn(dt: Any = ...) -> Any:
    'In a kernel, a number from the standard normal distribution.'
def random(dtype: Any = ...) -> Any:
    'In a kernel, a float from 0 to 1, or an integer of random bits.'
def raw_div(a: Any, b: Any, /) -> Any:
    'Divides as C does, toward zero.'
def raw_mod(a: Any, b: Any, /) -> Any:
    'The remainder of `raw_div`.'
def real_func(function: _T, /) -> _T:
    'Makes a function that kernels call, and that may be recursive.'
def ref(dtype: Any) -> Any:
    'Annotates a parameter of a `real_func` that takes a variable or a cell.'
def rescale_index(a: Any, b: Any, index: Any) -> Any:
    'The index in the field or node `b` that covers this one of `a`.'
def reset() -> Any:
    'Destroys all fields, and forgets the options of `ti.init`.'
def restore(source: Any, strict: Any = ...) -> Any:
    'Puts back a snapshot, or the file of one. Unless `strict`, it drops what does not fit, and lists that.'
def rgb_to_hex(c: Any) -> Any:
    'Each of the three channels is a number, or an array of them.'
root: SNode
def round(x: Any, dtype: Any = ...) -> Any:
    'Rounds to the nearest whole number, and converts to any `dtype`.'
def rsqrt(x: Any, /) -> Any:
    '`1 / sqrt(x)`.'
def seed_random(seed: Any) -> Any:
    'Starts the numbers of `ti.random` again in every kernel, as `ti.init(random_seed=seed)` does.'
def select(test: Any, yes: Any, no: Any) -> Any:
    'Chooses for each entry between two values, both of which are computed.'
def set_logging_level(level: Any) -> Any: ...
simt: Any
def sin(x: Any, /) -> Any:
    'The sine of an angle in radians.'
def snapshot(*chosen: Any, into: Any = ...) -> Any:
    'Saves all fields and ndarrays, or the trees of those chosen, and the random state.'
def solve(A: Any, b: Any, dt: Any = ...) -> Any:
    'The `x` with `A @ x = b`.'
def sparse_matrix_builder() -> Any:
    'Annotates a parameter that takes a field or a Python value itself.'
def sqrt(x: Any, /) -> Any:
    'The square root.'
def static(x: Any, *others: Any) -> Any:
    "Evaluates a condition, a loop's items or a name when the kernel is compiled."
def static_assert(cond: Any, msg: Any = ...) -> Any:
    'Checks a condition when the kernel is compiled.'
def static_print(*values: Any) -> Any:
    'Prints when the kernel is compiled.'
def stop_grad(field: Any) -> Any:
    'Keeps gradients from flowing into a field in this kernel.'
def svd(A: Any, dt: Any = ...) -> Any:
    '`U, S, V` with `A = U @ S @ V.transpose()`.'
def sym_eig(A: Any, dt: Any = ...) -> Any:
    'The eigenvalues and eigenvectors of a symmetric matrix.'
def sync() -> Any:
    'Does nothing: a launch has ended by the time it returns.'
def tan(x: Any, /) -> Any:
    'The tangent of an angle in radians.'
def tanh(x: Any, /) -> Any:
    'The hyperbolic tangent.'
template: TypeAlias = Any
def tensor(data: Any, dtype: Any = ..., names: Any = ...) -> Ndarray:
    'Copies data into a new ndarray.'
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
vulkan: Any
x64: Any
x86_64: Any
def zero(like: Any, /) -> Any:
    'Zeros of the same type and shape.'
class GUI:
    'GUI'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __enter__(self: _T) -> _T: ...
    def __exit__(self, *details: Any) -> None: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    ALT: Any
    BACKSPACE: Any
    CAPSLOCK: Any
    CTRL: Any
    DOWN: Any
    ESCAPE: Any
    EXIT: Any
    Event: Any
    LEFT: Any
    LMB: Any
    MMB: Any
    MOTION: Any
    MOVE: Any
    PRESS: Any
    RELEASE: Any
    RETURN: Any
    RIGHT: Any
    RMB: Any
    SHIFT: Any
    SPACE: Any
    TAB: Any
    UP: Any
    WHEEL: Any
    def arrow(self, orig: Any, direction: Any, radius: Any = ..., color: Any = ..., tip_scale: Any = ..., angle: Any = ...) -> Any: ...
    def arrow_field(self, direction: Any, radius: Any = ..., color: Any = ..., bound: Any = ..., **tip: Any) -> Any: ...
    def arrows(self, orig: Any, direction: Any, radius: Any = ..., color: Any = ..., tip_scale: Any = ..., angle: Any = ...) -> Any: ...
    def button(self, text: Any, event_name: Any = ...) -> Any: ...
    def circle(self, pos: Any, color: Any = ..., radius: Any = ...) -> Any: ...
    def circles(self, pos: Any, radius: Any = ..., color: Any = ..., palette: Any = ..., palette_indices: Any = ...) -> Any: ...
    def clear(self, color: Any = ...) -> Any: ...
    def close(self) -> Any: ...
    def contour(self, scalar_field: Any, normalize: Any = ...) -> Any: ...
    fps_limit: Any
    def get_cursor_pos(self) -> Any: ...
    def get_event(self, *e_filter: Any) -> Any: ...
    def get_events(self, *e_filter: Any) -> Any:
        'A filter is a type, a key, or a pair of those. An event that matches none is dropped.'
    def get_image(self) -> Any: ...
    def get_key_event(self) -> Any:
        'Keeps showing the canvas until there is one.'
    def has_key_event(self) -> Any: ...
    def is_pressed(self, *keys: Any) -> Any: ...
    def label(self, text: Any) -> Any: ...
    def line(self, begin: Any, end: Any, radius: Any = ..., color: Any = ...) -> Any: ...
    def lines(self, begin: Any, end: Any, radius: Any = ..., color: Any = ...) -> Any: ...
    def point_field(self, radius: Any, color: Any = ..., bound: Any = ...) -> Any: ...
    def rect(self, topleft: Any, bottomright: Any, radius: Any = ..., color: Any = ...) -> Any: ...
    running: Any
    def set_image(self, img: Any) -> Any: ...
    def show(self, file: Any = ...) -> Any: ...
    def slider(self, text: Any, minimum: Any, maximum: Any, step: Any = ...) -> Any: ...
    def text(self, content: Any, pos: Any, font_size: Any = ..., color: Any = ...) -> Any: ...
    def triangle(self, a: Any, b: Any, c: Any, color: Any = ...) -> Any: ...
    def triangles(self, a: Any, b: Any, c: Any, color: Any = ...) -> Any: ...
    def vector_field(self, vector_field: Any, arrow_spacing: Any = ..., color: Any = ...) -> Any: ...
class Kernel:
    'A function that is compiled, with its top-level loops in parallel.'
    def __init__(self, *args: Any, **keywords: Any) -> None: ...
    def __call__(self, *args: Any, **keywords: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any, /) -> None: ...
    grad: Any
def stand_in() -> Any:
    'From now on `import taichi` means fajin, in this process and in those that it starts.'
def __getattr__(name: str) -> Any: ...
