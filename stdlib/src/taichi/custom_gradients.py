"""The decorators of `taichi.ad`. The Python package runs this file in CPython, so that no argument is converted."""

from typing import Any as _Any

import taichi as _ti
from taichi.ad import _as_one_call, _is_on_tape


def _frozen(value: _Any) -> _Any:
    """A vector or matrix may be changed, or be a view of a cell, so the tape keeps a copy."""
    return value * 1 if isinstance(value, _ti.Matrix) else value


def _named_like(func: _Any, wrapper: _Any) -> _Any:
    wrapper.__name__ = getattr(func, "__name__", "function")
    return wrapper


def _call_as_one(forward: _Any, backward: _Any) -> _Any:
    """The result does not pass through the engine either."""
    results = []
    _as_one_call(lambda: results.append(forward()), backward)
    return results[0]


def grad_replaced(func: _Any) -> _Any:
    """On a tape, the function that `grad_for` names stands for the gradients of all the kernels that `func` calls."""

    def replaced(*args: _Any, **kwargs: _Any) -> _Any:
        if not _is_on_tape():
            return func(*args, **kwargs)
        kept, named = [_frozen(value) for value in args], {name: _frozen(value) for name, value in kwargs.items()}

        def backward() -> None:
            if primal.grad is None:
                raise RuntimeError(f"`{primal.__name__}` has no gradient: give it one with `ti.ad.grad_for`")
            primal.grad(*kept, **named)

        return _call_as_one(lambda: func(*args, **kwargs), backward)

    primal: _Any = replaced
    primal.grad = None
    return _named_like(func, primal)


def grad_for(primal: _Any) -> _Any:
    def attach(func: _Any) -> _Any:
        if getattr(primal, "grad", primal) is not None:
            raise RuntimeError("`grad_for` takes a `ti.ad.grad_replaced` function that has no gradient yet")
        primal.grad = func
        return func

    return attach


def no_grad(func: _Any) -> _Any:
    """No derivative flows through the kernels that `func` calls."""

    def replaced(*args: _Any, **kwargs: _Any) -> _Any:
        return _call_as_one(lambda: func(*args, **kwargs), lambda: None)

    primal: _Any = replaced
    primal.grad = lambda *args, **kwargs: None
    return _named_like(func, primal)
