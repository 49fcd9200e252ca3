"""A file is decompressed whole when it is opened."""

import io
from typing import Any


class BadGzipFile(OSError):
    pass


def compress(data: bytes, compresslevel: int = 9) -> bytes:
    return _compress(data, compresslevel)


def decompress(data: bytes) -> bytes:
    try:
        return _decompress(data) if data else b""
    except ValueError as error:
        raise BadGzipFile(f"the data is not gzip's, or is damaged: {error}") from None


def open(
    filename: Any,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Any:
    if mode not in ("r", "rb", "rt"):
        raise NotImplementedError(
            f"fajin's `gzip.open` only reads; write `gzip.compress(data)` to a file, not in mode {mode!r}"
        )
    with io.open(filename, "rb") as file:
        data = decompress(file.read())
    return (
        io.StringIO(data.decode(encoding or "utf-8", errors or "strict"), newline) if "t" in mode else io.BytesIO(data)
    )
