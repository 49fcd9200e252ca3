"""A kernel as a differentiable function of PyTorch's: it learns the stiffness that makes a spring end at a target."""

import torch

import fajin as ti
from fajin.torch import differentiable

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


end_of_swing = differentiable(swing, end="stiffness")

if __name__ == "__main__":
    targets = torch.tensor([0.5, 0.0, -0.5], dtype=torch.float64)
    stiffness = torch.ones(3, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.SGD([stiffness], lr=2)
    for step in range(61):
        optimiser.zero_grad()
        loss = (end_of_swing(stiffness) - targets).square().sum()
        loss.backward()
        optimiser.step()
        if step % 20 == 0:
            print(f"step {step:2}  loss {loss.item():.6f}  stiffness {stiffness.detach().numpy().round(2)}")
