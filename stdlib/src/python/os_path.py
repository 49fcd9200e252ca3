"""Paths whose separator is `/`."""

import _system
from _system import is_file as isfile

sep = "/"


def isabs(path: str) -> bool:
    return path.startswith("/")


def join(path: str, *parts: str) -> str:
    for part in parts:
        if isabs(part) or not path:
            path = part
        else:
            path = path.removesuffix("/") + "/" + part
    return path


def split(path: str) -> tuple[str, str]:
    cut = path.rfind("/") + 1
    return path[:cut].rstrip("/") or path[:cut], path[cut:]


def dirname(path: str) -> str:
    return split(path)[0]


def basename(path: str) -> str:
    return split(path)[1]


def splitext(path: str) -> tuple[str, str]:
    cut = path.rfind(".") if "." in basename(path).lstrip(".") else len(path)
    return path[:cut], path[cut:]


def normpath(path: str) -> str:
    kept = []
    for part in path.split("/"):
        if part == ".." and kept and kept[-1] != "..":
            kept.pop()
        elif part not in ("", ".") and not (part == ".." and isabs(path)):
            kept.append(part)
    return "/" * isabs(path) + "/".join(kept) or "."


def abspath(path: str) -> str:
    return normpath(path if isabs(path) else join(_system.getcwd(), path))


def isdir(path: str) -> bool:
    try:
        _system.listdir(path)
    except OSError:
        return False
    return True


def exists(path: str) -> bool:
    return isdir(path) or isfile(path)


realpath = abspath
