# The methods and properties of arrays

from typing import Any


class _Flags:
    def __init__(self, a: ndarray) -> None:
        self.c_contiguous, self.f_contiguous = _is_packed(a), _is_packed(a.T)
        self.writeable = not _is_read_only(a)

    def __getitem__(self, name: str) -> bool:
        return getattr(self, name.lower())

    def __setattr__(self, name: str, value: bool) -> None:
        if hasattr(self, name):
            raise NotImplementedError("fajin does not support changing an array's flags")
        object.__setattr__(self, name, value)


class _Flat:
    def __init__(self, a: ndarray) -> None:
        self.base = a

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Any:
        return iter(reshape(self.base, -1))

    def __getitem__(self, index: Any) -> Any:
        return reshape(self.base, -1)[index].copy()

    def __setitem__(self, index: Any, value: Any) -> None:
        line = reshape(self.base, -1)
        line[index] = value
        if not may_share_memory(line, self.base):
            self.base[...] = line.reshape(self.base.shape)


class _ArrayMembers:
    argmax, argmin, cumprod, cumsum, mean, std, trace, var = argmax, argmin, cumprod, cumsum, mean, std, trace, var
    argsort, clip, dot, repeat, round, searchsorted, take = argsort, clip, dot, repeat, round, searchsorted, take
    diagonal, ravel, squeeze, swapaxes = diagonal, ravel, squeeze, swapaxes
    flags, flat = property(_Flags), property(_Flat)

    def conjugate(self: Any) -> Any:
        return conjugate(self) if self.dtype.kind == "c" else self

    conj = conjugate

    def copy(self, order: str = "C") -> ndarray:
        return array(self, order=order)

    def view(self: Any, dtype: Any = None) -> ndarray:
        return _reinterpreted(self, dtype or self.dtype)

    def transpose(self, *axes: Any) -> ndarray:
        return transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def flatten(self, order: str = "C") -> ndarray:
        return ravel(array(self, order=order), order)

    def nonzero(self) -> tuple:
        return nonzero(self)

    def fill(self: Any, value: Any) -> None:
        self[...] = value

    def sort(self: Any, axis: int = -1, kind: str | None = None) -> None:
        self[...] = sort(self, axis)

    def tolist(self) -> Any:
        return _tolist(self)

    def tobytes(self, order: str = "C") -> bytes:
        return _to_bytes(reshape(self, -1, order))

    def tofile(self, fid: Any, sep: str = "", format: str = "%s") -> None:
        if not sep:
            return _write(fid, _to_bytes(self))
        _write_text(fid, sep.join(format % cell for cell in ravel(self).tolist()), None)
