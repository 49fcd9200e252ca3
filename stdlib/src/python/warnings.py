import sys as _sys
from fnmatch import fnmatchcase as _matches
from typing import Any

import __main__
import _caller

_ACTIONS = "default", "error", "ignore", "always", "module", "once"
# An action, a pattern for the message, a category, a pattern for the module, and a line.
_filters: list[tuple] = [("default", "*", DeprecationWarning, "__main__", 0)]
_filters += [("ignore", "*", (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning), "*", 0)]
_shown: set[tuple] = set()
_log: list | None = None


class WarningMessage:
    def __init__(self, message: Warning, category: type, filename: str, lineno: int) -> None:
        self.message, self.category, self.filename, self.lineno = message, category, filename, lineno


def _wildcards(expression: str) -> str:
    """Turns the simplest regular expressions into patterns of `fnmatch`."""
    pattern, rest = "", expression.removeprefix("^")
    while rest not in ("", "$"):
        width = 1 + rest.startswith(("\\", ".*"))
        item, rest = rest[:width], rest[width:]
        if item in "^$*+?{[(|)\\" or item[0] == "\\" and item[1].isalnum():
            raise NotImplementedError(f"in a filter, fajin supports only text, `.`, `.*`, `^` and `$`: {expression!r}")
        pattern += {".": "?", ".*": "*"}.get(item) or (f"[{item[-1]}]" if item[-1] in "*?[" else item[-1])
    return pattern if rest else pattern + "*"


def filterwarnings(
    action: str, message: str = "", category: Any = Warning, module: str = "", lineno: int = 0, append: bool = False
) -> None:
    if action not in _ACTIONS:
        raise AssertionError(f"invalid action: {action!r}")
    rule = action, _wildcards(message).lower(), category, _wildcards(module), lineno
    if not append:
        _filters[:] = [rule, *(other for other in _filters if other != rule)]
    elif rule not in _filters:
        _filters.append(rule)
    _shown.clear()


def simplefilter(action: str, category: Any = Warning, lineno: int = 0, append: bool = False) -> None:
    filterwarnings(action, "", category, "", lineno, append)


def resetwarnings() -> None:
    _filters.clear()
    _shown.clear()


class catch_warnings:
    def __init__(self, *, record: bool = False, action: str | None = None, category: Any = Warning) -> None:
        self._record, self._action, self._category = record, action, category

    def __enter__(self) -> list | None:
        global _log
        self._saved = list(_filters), _log
        _shown.clear()
        if self._action is not None:
            simplefilter(self._action, self._category)
        if self._record:
            _log = []
        return _log if self._record else None

    def __exit__(self, *error: Any) -> None:
        global _log
        _filters[:], _log = self._saved
        _shown.clear()


def _module(path: str) -> str:
    if path == getattr(__main__, "__file__", path):
        return "__main__"
    inner = min((path.removeprefix(folder.rstrip("/") + "/") for folder in _sys.path), key=len, default=path)
    return inner.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


@_caller.located
def warn(site: Any, message: Any, category: Any = None, stacklevel: int = 1) -> None:
    warning = message if isinstance(message, Warning) else (category or UserWarning)(message)
    if not isinstance(warning, Warning):
        raise TypeError("category must be a Warning subclass")
    text, category, module, line = str(warning), type(warning), _module(site.path), site.line
    for action, words, kind, where, number in _filters:
        if isinstance(warning, kind) and number in (0, line) and _matches(module, where):
            if _matches(text.lower().partition("\n")[0], words):
                break
    else:
        action = "default"
    if action == "error":
        raise warning
    key = text, category, module * (action != "once"), line * (action == "default")
    if action == "ignore" or key in _shown:
        return
    if action != "always":
        _shown.add(key)
    if _log is None:
        _sys.stderr.write(f"{site.path}:{line}: {category.__name__}: {text}\n" + f"  {site.text}\n" * bool(site.text))
    else:
        _log.append(WarningMessage(warning, category, site.path, line))
