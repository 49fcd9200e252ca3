"""POSIX paths, on every platform."""

import fnmatch as _fnmatch
import glob as _glob
import os as _os
import os.path as _path
from typing import Any, Iterator


class PurePath:
    def __new__(cls, *segments: Any) -> Any:
        return object.__new__(PurePosixPath if cls is PurePath else PosixPath if cls is Path else cls)

    def __init__(self, *segments: Any) -> None:
        text = _path.join("", *segments)
        self.root = self.anchor = _path._root(text)  # type: ignore[attr-defined]
        self._names = [name for name in text.split("/") if name not in ("", ".")]

    def __str__(self) -> str:
        return self.root + "/".join(self._names) or "."

    __fspath__ = as_posix = __str__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"

    def __hash__(self) -> int:
        return hash(self.parts)

    def __eq__(self, other: Any) -> bool:
        return self.parts == other.parts if isinstance(other, PurePath) else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self.parts < other.parts if isinstance(other, PurePath) else NotImplemented

    def __le__(self, other: Any) -> bool:
        return self.parts <= other.parts if isinstance(other, PurePath) else NotImplemented

    def joinpath(self, *segments: Any) -> Any:
        return type(self)(self, *segments)

    def __truediv__(self, other: Any) -> Any:
        return self.joinpath(other) if isinstance(other, (str, _os.PathLike)) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        return type(self)(other, self) if isinstance(other, (str, _os.PathLike)) else NotImplemented

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.root, *self._names) if self.root else tuple(self._names)

    @property
    def name(self) -> str:
        return self._names[-1] if self._names else ""

    @property
    def suffix(self) -> str:
        dot = self.name.rfind(".")
        return self.name[dot:] if 0 < dot < len(self.name) - 1 else ""

    @property
    def suffixes(self) -> list[str]:
        return [] if self.name.endswith(".") else ["." + part for part in self.name.lstrip(".").split(".")[1:]]

    @property
    def stem(self) -> str:
        return self.name.removesuffix(self.suffix)

    @property
    def parent(self) -> Any:
        return type(self)(self.root, *self._names[:-1])

    @property
    def parents(self) -> tuple:
        return tuple(type(self)(self.root, *self._names[:kept]) for kept in reversed(range(len(self._names))))

    def with_name(self, name: str) -> Any:
        if not self.name:
            raise ValueError(f"{self!r} has an empty name")
        if name in ("", ".") or "/" in name:
            raise ValueError(f"Invalid name {name!r}")
        return self.parent / name

    def with_stem(self, stem: str) -> Any:
        return self.with_name(stem + self.suffix)

    def with_suffix(self, suffix: str) -> Any:
        if suffix[:1] not in ("", ".") or suffix == "." or "/" in suffix:
            raise ValueError(f"Invalid suffix {suffix!r}")
        return self.with_name(self.stem + suffix)

    def is_absolute(self) -> bool:
        return bool(self.root)

    def is_relative_to(self, *other: Any) -> bool:
        base = PurePath(*other)
        return self.root == base.root and self.parts[: len(base.parts)] == base.parts

    def relative_to(self, *other: Any) -> Any:
        if not self.is_relative_to(*other):
            raise ValueError(f"{str(self)!r} is not in the subpath of {str(PurePath(*other))!r}")
        return type(self)(*self.parts[len(PurePath(*other).parts) :])

    def match(self, path_pattern: str) -> bool:
        pattern = PurePath(path_pattern)
        if not pattern.parts:
            raise ValueError("empty pattern")
        parts = self.parts if pattern.root else self.parts[-len(pattern.parts) :]
        return len(parts) == len(pattern.parts) and all(map(_fnmatch.fnmatchcase, parts, pattern.parts))


class PurePosixPath(PurePath):
    pass


class Path(PurePath):
    exists, is_dir, is_file, is_symlink = _path.exists, _path.isdir, _path.isfile, _path.islink

    @classmethod
    def cwd(cls) -> "Path":
        return cls(_os.getcwd())

    @classmethod
    def home(cls) -> "Path":
        return cls("~").expanduser()

    def expanduser(self) -> "Path":
        return type(self)(_path.expanduser(self))

    def absolute(self) -> "Path":
        return self if self.root else self.cwd() / self

    def resolve(self, strict: bool = False) -> "Path":
        if strict:
            self.stat()
        return type(self)(_path.realpath(self))

    def stat(self) -> Any:
        return _os.stat(self)

    def open(self, *args: Any, **options: Any) -> Any:
        return open(self, *args, **options)

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        return self.open("r", -1, encoding, errors).read()

    def read_bytes(self) -> bytes:
        return self.open("rb").read()

    def write_text(
        self, data: str, encoding: str | None = None, errors: str | None = None, newline: str | None = None
    ) -> int:
        if not isinstance(data, str):
            raise TypeError(f"data must be str, not {type(data).__name__}")
        with self.open("w", -1, encoding, errors, newline) as file:
            return file.write(data)

    def write_bytes(self, data: bytes) -> int:
        if not isinstance(data, bytes):
            raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}")
        with self.open("wb") as file:
            return file.write(data)

    def touch(self, *, exist_ok: bool = True) -> None:
        self.open("ab" if exist_ok else "xb").close()

    def mkdir(self, *, parents: bool = False, exist_ok: bool = False) -> None:
        if parents:
            _os.makedirs(self, exist_ok=exist_ok)
        elif not (exist_ok and _path.isdir(self)):
            _os.mkdir(self)

    def rmdir(self) -> None:
        _os.rmdir(self)

    def unlink(self, missing_ok: bool = False) -> None:
        if not missing_ok or _path.lexists(self):
            _os.remove(self)

    def rename(self, target: Any) -> "Path":
        _os.rename(self, target)
        return type(self)(target)

    replace = rename

    def iterdir(self) -> Iterator["Path"]:
        return (self / name for name in _os.listdir(self))

    def _select(self, patterns: list[str]) -> Iterator["Path"]:
        """Unlike the module `glob`, it sees hidden files, and `**` follows no links."""
        if not patterns:
            yield self
        elif patterns[0] == "**":
            for folder, _, _ in _os.walk(self):
                yield from type(self)(folder)._select(patterns[1:])
        elif "**" in patterns[0]:
            raise ValueError("in a pattern, '**' must stand alone between slashes")
        elif _glob.has_magic(patterns[0]):
            for name in _fnmatch.filter(_glob._names(str(self), len(patterns) > 1), patterns[0]):
                yield from (self / name)._select(patterns[1:])
        elif _path.exists(self / patterns[0]) and _path.isdir(self):
            yield from (self / patterns[0])._select(patterns[1:])

    def glob(self, pattern: str) -> Iterator["Path"]:
        if _path.isabs(pattern):
            raise NotImplementedError("a pattern must be relative")
        if not PurePath(pattern).parts:
            raise ValueError(f"Unacceptable pattern: {pattern!r}")
        return iter(dict.fromkeys(self._select(PurePath(pattern)._names + [""] * pattern.endswith("/"))))

    def rglob(self, pattern: str) -> Iterator["Path"]:
        return self.glob(_path.join("**", pattern))


class PosixPath(Path, PurePosixPath):
    pass
