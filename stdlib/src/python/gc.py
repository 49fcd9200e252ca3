"""The engine decides when to look for cycles, so `disable` changes only what `isenabled` answers."""

_is_enabled = True


def collect(generation: int = 2) -> int:
    _collect()
    return 0


def enable() -> None:
    global _is_enabled
    _is_enabled = True


def disable() -> None:
    global _is_enabled
    _is_enabled = False


def isenabled() -> bool:
    return _is_enabled
