"""A file is read whole when it is opened. Each write reaches the host at once, so an unclosed file loses nothing."""

from typing import Any, Iterable

import _system

SEEK_SET, SEEK_CUR, SEEK_END = 0, 1, 2


class UnsupportedOperation(OSError, ValueError):
    pass


class IOBase:
    """Reads text or bytes from `_content()`. Lines end as `open` describes for `newline`."""

    closed = False
    _reads, _writes = True, True
    _data: Any = None
    _newline: Any = b"\n"
    _at, _next_feed = 0, -1

    def _check(self, is_allowed: bool = True, ability: str = "") -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file.")
        if not is_allowed:
            raise UnsupportedOperation(f"not {ability}")

    def _content(self) -> Any:
        self._check(self._reads, "readable")
        return self._data

    def _take(self, data: Any, end: int, size: int | None) -> Any:
        end = end if size is None or size < 0 else min(end, self._at + size)
        part = data if self._at == 0 and end >= len(data) else data[self._at : end]
        self._at += len(part)
        return part

    def read(self, size: int | None = -1) -> Any:
        data = self._content()
        return self._take(data, len(data), size)

    def readline(self, size: int | None = -1) -> Any:
        data, mark = self._content(), self._newline
        if mark == "":
            # Remembered, since a file that has only carriage returns would be searched to its end for each line.
            if self._next_feed < self._at:
                self._next_feed = data.find("\n", self._at) % (len(data) + 1)
            end = data.find("\r", self._at, max(self._next_feed - 1, 0)) + 1
            return self._take(data, end or self._next_feed + 1, size)
        found = data.find(mark or "\n", self._at) if isinstance(data, str) else _system.find_feed(data, self._at)
        return self._take(data, len(data) if found < 0 else found + len(mark or "\n"), size)

    def readlines(self) -> list:
        return list(self)

    def write(self, data: Any) -> int:
        raise UnsupportedOperation("write")

    def writelines(self, lines: Iterable) -> None:
        for line in lines:
            self.write(line)

    def tell(self) -> int:
        self._check()
        return self._at

    def seek(self, offset: int, whence: int = 0) -> int:
        data = self._content()
        if whence and offset and isinstance(data, str):
            raise UnsupportedOperation("in text, only a seek from the start can have an offset")
        position = offset + (0, self._at, len(data))[whence]
        if position < 0:
            raise ValueError(f"negative seek position {position}")
        self._at, self._next_feed = position, -1
        return position

    def readable(self) -> bool:
        return self._reads

    def writable(self) -> bool:
        return self._writes

    def flush(self) -> None:
        self._check()

    def close(self) -> None:
        self.closed, self._data = True, None

    def __next__(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def __iter__(self) -> Any:
        self._check()
        return self

    __enter__ = __iter__

    def __exit__(self, *error: Any) -> None:
        self.close()


def _checked(newline: str | None) -> str | None:
    if newline not in (None, "", "\n", "\r", "\r\n"):
        raise ValueError(f"illegal newline value: {newline}")
    return newline


def _universal(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _outgoing(data: Any, newline: Any) -> Any:
    if isinstance(newline, bytes):
        if not isinstance(data, bytes):
            raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}")
    elif not isinstance(data, str):
        raise TypeError(f"write() argument must be str, not {type(data).__name__}")
    elif newline and newline != "\n":
        return data.replace("\n", newline)
    return data


class _Memory(IOBase):
    def __init__(self, empty: Any, initial: Any) -> None:
        # Writes at the end wait in a list, so that each takes the time of its own length.
        self._data, self._length = empty, 0
        self._added: list = []
        self.write(empty if initial is None else initial)
        self._at = 0

    def _content(self) -> Any:
        self._check()
        if len(self._added) == 1 and not self._data:
            self._data = self._added.pop()
        elif self._added:
            self._data += self._data[:0].join(self._added)
            self._added.clear()
        return self._data

    def getvalue(self) -> Any:
        return self._content()

    def write(self, data: Any) -> int:
        self._check()
        part = _outgoing(data, self._newline)
        part = _universal(part) if self._newline is None else part
        if self._at == self._length:
            self._added.append(part)
        elif part:
            old, gap = self._content(), (b"\0" if isinstance(part, bytes) else "\0") * (self._at - self._length)
            self._data = old[: self._at] + gap + part + old[self._at + len(part) :]
        self._at += len(part)
        self._length, self._next_feed = max(self._length, self._at if part else 0), -1
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        size = self._at if size is None else size
        self._data = self._content()[:size]
        self._length, self._next_feed = len(self._data), -1
        return size


class StringIO(_Memory):
    def __init__(self, initial_value: str | None = "", newline: str | None = "\n") -> None:
        self._newline = _checked(newline)
        super().__init__("", initial_value)


class BytesIO(_Memory):
    def __init__(self, initial_bytes: bytes | None = b"") -> None:
        super().__init__(b"", initial_bytes)


class _File(IOBase):
    def __init__(self, name: str, mode: str) -> None:
        self.name, self.mode, self._reads, self._writes = name, mode, "r" in mode, "r" not in mode
        if "x" in mode:
            _system.refuse_existing(name)
        self._data = _system.read(name) if self._reads else None
        self._output: Any = _system.Output(name, "a" in mode) if self._writes else None

    def _encode(self, data: Any) -> bytes:
        return data

    def write(self, data: Any) -> int:
        self._check(self._writes, "writable")
        encoded = self._encode(_outgoing(data, self._newline))
        self._output.write(encoded)
        self._at += len(encoded)
        return len(data)

    def tell(self) -> int:
        self._check()
        return _system.status(self.name)[2] if "a" in self.mode else self._at

    def seek(self, offset: int, whence: int = 0) -> int:
        if self._writes:
            raise NotImplementedError("fajin does not support `seek` in a file that is open for writing")
        return super().seek(offset, whence)

    def flush(self) -> None:
        self._check()
        if self._writes:
            self._output.flush()

    def close(self) -> None:
        output, self._output = self._output, None
        super().close()
        if output is not None:
            output.flush()


class TextIOWrapper(_File):
    def __init__(self, name: str, mode: str, encoding: str, errors: str, newline: str | None) -> None:
        self.encoding, self.errors, self._newline = encoding, errors, _checked(newline)
        # This refuses an unknown encoding before the file is touched. Only `utf-8-sig` gives any bytes.
        self._mark = "".encode(encoding)
        self._codec, self._size = "utf-8" if self._mark else encoding, -1
        super().__init__(name, mode)
        if self._mark and "a" in mode and self.tell():
            self._mark = b""

    def _content(self) -> str:
        if self.closed or self._size < 0:
            raw = super()._content()
            text = raw.decode(self.encoding, self.errors)
            self._data, self._size = _universal(text) if self._newline is None else text, len(raw)
        return self._data

    def _encode(self, data: Any) -> bytes:
        encoded = data.encode(self._codec, self.errors)
        if self._mark:
            encoded, self._mark = self._mark + encoded, b""
        return encoded

    def _check_position(self, position: int) -> None:
        if position and len(self._content()) != self._size:
            raise NotImplementedError("fajin has positions only in text with one byte for each character; use 'rb'")

    def tell(self) -> int:
        self._check_position(self._at if self._reads else 0)
        return super().tell()

    def seek(self, offset: int, whence: int = 0) -> int:
        self._check_position(offset + whence if self._reads else 0)
        return super().seek(offset, whence)


def open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Any:
    if "+" in mode:
        raise NotImplementedError(f"fajin does not support the file mode {mode!r}")
    if "".join(sorted(mode)) not in ("r", "w", "a", "x", "rt", "tw", "at", "tx", "br", "bw", "ab", "bx"):
        raise ValueError(f"invalid mode: {mode!r}")
    if "b" not in mode:
        return TextIOWrapper(_system.fspath(file), mode, encoding or "utf-8", errors or "strict", newline)
    if (encoding, errors, newline) != (None, None, None):
        raise ValueError("a binary file takes no encoding, errors or newline")
    return _File(_system.fspath(file), mode)
