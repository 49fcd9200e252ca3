"""What `match` takes values apart with. Each function gives a list of the parts, or None if the value has another form."""

from collections import deque
from typing import Any

# A single positional pattern matches the whole of one of these.
_WHOLE = (bool, bytes, dict, float, frozenset, int, list, set, str, tuple)


def sequence(value: Any, count: int, star: int | None) -> list | None:
    """`star` is the position of the pattern that takes the rest."""
    if not isinstance(value, (list, tuple, range, deque)):
        return None
    items = list(value)
    if star is None:
        return items if len(items) == count else None
    end = len(items) - (count - star - 1)
    return [*items[:star], items[star:end], *items[end:]] if end >= star else None


def mapping(value: Any, keys: tuple) -> list | None:
    """The last part has all the other keys."""
    if not isinstance(value, dict) or not all(key in value for key in keys):
        return None
    return [*(value[key] for key in keys), {key: item for key, item in value.items() if key not in keys}]


def instance(value: Any, kind: Any, positional: int, names: tuple) -> list | None:
    if not isinstance(value, kind):
        return None
    whole = [value] if kind in _WHOLE and positional == 1 else []
    members = getattr(kind, "__dataclass_fields__", {}).items()
    order = getattr(kind, "__match_args__", getattr(kind, "_fields", [name for name, own in members if own.init]))
    if not whole and positional > len(order):
        raise TypeError(f"{kind.__name__}() accepts {len(order)} positional sub-patterns ({positional} given)")
    wanted = [*order[:positional], *names]
    return whole + [getattr(value, name) for name in wanted] if all(hasattr(value, name) for name in wanted) else None
