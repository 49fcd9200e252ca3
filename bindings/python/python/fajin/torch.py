"""Kernels as differentiable functions of PyTorch's."""

import inspect
import threading
from collections.abc import Callable
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]

import fajin
from fajin import _native

__all__ = ["differentiable"]

# The engine has one tape for all threads.
_RECORDING = threading.Lock()


class differentiable:
    """A function that takes the kernel's other parameters, and returns its outputs as new tensors.

    Each keyword names a parameter that the kernel writes. Its value is the name of an input, for zeros of that one's
    shape and type, or a function that makes the tensor, and gets the inputs that its own parameters name.
    """

    def __init__(self, kernel: Callable[..., Any], /, **outputs: str | Callable[..., torch.Tensor]) -> None:
        self.__setstate__((kernel, outputs))

    # A copy of a module must call the copy's kernel, so this is no closure.
    def __getstate__(self) -> tuple[Any, ...]:
        return self._kernel, self._outputs

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._kernel, self._outputs = kernel, outputs = state
        whole = inspect.signature(kernel)
        inputs = whole.replace(parameters=[own for name, own in whole.parameters.items() if name not in outputs])
        self._makers = {name: _maker(name, how, whole, inputs) for name, how in outputs.items()}
        if not outputs:
            raise TypeError("name at least one parameter that the kernel writes, as in `differentiable(kernel, y='x')`")
        self._by_value = [
            name for name, own in inputs.parameters.items() if isinstance(own.annotation, type(fajin.f32))
        ]
        self.__signature__, self.__name__, self.__doc__ = inputs, kernel.__name__, kernel.__doc__

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        bound = self.__signature__.bind(*args, **keywords)
        bound.apply_defaults()
        given, is_recorded = bound.arguments, torch.is_grad_enabled()
        results = {name: make(given) for name, make in self._makers.items()}
        for name in self._by_value:
            if is_recorded and getattr(given[name], "requires_grad", False):
                raise TypeError(f"`{name}` is passed by value, and so would get no gradient; make it an ndarray")
        for name, result in results.items():
            if result.requires_grad:
                raise TypeError(
                    f"the output `{name}` starts from an input, whose gradient would be lost; add that afterwards"
                )
        returned = _Call.apply((self._kernel, results, list(given), is_recorded), *given.values())
        return returned[0] if len(returned) == 1 else returned


_Maker = Callable[[dict[str, Any]], torch.Tensor]


def _maker(output: str, how: Any, whole: inspect.Signature, inputs: inspect.Signature) -> _Maker:
    needed = [how] if isinstance(how, str) else list(inspect.signature(how).parameters)
    if output not in whole.parameters:
        raise TypeError(f"the kernel has no parameter `{output}`")
    if missing := [name for name in needed if name not in inputs.parameters]:
        raise TypeError(f"the output `{output}` is made from `{missing[0]}`, which is not an input of the kernel")
    if isinstance(how, str):
        return lambda given: given[how].new_zeros(given[how].shape)
    return lambda given: how(*(given[name] for name in needed))


def _tracked(value: Any, is_needed: bool) -> Any:
    """The same memory, with a gradient of its own, which no other call adds to."""
    if not isinstance(value, torch.Tensor):
        return value
    return value.detach().requires_grad_(is_needed and value.is_floating_point())


class _Call(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, call: tuple[Any, dict[str, torch.Tensor], list[str], bool], *values: Any) -> Any:
        kernel, outputs, names, is_recorded = call
        needs = [is_recorded and is_needed for is_needed in ctx.needs_input_grad[1:]]
        given = dict(zip(names, values, strict=True))
        results = list(outputs.values())
        ctx.inputs = [_tracked(value, is_needed) for value, is_needed in zip(values, needs, strict=True)]
        ctx.outputs = [_tracked(result, any(needs)) for result in results]
        tensors = {name: value for name, value in given.items() if isinstance(value, torch.Tensor)}
        versions = {name: tensor._version for name, tensor in tensors.items() if not tensor.is_inference()}

        arguments = dict(zip([*names, *outputs], ctx.inputs + ctx.outputs, strict=True))
        ctx.calls = _record(lambda: kernel(**arguments)) if any(needs) else kernel(**arguments)
        for name, version in versions.items():
            if tensors[name]._version != version:
                raise RuntimeError(f"the kernel has written to `{name}`, so name that among its outputs")
        # The tape holds the memory. These only let PyTorch see whether it has changed by the backward pass.
        ctx.save_for_backward(*(own for own in [*tensors.values(), *results] if any(needs)))
        ctx.mark_non_differentiable(*(result for result in results if not result.is_floating_point()))
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> Any:
        if torch.is_grad_enabled():
            raise RuntimeError("a kernel has first derivatives only, so its backward pass cannot `create_graph`")
        _ = ctx.saved_tensors
        inputs = [own.grad if isinstance(own, torch.Tensor) else None for own in ctx.inputs]
        for gradient in inputs:
            if gradient is not None:
                gradient.zero_()
        for output, gradient in zip(ctx.outputs, gradients, strict=True):
            if output.grad is not None:
                output.grad.copy_(gradient)
        ctx.calls.backward()
        # PyTorch frees only what it has saved itself, and a loss that is kept would keep all of this.
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            del ctx.inputs, ctx.outputs, ctx.calls
        return None, *(None if gradient is None else gradient.clone() for gradient in inputs)


def _record(work: Callable[[], Any]) -> Any:
    """A tape keeps what a later `kernel.grad` would not, such as the random numbers of this very call."""
    check, begin, end = (_native.member("taichi.ad", name) for name in ("_check_can_begin", "_begin_tape", "_end"))
    with _RECORDING:
        check()
        begin(False, False)
        try:
            work()
        finally:
            calls = end()
    return calls
