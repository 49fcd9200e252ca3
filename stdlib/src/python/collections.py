"""No class can derive from `dict` or `tuple`, so these hold one instead."""

from dataclasses import dataclass as _dataclass
from dataclasses import field as _field
from dataclasses import replace as _replace
from typing import Any, Callable, Iterable

OrderedDict = dict


class defaultdict:
    __builtin_base__ = dict

    def __init__(self, default_factory: Callable, entries: Iterable = ()) -> None:
        self.default_factory, self._entries = default_factory, dict(entries)

    def __getitem__(self, key: Any) -> Any:
        if key not in self._entries:
            self._entries[key] = self.default_factory()
        return self._entries[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._entries[key] = value

    def copy(self) -> "defaultdict":
        new = object.__new__(type(self))
        new.__dict__.update(vars(self), _entries=dict(self._entries))
        return new

    __copy__ = copy
    __getattr__ = lambda self, name: getattr(self._entries, name)
    __delitem__ = lambda self, key: self._entries.pop(key)
    __contains__ = lambda self, key: key in self._entries
    __iter__ = lambda self: iter(self._entries)
    __len__ = lambda self: len(self._entries)
    __eq__ = lambda self, other: self._entries == other
    __repr__ = lambda self: f"defaultdict({self.default_factory!r}, {self._entries!r})"


class Counter(defaultdict):
    def __init__(self, items: Iterable = ()) -> None:
        super().__init__(int)
        self.update(items)

    def update(self, items: Iterable) -> None:
        for item in items:
            self[item] += items[item] if isinstance(items, dict) else 1

    def most_common(self, n: int | None = None) -> list[tuple]:
        return sorted(self.items(), key=lambda entry: -entry[1])[:n]

    __getitem__ = lambda self, key: self._entries.get(key, 0)
    __repr__ = lambda self: f"Counter({dict(self.most_common()) or ''})"


class deque:
    def __init__(self, iterable: Iterable = (), maxlen: int | None = None) -> None:
        self._items, self.maxlen = [], maxlen
        self.extend(iterable)

    def append(self, item: Any) -> None:
        self._items.append(item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.popleft()

    def appendleft(self, item: Any) -> None:
        self._items.insert(0, item)
        if self.maxlen is not None and len(self) > self.maxlen:
            self.pop()

    def extend(self, iterable: Iterable) -> None:
        for item in list(iterable):
            self.append(item)

    pop = lambda self: self._items.pop()
    popleft = lambda self: self._items.pop(0)
    clear = lambda self: self._items.clear()
    __copy__ = lambda self: deque(self, self.maxlen)
    __getitem__ = lambda self, index: self._items[index]
    __len__ = lambda self: len(self._items)
    __eq__ = lambda self, other: isinstance(other, deque) and self._items == other._items
    __repr__ = lambda self: f"deque({self._items}" + (")" if self.maxlen is None else f", maxlen={self.maxlen})")


class _Record:
    __builtin_base__ = tuple
    __plain__ = lambda self: tuple(vars(self).values())
    __getitem__ = lambda self, index: self.__plain__()[index]
    __iter__ = lambda self: iter(self.__plain__())
    __len__ = lambda self: len(self._fields)
    __lt__ = lambda self, other: self.__plain__() < tuple(other)
    _asdict = lambda self: vars(self)
    _replace = lambda self, **changes: _replace(self, **changes)


def namedtuple(typename: str, field_names: str | Iterable[str]) -> type:
    names = tuple(field_names.replace(",", " ").split() if isinstance(field_names, str) else field_names)
    members = {"_fields": names, "_members": {name: _field() for name in names}}
    members["__eq__"] = lambda self, other: self.__plain__() == other
    return _dataclass(type(typename, (_Record,), members), frozen=True)
