from typing import Any, Callable

MISSING = object()


class field:
    def __init__(self, *, default: Any = MISSING, default_factory: Callable | None = None) -> None:
        self.make = default_factory or (None if default is MISSING else lambda: default)


def _values(instance: Any) -> dict:
    return {name: getattr(instance, name) for name in instance._members}


def replace(instance: Any, **changes: Any) -> Any:
    return type(instance)(**(_values(instance) | changes))


def _initialise(self: Any, *args: Any, **kwargs: Any) -> None:
    given = dict(zip(self._members, args))
    if len(given) < len(args) or any(name in given or name not in self._members for name in kwargs):
        raise TypeError(f"{type(self).__name__}() takes each of {', '.join(self._members)} once")
    given |= kwargs
    for name, member in self._members.items():
        if name not in given and member.make is None:
            raise TypeError(f"{type(self).__name__}() is missing the argument {name!r}")
        object.__setattr__(self, name, given[name] if name in given else member.make())
    if hasattr(self, "__post_init__"):
        self.__post_init__()


def _describe(self: Any) -> str:
    return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in _values(self).items())})"


def _refuse(self: Any, name: str, value: Any) -> None:
    raise AttributeError(f"cannot assign to field {name!r}")


def dataclass(cls: type | None = None, *, frozen: bool = False) -> Any:
    if cls is None:
        return lambda cls: dataclass(cls, frozen=frozen)
    cls._members = dict(getattr(cls, "_members", {}))
    for name in cls.__annotations__:
        default = vars(cls).get(name, MISSING)
        cls._members[name] = default if isinstance(default, field) else field(default=default)
    methods = {"__init__": _initialise, "__repr__": _describe}
    methods["__eq__"] = lambda a, b: _values(a) == _values(b) if type(a) is type(b) else NotImplemented
    if frozen:
        methods |= {"__setattr__": _refuse, "__hash__": lambda self: hash(tuple(_values(self).values()))}
    cls.__dict__.update(methods | vars(cls))
    return cls
