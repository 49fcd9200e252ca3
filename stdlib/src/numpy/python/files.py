# Files. A save replaces the old file only once the new one is whole.

import builtins as _python
from typing import Any, Iterator

import _system


def _write(file: Any, data: bytes, suffix: str = "") -> None:
    if hasattr(file, "write"):
        file.write(data)
    else:
        _replace_file(_system.fspath(file).removesuffix(suffix) + suffix, data)


def _write_text(file: Any, text: str, encoding: str | None) -> None:
    import io as _io

    if isinstance(file, (_io.TextIOWrapper, _io.StringIO)):
        file.write(text)
    else:
        _write(file, text.encode(encoding or "utf-8"))


def _name_of(file: Any) -> str:
    return str(getattr(file, "name", "<stream>")) if hasattr(file, "read") else _system.fspath(file)


def save(file: Any, arr: Any, allow_pickle: bool = True) -> None:
    _write(file, _to_npy(arr), ".npy")


def _save_archive(file: Any, unnamed: tuple, named: dict, compresses: bool) -> None:
    members = {f"arr_{number}": a for number, a in enumerate(unnamed)}
    if both := members.keys() & named.keys():
        raise ValueError(f"the name {both.pop()} is that of an array with no name")
    _write(file, _to_npz([(f"{name}.npy", a) for name, a in (named | members).items()], compresses), ".npz")


def savez(file: Any, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    _save_archive(file, args, kwds, False)


def savez_compressed(file: Any, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    _save_archive(file, args, kwds, True)


class NpzFile:
    """The arrays of a `.npz` file, by name. Each is decoded when it is asked for."""

    def __init__(self, data: bytes, name: str) -> None:
        self._data, self._name = data, name
        self.files = [member.removesuffix(".npy") for member in _names_in_npz(data, name)]

    def __getitem__(self, key: str) -> ndarray:
        if key not in self:
            raise KeyError(f"{key} is not a file in the archive")
        own = key if key in self.files else key.removesuffix(".npy")
        return _from_npz(self._data, self.files.index(own), f"{self._name}/{own}")

    def __contains__(self, key: Any) -> bool:
        return key in self.files or str(key).removesuffix(".npy") in self.files

    def __iter__(self) -> Iterator:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def keys(self) -> list:
        return list(self.files)

    def values(self) -> list:
        return [self[key] for key in self.files]

    def items(self) -> list:
        return [(key, self[key]) for key in self.files]

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default

    def close(self) -> None:
        self._data = b""

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()


def load(file: Any, mmap_mode: Any = None, allow_pickle: bool = False) -> Any:
    if mmap_mode is not None:
        raise NotImplementedError("fajin does not support `mmap_mode`")
    is_open = hasattr(file, "read")
    data = file.read() if is_open else _read_file(file)
    if data.startswith(b"PK"):
        return NpzFile(data, _name_of(file))
    loaded, unused = _from_npy(data, _name_of(file))
    if is_open:
        # An open file may hold one array after another.
        file.seek(file.tell() - unused)
    return loaded


def _with_byte_order(dtype: Any) -> tuple:
    """The type that a name such as `>i4` has in memory, and whether it is big-endian."""
    return (dtype[1:], True) if isinstance(dtype, str) and dtype.startswith(">") else (dtype, False)


def frombuffer(buffer: Any, dtype: Any = float, count: int = -1, offset: int = 0) -> ndarray:
    if not isinstance(buffer, bytes):
        raise TypeError(f"fajin's `frombuffer` takes only bytes, not {type(buffer).__name__}")
    dtype, is_big_endian = _with_byte_order(dtype)
    each, left = zeros(0, dtype).itemsize, len(buffer) - offset
    if not 0 <= offset <= len(buffer) or (left % each if count < 0 else count * each > left):
        raise ValueError(f"{left} bytes are not {'a whole count of' if count < 0 else count} cells of {each} bytes")
    return _read_only(_from_bytes(buffer[offset : None if count < 0 else offset + count * each], dtype, is_big_endian))


def _decoded(content: Any) -> str:
    # A comment may be in any encoding.
    return content.decode("utf-8", "replace") if isinstance(content, bytes) else content


def _leading_lines(lines: Any, marks: list, skipped: int, rows: int) -> Iterator:
    """It takes no line after the last row, which the program may go on to read."""
    lines = iter(lines)
    while rows > 0 and (line := next(lines, None)) is not None:
        yield line
        content, skipped = _decoded(line).removeprefix("\ufeff").strip(), skipped - 1
        rows -= skipped < 0 and content != "" and not content.startswith(tuple(marks))


def _leading_words(file: Any, separator: str, count: int) -> list:
    words: list[str] = []
    word = ""
    while len(words) < count and ((letter := _decoded(file.read(1))) or word):
        if letter.strip() and letter not in separator:
            word += letter
        elif word:
            words.append(word)
            word = ""
    return words


def _text_of(file: Any) -> str:
    if hasattr(file, "read"):
        content = file.read()
    elif isinstance(file, str) or hasattr(file, "__fspath__"):
        content = _read_file(file)
    else:
        content = "\n".join(_decoded(line).rstrip("\r\n") for line in file)
    return _decoded(content).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def fromfile(file: Any, dtype: Any = float, count: int = -1, sep: str = "", offset: int = 0) -> ndarray:
    if sep:
        is_partial = hasattr(file, "read") and count >= 0
        words = (
            _leading_words(file, sep, count) if is_partial else _text_of(file).replace(sep.strip() or " ", " ").split()
        )
        return ravel(_read_table(" ".join(words if count < 0 else words[:count]), dtype, (), 0))
    if "b" not in getattr(file, "mode", "b"):
        raise ValueError(f"open '{file.name}' in the mode 'rb' to read raw cells from it")
    dtype, is_big_endian = _with_byte_order(dtype)
    end = -1 if count < 0 else offset + count * zeros(0, dtype).itemsize
    data = file.read(end) if hasattr(file, "read") else _read_file(file)
    return _from_bytes(data[offset : None if end < 0 else end] if offset or end >= 0 else data, dtype, is_big_endian)


def loadtxt(
    fname: Any,
    dtype: Any = float,
    comments: Any = "#",
    delimiter: str | None = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: Any = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
) -> ndarray:
    if converters is not None:
        raise NotImplementedError("fajin does not support `converters` in `numpy.loadtxt`")
    marks = [comments] if isinstance(comments, str) else comments or []
    is_path = isinstance(fname, str) or hasattr(fname, "__fspath__")
    if is_path and encoding not in (None, "bytes"):
        with open(fname, encoding=encoding) as file:
            text = _text_of(file)
    else:
        text = _text_of(fname if is_path or max_rows is None else _leading_lines(fname, marks, skiprows, max_rows))
    try:
        table = _read_table(
            text, dtype, marks, skiprows, delimiter, None if usecols is None else ravel(usecols), max_rows
        )
    except ValueError as error:
        raise ValueError(f"cannot load '{_name_of(fname)}': {error}" if is_path else str(error)) from None
    table = table if ndmin == 2 else array(squeeze(table), copy=None, ndmin=ndmin)
    return table.T if unpack else table


def savetxt(
    fname: Any,
    X: Any,
    fmt: Any = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    table = asarray(X)
    if table.ndim not in (1, 2):
        raise ValueError(f"Expected 1D or 2D array, got {table.ndim}D array instead")
    if table.dtype.kind == "c" or isinstance(fname, str) and fname.endswith(".gz"):
        raise NotImplementedError("fajin does not support complex numbers or compression in `numpy.savetxt`")
    table = _as_columns(table)
    formats = [fmt] * (table.shape[1] if fmt.count("%") == 1 else 1) if isinstance(fmt, str) else fmt
    row_format = delimiter.join(formats)
    if row_format.count("%") != table.shape[1]:
        raise ValueError(f"the format {fmt!r} does not have one field for each of the {table.shape[1]} columns")
    # A cell prints as Python's number does, except in `%s` and `%r`.
    rows = table if _python.any(letter in row_format for letter in "sr") else table.tolist()
    head, foot = ([comments + note.replace("\n", "\n" + comments)] if note else [] for note in (header, footer))
    text = "".join(line + newline for line in [*head, *[row_format % tuple(row) for row in rows], *foot])
    _write_text(fname, text, encoding)
