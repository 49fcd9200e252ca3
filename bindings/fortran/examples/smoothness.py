"""How rough a surface is, and how each height should change to make it smoother."""

import taichi as ti

heights = loss = None


@ti.kernel
def measure(heights: ti.types.ndarray(), loss: ti.types.ndarray()):
    for i, j in ti.ndrange(heights.shape[0] - 1, heights.shape[1]):
        loss[None] += (heights[i + 1, j] - heights[i, j]) ** 2


@ti.kernel
def take_inside(surface: ti.types.ndarray(), heights: ti.types.ndarray()):
    for i, j in heights:
        heights[i, j] = surface[i + 1, j + 1]


def differentiate(surface):
    """Leaves the gradient in `heights.grad`. The surface's border is left out, so it has a shape of its own."""
    global heights, loss
    heights = ti.ndarray(ti.f64, (surface.shape[0] - 2, surface.shape[1] - 2), needs_grad=True)
    loss = ti.ndarray(ti.f64, (), needs_grad=True)
    take_inside(surface, heights)
    with ti.ad.Tape(loss):
        measure(heights, loss)
    return loss[None]
