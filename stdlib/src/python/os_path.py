"""Paths whose separator is `/`."""

import os as _os
from typing import Any

import _system
from _system import fspath as _text

sep = "/"
_MOST_LINKS = 40


def isabs(path: Any) -> bool:
    return _text(path).startswith("/")


def join(path: Any, *parts: Any) -> str:
    path = _text(path)
    for part in map(_text, parts):
        path = part if isabs(part) or not path else path.removesuffix("/") + "/" + part
    return path


def split(path: Any) -> tuple[str, str]:
    path = _text(path)
    cut = path.rfind("/") + 1
    return path[:cut].rstrip("/") or path[:cut], path[cut:]


def dirname(path: Any) -> str:
    return split(path)[0]


def basename(path: Any) -> str:
    return split(path)[1]


def splitext(path: Any) -> tuple[str, str]:
    path = _text(path)
    cut = path.rfind(".") if "." in basename(path).lstrip(".") else len(path)
    return path[:cut], path[cut:]


def _root(path: str) -> str:
    # POSIX gives exactly two slashes a meaning of their own.
    return "//" if path[:2] == "//" and path[2:3] != "/" else "/" * isabs(path)


def normpath(path: Any) -> str:
    kept: list[str] = []
    for part in _text(path).split("/"):
        if part == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif part not in ("", ".") and not (part == ".." and isabs(path)):
            kept.append(part)
    return _root(_text(path)) + "/".join(kept) or "."


def abspath(path: Any) -> str:
    return normpath(path if isabs(path) else join(_system.getcwd(), path))


def realpath(path: Any) -> str:
    done, pending, links = "/" if isabs(path) else _system.getcwd(), _text(path).split("/")[::-1], 0
    while pending:
        step = normpath(join(done, pending.pop()))
        if (target := _system.link(step)) is None:
            done = step
        elif (links := links + 1) > _MOST_LINKS:
            raise OSError(f"too many levels of symbolic links: {_text(path)!r}")
        else:
            done, pending = "/" if isabs(target) else done, pending + target.split("/")[::-1]
    return done


def relpath(path: Any, start: Any = ".") -> str:
    there, here = ([part for part in abspath(end).split("/") if part] for end in (path, start))
    while there and here and there[0] == here[0]:
        del there[0], here[0]
    return "/".join([".."] * len(here) + there) or "."


def expanduser(path: Any) -> str:
    first, slash, rest = _text(path).partition("/")
    if not first.startswith("~"):
        return _text(path)
    if first != "~" or "HOME" not in _os.environ:
        raise NotImplementedError(f"fajin cannot expand {first!r}: it knows only the variable HOME")
    return _os.environ["HOME"].rstrip("/") + slash + rest or "/"


def _status(path: Any) -> tuple:
    try:
        return _system.status(path)
    except OSError:
        return ()


def exists(path: Any) -> bool:
    return bool(_status(path))


def isdir(path: Any) -> bool:
    return _status(path)[:1] == (True,)


def isfile(path: Any) -> bool:
    return _status(path)[1:2] == (True,)


def islink(path: Any) -> bool:
    return _system.link(path) is not None


def lexists(path: Any) -> bool:
    return exists(path) or islink(path)


def getsize(filename: Any) -> int:
    return _os.stat(filename).st_size


def getmtime(filename: Any) -> float:
    return _os.stat(filename).st_mtime
