import operator as _operator
from typing import Any, Callable

MISSING: Any = object()


class FrozenInstanceError(AttributeError):
    pass


class field:
    def __init__(
        self,
        *,
        default: Any = MISSING,
        default_factory: Callable = MISSING,
        init: bool = True,
        repr: bool = True,
        compare: bool = True,
    ) -> None:
        self.name, self.default, self.default_factory = "", default, default_factory
        self.init, self.repr, self.compare = init, repr, compare
        self._has_default = default is not MISSING or default_factory is not MISSING


def is_dataclass(obj: Any) -> bool:
    return hasattr(obj, "__dataclass_fields__")


def fields(class_or_instance: Any) -> tuple:
    if not is_dataclass(class_or_instance):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple(class_or_instance.__dataclass_fields__.values())


def _values(instance: Any, flag: str = "name") -> dict:
    return {member.name: getattr(instance, member.name) for member in fields(instance) if getattr(member, flag)}


def replace(instance: Any, /, **changes: Any) -> Any:
    return type(instance)(**(_values(instance, "init") | changes))


def _unpack(value: Any, pack: Callable) -> Any:
    from copy import deepcopy

    if is_dataclass(type(value)):
        return pack({name: _unpack(part, pack) for name, part in _values(value).items()})
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))([_unpack(part, pack) for part in value])
    if isinstance(value, dict):
        return type(value)({key: _unpack(part, pack) for key, part in value.items()})
    return deepcopy(value)


def asdict(obj: Any) -> dict:
    fields(type(obj))
    return _unpack(obj, dict)


def astuple(obj: Any) -> tuple:
    fields(type(obj))
    return _unpack(obj, lambda values: tuple(values.values()))


def _initialiser(members: list[field], has_hook: bool) -> Callable:
    names = [member.name for member in members if member.init]

    def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
        given = dict(zip(names, args))
        if len(given) < len(args) or kwargs and any(name in given or name not in names for name in kwargs):
            raise TypeError(f"{type(self).__name__}() takes each of {', '.join(names)} once")
        given |= kwargs
        for member in members:
            if member.name in given:
                object.__setattr__(self, member.name, given[member.name])
            elif member._has_default:
                value = member.default_factory() if member.default is MISSING else member.default
                object.__setattr__(self, member.name, value)
            elif member.init:
                raise TypeError(f"{type(self).__name__}() is missing the argument {member.name!r}")
        if has_hook:
            self.__post_init__()

    return __init__


def _describe(self: Any) -> str:
    parts = (f"{name}={value!r}" for name, value in _values(self, "repr").items())
    return f"{type(self).__qualname__}({', '.join(parts)})"


def _key(self: Any) -> tuple:
    return tuple(_values(self, "compare").values())


def _comparison(test: Callable) -> Callable:
    return lambda a, b: test(_key(a), _key(b)) if type(a) is type(b) else NotImplemented


def _refuse(self: Any, name: str, *value: Any) -> None:
    raise FrozenInstanceError(f"cannot {'assign to' if value else 'delete'} field {name!r}")


def _declared(cls: Any) -> dict[str, field]:
    members: dict[str, field] = {}
    for base in reversed(cls.__mro__[1:]):
        members |= getattr(base, "__dataclass_fields__", {})
    for name, annotation in cls.__annotations__.items():
        if getattr(annotation, "_name", None) == "ClassVar" or isinstance(annotation, str) and "ClassVar" in annotation:
            continue
        given = getattr(cls, name, MISSING)
        member = members[name] = given if isinstance(given, field) else field(default=given)
        member.name = name
        if isinstance(member.default, (list, dict, set)):
            kind = type(member.default)
            raise ValueError(f"mutable default {kind} for field {name} is not allowed: use default_factory")
        if member is given:
            delattr(cls, name) if member.default is MISSING else setattr(cls, name, member.default)
    return members


def dataclass(cls: Any = None, /, *, eq: bool = True, order: bool = False, frozen: bool = False) -> Any:
    if cls is None:
        return lambda cls: dataclass(cls, eq=eq, order=order, frozen=frozen)
    cls.__dataclass_fields__ = _declared(cls)
    methods: dict[str, Any] = {"__repr__": _describe}
    methods["__init__"] = _initialiser(list(fields(cls)), hasattr(cls, "__post_init__"))
    for name in ["eq"] * eq + ["lt", "le", "gt", "ge"] * order:
        methods[f"__{name}__"] = _comparison(getattr(_operator, name))
    if frozen:
        methods |= {"__setattr__": _refuse, "__delattr__": _refuse}
    if eq and vars(cls).get("__hash__") is None:
        cls.__hash__ = (lambda self: hash(_key(self))) if frozen else None
    for name, method in methods.items():
        if name not in vars(cls):
            setattr(cls, name, method)
    return cls
