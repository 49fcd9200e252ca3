from functools import wraps as _wraps
from typing import Any, Callable, Generator


class _Manager:
    def __init__(self, steps: Generator) -> None:
        self._steps = steps

    def __enter__(self) -> Any:
        return next(self._steps)

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: None) -> bool:
        try:
            next(self._steps) if error is None else self._steps.throw(error)
        except StopIteration as stop:
            return stop is not error
        raise RuntimeError("generator didn't stop")


def contextmanager(function: Callable) -> Callable:
    return _wraps(function)(lambda *args, **kwargs: _Manager(function(*args, **kwargs)))
