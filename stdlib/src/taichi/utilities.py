"""The names of `taichi` that are plain Python: colours, log levels and hints."""

from typing import Any as _Any

import taichi as _ti

TRACE, DEBUG, INFO, WARN, ERROR, CRITICAL = _LEVELS = ("trace", "debug", "info", "warn", "error", "critical")
_level = INFO


class extension:
    """Taichi's names for the features that a back end may have."""

    adstack, assertion, bls, data64, extfunc = "adstack", "assertion", "bls", "data64", "extfunc"
    mesh, quant, quant_basic, sparse = "mesh", "quant", "quant_basic", "sparse"


def set_logging_level(level: str) -> None:
    global _level
    if level not in _LEVELS:
        raise ValueError(f"{level!r} is not a logging level")
    _level = level


def is_logging_effective(level: str) -> bool:
    return _LEVELS.index(level) >= _LEVELS.index(_level)


def hex_to_rgb(color: int) -> tuple:
    return tuple((color >> shift & 255) / 255 for shift in (16, 8, 0))


def rgb_to_hex(c: _Any) -> _Any:
    """Each of the three channels is a number, or an array of them."""
    red, green, blue = (c[channel] * 255 for channel in range(3))
    return _to_byte(red) << 16 | _to_byte(green) << 8 | _to_byte(blue)


def _to_byte(level: _Any) -> _Any:
    return level.clip(0, 255).astype("i4") if hasattr(level, "astype") else min(max(int(level), 0), 255)


def block_local(*fields: _Any) -> None:
    """A hint about a GPU's caches."""


def no_activate(*nodes: _Any) -> None:
    """A promise that the cells which a kernel writes are already active."""


def cache_read_only(*fields: _Any) -> None:
    """A hint about a GPU's caches."""


@_ti.func
def assume_in_range(val: _Any, base: _Any, low: _Any, high: _Any) -> _Any:
    return val
