"""`taichi.ad`: reverse mode on a tape, forward mode, and custom gradients."""

from typing import Any as _Any

import taichi as _ti
from _taichi_custom_gradients import grad_for, grad_replaced, no_grad

__all__ = ["FwdMode", "Tape", "clear_all_gradients", "grad_for", "grad_replaced", "no_grad"]


def clear_all_gradients() -> None:
    """Sets the `grad` of every field to zero. Those of ndarrays stay."""
    _clear("grad")


def _count(shape: tuple) -> int:
    count = 1
    for extent in shape:
        count *= extent
    return count


class Tape:
    """Records the kernels that are called inside it, and runs their gradients backwards when it ends."""

    def __init__(
        self, loss: _Any = None, clear_gradients: bool = True, validation: bool = False, grad_check: _Any = None
    ) -> None:
        if grad_check:
            assert isinstance(grad_check, list), "`grad_check` must be a list of fields"
        self.loss, self.clear_gradients, self.validation = loss, clear_gradients, validation
        self.entered = self.gradient_evaluated = False
        self._checked = grad_check or []
        self._calls = None

    def __enter__(self) -> "Tape":
        assert not self.entered, "a Tape can be entered only once"
        _check_can_begin()
        # Another library's tensor stands for an ndarray over its memory.
        loss = self.loss = _as_array(self.loss)
        if isinstance(loss, _ti.Field):
            if loss.shape != ():
                raise RuntimeError(f"the loss of a Tape must be a field of shape (), not {loss.shape}")
        elif not isinstance(loss, _ti.Ndarray):
            raise TypeError(f"the loss of a Tape must be a field, an ndarray or a tensor, not `{type(loss).__name__}`")
        elif _count(loss.shape) != 1:
            raise RuntimeError(f"the loss of a Tape must be an ndarray of one element, not of shape {loss.shape}")
        if _placed(loss, "grad") is None:
            raise RuntimeError("the loss has no gradient: make it with `needs_grad=True`")
        if self._checked:
            assert loss.dtype == _ti.f64, "`grad_check` needs a loss of f64: f32 is too coarse for differences"
            for number, field in enumerate(self._checked):
                assert _placed(field, "grad") is not None, f"item {number} of `grad_check` has no gradient"
        self.entered = True
        if self.clear_gradients and isinstance(loss, _ti.Field):
            _clear("grad")
        loss.fill(0)
        _begin_tape(self.validation, self._checked)
        return self

    def __exit__(self, kind: _Any, error: _Any, traceback: _Any) -> None:
        calls = _end()
        if kind is None:
            self._calls = calls
            self.grad()

    def grad(self) -> None:
        assert not self.gradient_evaluated, "the gradients of a Tape can be evaluated only once"
        assert self._calls is not None, "the gradients of a Tape are evaluated when its `with` block ends"
        calls, self._calls, self.gradient_evaluated = self._calls, None, True
        self.loss.grad.fill(1)
        if self._checked:
            from _taichi_grad_check import backward_and_check

            backward_and_check(calls, self.loss, self._checked)
        else:
            calls.backward()


class FwdMode:
    """Inside it, kernels also carry the derivative along the direction `seed` of `param` into each `dual`."""

    def __init__(self, loss: _Any, param: _Any, seed: _Any = None, clear_gradients: bool = True) -> None:
        self.loss, self.param, self.seed, self.clear_gradients = loss, param, seed, clear_gradients
        self.entered = False

    def __enter__(self) -> None:
        import numpy

        assert not self.entered, "a FwdMode can be entered only once"
        _check_can_begin()
        losses = self.loss if isinstance(self.loss, list) else [self.loss]
        for role, field in [("loss", loss) for loss in losses] + [("param", self.param)]:
            is_array = isinstance(field, (_ti.ScalarField, _ti.MatrixField, _ti.Ndarray))
            assert is_array, f"the `{role}` of a FwdMode must be a field or an ndarray of scalars, vectors or matrices"
            if _placed(field, "dual") is None:
                raise RuntimeError(f"the `{role}` of a FwdMode has no dual: make it with `needs_dual=True`")
        shape = self.param.dual.to_numpy().shape
        seed = numpy.array([] if self.seed is None else self.seed, dtype=numpy.float64)
        if seed.size == 0:
            if _count(shape) != 1:
                raise RuntimeError(f"a `param` of {_count(shape)} numbers needs a `seed` that has a weight for each")
            seed = numpy.ones(1)
        assert seed.size == _count(shape), f"the `seed` has {seed.size} numbers, but `param` has {_count(shape)}"
        self.entered = True
        if self.clear_gradients:
            _clear("dual")
        self.param.dual.from_numpy(seed.reshape(shape))
        _begin_forward()

    def __exit__(self, kind: _Any, error: _Any, traceback: _Any) -> None:
        _end()
        self.param.dual.fill(0)
