"""No class can derive from `dict` or `tuple`, so these hold one instead."""

from typing import Any, Callable, Iterable, Iterator


class _Dict:
    __builtin_base__ = dict

    def __init__(self, entries: Any = (), /, **more: Any) -> None:
        self._entries: dict = dict(entries, **more)

    def __getitem__(self, key: Any) -> Any:
        return self._entries[key] if key in self._entries else self.__missing__(key)

    def __missing__(self, key: Any) -> Any:
        raise KeyError(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._entries[key] = value

    def copy(self) -> Any:
        new = object.__new__(type(self))
        new.__dict__.update(vars(self), _entries=dict(self._entries))
        return new

    __copy__ = copy
    __delitem__ = lambda self, key: self._entries.pop(key)
    __contains__ = lambda self, key: key in self._entries
    __iter__ = lambda self: iter(self._entries)
    __reversed__ = lambda self: reversed(list(self._entries))
    __len__ = lambda self: len(self._entries)

    def __or__(self, other: Any) -> Any:
        return self.copy().__ior__(other) if isinstance(other, dict) else NotImplemented

    def __ror__(self, other: Any) -> Any:
        if not isinstance(other, dict):
            return NotImplemented
        new = self.copy()
        new._entries = dict(other) | self._entries
        return new

    def __ior__(self, other: Any) -> Any:
        self._entries.update(other)
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entries, name)

    def __eq__(self, other: Any) -> bool:
        return self._entries == other


class OrderedDict(_Dict):
    def move_to_end(self, key: Any, last: bool = True) -> None:
        value = self._entries.pop(key)
        later = {} if last else dict(self._entries)
        if later:
            self._entries.clear()
        self._entries[key] = value
        self._entries.update(later)

    def popitem(self, last: bool = True) -> tuple:
        if last or not self._entries:
            return self._entries.popitem()
        key = next(iter(self._entries))
        return key, self._entries.pop(key)

    @classmethod
    def fromkeys(cls, iterable: Iterable, value: Any = None) -> "OrderedDict":
        return cls(dict.fromkeys(iterable, value))

    def __eq__(self, other: Any) -> bool:
        return self._entries == other and (not isinstance(other, OrderedDict) or list(self) == list(other))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({list(self.items()) or ''})"


class defaultdict(_Dict):
    def __init__(self, default_factory: Callable | None = None, entries: Any = (), /, **more: Any) -> None:
        self.default_factory, self._entries = default_factory, dict(entries, **more)

    def __missing__(self, key: Any) -> Any:
        if self.default_factory is None:
            raise KeyError(key)
        value = self._entries[key] = self.default_factory()
        return value

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.default_factory!r}, {self._entries!r})"


class Counter(_Dict):
    def __init__(self, items: Any = None, /, **more: int) -> None:
        self._entries = {}
        self.update(items, **more)

    def _count(self, sign: int, *sources: Any) -> None:
        counts = self._entries
        for source in sources:
            if isinstance(source, dict):
                for item, count in source.items():
                    counts[item] = counts.get(item, 0) + sign * count
            elif source is not None:
                for item in source:
                    counts[item] = counts.get(item, 0) + sign

    def update(self, items: Any = None, /, **more: int) -> None:
        self._count(1, items, more)

    def subtract(self, items: Any = None, /, **more: int) -> None:
        self._count(-1, items, more)

    def most_common(self, n: int | None = None) -> list[tuple]:
        return sorted(self.items(), key=lambda entry: -entry[1])[: n and max(n, 0)]

    def _combine(self, other: Any, function: Callable) -> Any:
        if not isinstance(other, Counter):
            return NotImplemented
        counts = {item: function(self[item], other[item]) for item in [*self, *other]}
        return Counter({item: count for item, count in counts.items() if count > 0})

    def _become(self, other: "Counter") -> "Counter":
        self._entries = other._entries
        return self

    def __missing__(self, key: Any) -> int:
        return 0

    def __eq__(self, other: Any) -> bool:
        if isinstance(other, Counter):
            return all(self[item] == other[item] for item in [*self, *other])
        return self._entries == other

    def __repr__(self) -> str:
        return f"{type(self).__name__}({dict(self.most_common()) or ''})"

    total = lambda self: sum(self.values())
    elements = lambda self: (item for item, count in self.items() for _ in range(count))
    __delitem__ = lambda self, key: self._entries.pop(key, None)
    __add__ = lambda self, other: self._combine(other, lambda a, b: a + b)
    __sub__ = lambda self, other: self._combine(other, lambda a, b: a - b)
    __or__ = lambda self, other: self._combine(other, max) if isinstance(other, Counter) else self._entries | other
    __ror__ = lambda self, other: other | self._entries
    __and__ = lambda self, other: self._combine(other, min)
    __iadd__ = lambda self, other: self._become(self + Counter(other))
    __isub__ = lambda self, other: self._become(self - Counter(other))
    __ior__ = lambda self, other: self._become(self | Counter(other))
    __iand__ = lambda self, other: self._become(self & Counter(other))


class _DequeMembers:
    """The rarer methods of `deque`."""

    def reverse(self: Any) -> None:
        self.extend([self.pop() for _ in range(len(self))])

    def insert(self: Any, index: int, item: Any) -> None:
        if len(self) == self.maxlen:
            raise IndexError("deque already at its maximum size")
        before = len(range(len(self))[:index])
        self.rotate(-before)
        self.appendleft(item)
        self.rotate(before)

    def index(self: Any, item: Any) -> int:
        for position, other in enumerate(self):
            if other is item or other == item:
                return position
        raise ValueError(f"{item!r} is not in deque")

    def remove(self: Any, item: Any) -> None:
        del self[self.index(item)]

    def count(self: Any, item: Any) -> int:
        return list(self).count(item)

    def copy(self: Any) -> deque:
        return deque(self, self.maxlen)

    __copy__ = copy

    def __deepcopy__(self: Any, memo: dict) -> deque:
        from copy import deepcopy

        if id(self) not in memo:
            memo[id(self)] = (self, deque((), self.maxlen))
            memo[id(self)][1].extend(deepcopy(item, memo) for item in self)
        return memo[id(self)][1]


class _Record:
    __builtin_base__ = tuple
    _fields: tuple
    _field_defaults: dict
    _values: tuple

    def __init__(self, /, *values: Any, **named: Any) -> None:
        if named or len(values) != len(self._fields):
            rest, known = self._fields[len(values) :], self._field_defaults | named
            if len(values) > len(self._fields) or not set(named) <= set(rest) <= set(known):
                raise TypeError(f"{type(self).__name__}() takes each of {', '.join(self._fields)} once")
            values += tuple(known[name] for name in rest)
        vars(self).update(zip(self._fields, values), _values=values)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._fields:
            raise AttributeError("can't set attribute")
        object.__setattr__(self, name, value)

    def __iter__(self) -> Iterator:
        return iter(self._values)

    def __eq__(self, other: Any) -> bool:
        return self._values == other

    def __hash__(self) -> int:
        return hash(self._values)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in zip(self._fields, self))})"

    __plain__ = lambda self: self._values
    __getitem__ = lambda self, index: self._values[index]
    __len__ = lambda self: len(self._values)
    __lt__ = lambda self, other: self._values < other
    __le__ = lambda self, other: self._values <= other
    __gt__ = lambda self, other: self._values > other
    __ge__ = lambda self, other: self._values >= other
    __add__ = lambda self, other: self._values + other
    __radd__ = lambda self, other: other + self._values
    __mul__ = __rmul__ = lambda self, count: self._values * count
    count = lambda self, item: self._values.count(item)
    index = lambda self, item: self._values.index(item)
    _make: Any = classmethod(lambda cls, values: cls(*values))
    _asdict = lambda self: dict(zip(self._fields, self._values))
    _replace = lambda self, **changes: type(self)(**(self._asdict() | changes))


def namedtuple(typename: str, field_names: str | Iterable[str], *, defaults: Iterable | None = None) -> Any:
    names = tuple(field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names)
    last = tuple(defaults or ())
    if len(last) > len(names):
        raise TypeError("Got more default values than field names")
    if len(set(names)) < len(names) or any(name.startswith("_") for name in names):
        raise ValueError("field names must differ, and cannot start with an underscore")
    by_name = dict(zip(names[len(names) - len(last) :], last))
    return type(typename, (_Record,), {"_fields": names, "_field_defaults": by_name})
