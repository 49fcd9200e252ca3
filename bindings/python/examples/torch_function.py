"""A kernel as a differentiable function of PyTorch's: it learns the stiffness that makes a spring end at a target."""

from typing import Any

import torch

import fajin as ti

ti.init(default_fp=ti.f64)

STEPS, DT = 200, 0.005


@ti.kernel
def swing(stiffness: ti.types.ndarray(), end: ti.types.ndarray()) -> None:
    for n in end:
        position, velocity = 1.0, 0.0
        for _ in range(STEPS):
            velocity -= DT * stiffness[n] * position
            position += DT * velocity
        end[n] = position


class Swing(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, stiffness: torch.Tensor) -> torch.Tensor:
        # Detached, so that the kernel's gradients are its own, and PyTorch alone adds to `stiffness.grad`.
        ctx.stiffness, ctx.end = stiffness.detach(), torch.zeros_like(stiffness)
        swing(ctx.stiffness, ctx.end)
        return ctx.end.clone()

    @staticmethod
    def backward(ctx: Any, end_grad: torch.Tensor) -> torch.Tensor:
        stiffness, end = ctx.stiffness.detach().requires_grad_(), ctx.end.detach().requires_grad_()
        end.grad = end_grad.clone()
        swing.grad(stiffness, end)
        return stiffness.grad


if __name__ == "__main__":
    targets = torch.tensor([0.5, 0.0, -0.5], dtype=torch.float64)
    stiffness = torch.ones(3, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.SGD([stiffness], lr=2)
    for step in range(61):
        optimiser.zero_grad()
        loss = (Swing.apply(stiffness) - targets).square().sum()
        loss.backward()
        optimiser.step()
        if step % 20 == 0:
            print(f"step {step:2}  loss {loss.item():.6f}  stiffness {stiffness.detach().numpy().round(2)}")
