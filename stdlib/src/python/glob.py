import os as _os
import os.path as _path
from fnmatch import fnmatchcase as _matches
from typing import Any, Iterator


def has_magic(s: str) -> bool:
    return "*" in s or "?" in s or "[" in s


def escape(pathname: str) -> str:
    return "".join(f"[{character}]" if has_magic(character) else character for character in pathname)


def _names(folder: str, only_folders: bool, with_hidden: bool = True) -> list[str]:
    try:
        names = [name for name in _os.listdir(folder or ".") if with_hidden or name[0] != "."]
    except OSError:
        return []
    return [name for name in names if not only_folders or _path.isdir(_path.join(folder, name))]


def _descend(folder: str, only_folders: bool, with_hidden: bool) -> Iterator[str]:
    for name in _names(folder, only_folders, with_hidden):
        yield name
        for inner in _descend(_path.join(folder, name), only_folders, with_hidden):
            yield f"{name}/{inner}"


def _expand(pattern: str, root: str, recursive: bool, with_hidden: bool, only_folders: bool) -> Iterator[str]:
    head, last = _path.split(pattern)
    for parent in _expand(head, root, recursive, with_hidden, True) if has_magic(head) else [head]:
        folder = _path.join(root, parent)
        if recursive and last == "**":
            found = ["", *_descend(folder, only_folders, with_hidden)]
        elif has_magic(last):
            names = _names(folder, only_folders, with_hidden or last[0] == ".")
            found = [name for name in names if _matches(name, last)]
        else:
            found = [last] * (_path.lexists(_path.join(folder, last)) if last else _path.isdir(folder))
        for name in found:
            yield _path.join(parent, name)


def iglob(
    pathname: str, *, root_dir: Any = None, recursive: bool = False, include_hidden: bool = False
) -> Iterator[str]:
    return (path for path in _expand(pathname, _os.fspath(root_dir or ""), recursive, include_hidden, False) if path)


def glob(pathname: str, **options: Any) -> list[str]:
    return list(iglob(pathname, **options))
