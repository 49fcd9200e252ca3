"""`Tape(grad_check=...)`: compares a gradient with central differences along one direction that moves every number."""

from typing import Any

import numpy as np
import taichi as ti
from taichi.ad import _name

TOLERANCE = 0.01
# A large step suffers from curvature and a small one from rounding, so agreement at any of them will do.
STEPS = [2.0**-power for power in range(3, 30, 2)]
GOLDEN_RATIO = 0.6180339887498949


def parts(field: Any) -> list:
    """The real members of a struct field, or else the field."""
    if isinstance(field, ti.StructField):
        return [part for key in field.keys for part in parts(field.get_member_field(key))]
    return [] if field.grad is None else [field]


def total(loss: Any) -> float:
    return float(loss.to_numpy().sum())


def loss_at(calls: Any, loss: Any, field: Any, values: Any) -> float:
    calls.rewind()
    field.from_numpy(values)
    calls.forward()
    return total(loss)


def check(calls: Any, loss: Any, recorded_loss: float, field: Any, gradient: Any) -> None:
    calls.rewind()
    start = field.to_numpy()
    direction = (0.25 + np.arange(1, start.size + 1) * GOLDEN_RATIO % 1.0).reshape(start.shape)
    claimed = float(np.sum(gradient * direction))
    try:
        repeated = loss_at(calls, loss, field, start)
        if abs(repeated - recorded_loss) > 1e-6 * max(abs(recorded_loss), 1.0):
            raise ti.TaichiRuntimeError(
                f"`grad_check` cannot repeat the tape: it now gives the loss {repeated:.9g}, not {recorded_loss:.9g}. "
                "Assign to elements before the kernels, not between them"
            )
        slopes = []
        for step in STEPS:
            above, below = (loss_at(calls, loss, field, start + signed * direction) for signed in (step, -step))
            slopes.append((above - below) / (2.0 * step))
            if abs(slopes[-1] - claimed) <= TOLERANCE * abs(claimed):
                return
        raise ti.TaichiAssertionError(
            f"the gradient of {_name(field)} fails the check: it gives the slope {claimed:.6g}, "
            f"but finite differences give {slopes[len(slopes) // 2]:.6g}"
        )
    finally:
        field.from_numpy(start)


def backward_and_check(calls: Any, loss: Any, fields: list) -> None:
    recorded_loss = total(loss)
    groups = [[] if field is loss else parts(field) for field in fields]
    earlier = [[part.grad.to_numpy() for part in group] for group in groups]
    calls.backward()
    gradients = [[part.grad.to_numpy() - old for part, old in zip(*pair)] for pair in zip(groups, earlier)]
    try:
        for number, group in enumerate(groups):
            for part, gradient in zip(group, gradients[number]):
                check(calls, loss, recorded_loss, part, gradient)
            if group:
                print("variable", number, "passes grad check")
    finally:
        calls.undo_rewinds()
