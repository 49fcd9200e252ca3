from _system import getcwd as getcwd
from _system import listdir as listdir
from _system import mkdir, remove
from _system import variable as _variable
from os.path import dirname as _dirname
from os.path import isdir as _isdir

sep, linesep, curdir, pardir = "/", "\n", ".", ".."
unlink = remove


class _Environment:
    """The host's variables, under those that the program has set."""

    def __init__(self) -> None:
        self._set = {}

    def get(self, key: str, default: str | None = None) -> str | None:
        value = self._set.get(key, _variable(key))
        return default if value is None else value

    def setdefault(self, key: str, default: str) -> str:
        return self._set.setdefault(key, self.get(key, default))

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> str:
        if key not in self:
            raise KeyError(key)
        return self.get(key)

    def __setitem__(self, key: str, value: str) -> None:
        self._set[key] = value


environ = _Environment()
getenv = environ.get


def makedirs(name: str, *, exist_ok: bool = False) -> None:
    parent = _dirname(name.rstrip("/"))
    if parent and not _isdir(parent):
        makedirs(parent, exist_ok=True)
    if not (exist_ok and _isdir(name)):
        mkdir(name)
