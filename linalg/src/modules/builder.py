"""`SparseMatrixBuilder`: a list of entries that kernels add to. It lies in a sparse field, and so grows as they write."""

from typing import Any as _Any

import numpy as _np
import taichi as _ti

# The size of each of the three levels of the list.
_FAN = 1024
_CAPACITY = _FAN**3
_LARGEST_INDEX = 2**31 - 1
# Flips the sign bit of each row, so that a cell that holds no entry reads as this row, which no entry has.
_MISSING = -(2**31)


def _narrowed(index: _Any) -> _Any:
    """An index as an `i32`. One that is out of range stays so."""
    kind = _scalar_type(index)
    if kind == _ti.i32:
        return _ti.max(index, -_LARGEST_INDEX)
    if kind is None or not _ti.types.is_integral(kind):
        raise _ti.TaichiTypeError("the row and the column of an entry must be integers")
    return _ti.cast(_ti.min(_ti.max(_ti.cast(index, _ti.i64), -_LARGEST_INDEX), _LARGEST_INDEX), _ti.i32)


class WriteOnlyEntry:
    """`builder[row, column]` in a kernel, which takes only `+=` and `-=`."""

    def __init__(self, builder: "SparseMatrixBuilder", row: _Any, column: _Any) -> None:
        self._builder, self._row, self._column = builder, row, column

    def _stage_update(self, operator: str, value: _Any) -> None:
        if operator not in ("+", "-"):
            raise _ti.TaichiSyntaxError(f"an entry of a SparseMatrixBuilder takes `+=` and `-=`, not `{operator}=`")
        if _scalar_type(value) is None:
            raise _ti.TaichiTypeError("an entry of a SparseMatrixBuilder is one number: add a block cell by cell")
        value = _ti.cast(value, self._builder.dtype)
        self._builder._append(self._row, self._column, value if operator == "+" else -value)


class SparseMatrixBuilder:
    """Collects the entries of a matrix from kernels, as `builder[row, column] += value`. It grows as it needs to."""

    def __init__(
        self,
        num_rows: int,
        num_cols: int | None = None,
        max_num_triplets: int = 0,
        dtype: _Any = _ti.f32,
        storage_format: str = "col_major",
    ) -> None:
        self.num_rows, self.num_cols, self.dtype = _settle(num_rows, num_cols, dtype, storage_format)
        self._estimate = max_num_triplets
        self._count = _ti.field(_ti.i32)
        self._entries = _ti.Struct.field({"row": _ti.i32, "column": _ti.i32, "value": self.dtype}, name="builder")
        layout = _ti.FieldsBuilder()
        layout.place(self._count)
        layout.pointer(_ti.i, _FAN).pointer(_ti.i, _FAN).dense(_ti.i, _FAN).place(self._entries)
        layout.finalize()

    def __getitem__(self, index: _Any) -> WriteOnlyEntry:
        _require_kernel()
        indices = [index] if _scalar_type(index) is not None else list(index)
        if len(indices) != 2:
            raise _ti.TaichiIndexError(f"a SparseMatrixBuilder takes 2 indices, not {len(indices)}")
        return WriteOnlyEntry(self, _narrowed(indices[0]), _narrowed(indices[1]))

    @_ti.func
    def _append(self, row: _ti.i32, column: _ti.i32, value: _ti.template()) -> None:
        # Many programs make a builder at each step, so this is staged often.
        if _ti.static(_ti.cfg.debug):
            assert 0 <= row < self.num_rows and 0 <= column < self.num_cols, (
                f"a sparse matrix of shape ({self.num_rows}, {self.num_cols}) has no entry [{row}, {column}]"
            )
        slot = _ti.atomic_add(self._count[None], 1)
        self._entries[slot] = _ti.Struct(row=row ^ _MISSING, column=column, value=value)

    @_ti.kernel
    def _copy(
        self,
        rows: _ti.types.ndarray(),
        columns: _ti.types.ndarray(),
        values: _ti.types.ndarray(),
        clear: _ti.template(),
    ) -> _ti.i32:
        """Gives the count of the entries that are missing."""
        missing = 0
        for slot in rows:
            entry = self._entries[slot]
            rows[slot], columns[slot], values[slot] = entry.row ^ _MISSING, entry.column, entry.value
            missing += entry.row == 0
            if _ti.static(clear):
                self._entries[slot].row = 0
        return missing

    def _triplets(self, clear: bool) -> tuple:
        count = self._count[None]
        if clear:
            self._count[None] = 0
        if not 0 <= count <= _CAPACITY:
            raise MemoryError(f"a SparseMatrixBuilder holds at most {_CAPACITY} entries")
        kinds = _np.int32, _np.int32, _np.float32 if self.dtype == _ti.f32 else _np.float64
        rows, columns, values = (_np.empty(count, kind) for kind in kinds)
        if missing := self._copy(rows, columns, values, clear):
            raise _ti.TaichiRuntimeError(
                f"the builder has lost {missing} of its entries: a kernel failed as it added them, "
                "or `ti.deactivate_all_snodes()` was called before `build()`"
            )
        return rows, columns, values

    def print_triplets(self) -> None:
        """Prints the entries that have been added since the last `build`."""
        rows, columns, values = self._triplets(clear=False)
        print(f"n={self.num_rows}, m={self.num_cols}, num_triplets={len(rows)} (max={self._estimate})")
        for row, column, value in zip(rows, columns, values):
            print(f"[{row}, {column}] = {str(value).removesuffix('.0')}")

    def build(self, dtype: _Any = None, _format: str = "CSR") -> SparseMatrix:
        """Makes the matrix, and empties the builder. As in Taichi, the type is the builder's, whatever `dtype` says."""
        return SparseMatrix.from_triplets((self.num_rows, self.num_cols), *self._triplets(clear=True))
