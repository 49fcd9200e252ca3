from typing import Any, Iterator

import _system
import os.path as _path

sep, linesep, curdir, pardir = "/", "\n", ".", ".."
fspath, getcwd, listdir, mkdir, rmdir = _system.fspath, _system.getcwd, _system.listdir, _system.mkdir, _system.rmdir
remove = unlink = _system.remove
rename = replace = _system.rename


class PathLike:
    def __class_instancecheck__(cls, value: Any) -> bool:
        return hasattr(type(value), "__fspath__")


class _Environment:
    """The host's variables, under those that the program has set."""

    def __init__(self) -> None:
        self._set: dict[str, str] = {}

    def get(self, key: str, default: Any = None) -> Any:
        value = self._set.get(key, _system.variable(key))
        return default if value is None else value

    def setdefault(self, key: str, default: str) -> str:
        return self._set.setdefault(key, self.get(key, default))

    def __iter__(self) -> Iterator[str]:
        raise NotImplementedError("fajin does not support listing `os.environ`")

    keys = values = items = copy = __iter__

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> str:
        if key not in self:
            raise KeyError(key)
        return self.get(key)

    def __setitem__(self, key: str, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"str expected, not {type(value).__name__}")
        self._set[key] = value


environ = _Environment()
getenv = environ.get


class stat:
    def __init__(self, path: Any) -> None:
        _, _, self.st_size, self._changed = _system.status(path)

    @property
    def st_mtime(self) -> float:
        if self._changed is None:
            raise OSError("the host does not say when a file was changed")
        return self._changed


def makedirs(name: Any, *, exist_ok: bool = False) -> None:
    parent, last = _path.split(fspath(name).rstrip("/"))
    if parent and not _path.exists(parent):
        makedirs(parent, exist_ok=True)
        exist_ok = exist_ok or last == "."
    if not (exist_ok and _path.isdir(name)):
        mkdir(name)


def walk(top: Any, topdown: bool = True, *, followlinks: bool = False) -> Iterator[tuple[str, list[str], list[str]]]:
    folders: list[str] = []
    files: list[str] = []
    try:
        for name in listdir(top):
            (folders if _path.isdir(_path.join(top, name)) else files).append(name)
    except OSError:
        return
    if topdown:
        yield fspath(top), folders, files
    for name in folders:
        if followlinks or not _path.islink(_path.join(top, name)):
            yield from walk(_path.join(top, name), topdown, followlinks=followlinks)
    if not topdown:
        yield fspath(top), folders, files
