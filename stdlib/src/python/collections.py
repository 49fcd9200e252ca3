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
