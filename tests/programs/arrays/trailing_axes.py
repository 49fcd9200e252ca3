"""A view of an ndarray or a field of scalars gives its trailing axes to an element, as plain memory does."""
import numpy as np
import taichi as ti

ti.init()


@ti.kernel
def lengths(points: ti.types.ndarray(dtype=ti.types.vector()), out: ti.types.ndarray()):
    for i in points:
        out[i] = points[i].norm_sqr()


@ti.kernel
def flip(blocks: ti.types.ndarray(dtype=ti.types.matrix(2, 2, ti.f32), ndim=1, names=("N",))):
    for i in blocks:
        blocks[i] = blocks[i].transpose()


@ti.kernel
def element_rank(cells: ti.types.ndarray(dtype=ti.types.tensor(), ndim=1)) -> int:
    return len(cells.element_shape)


grid = ti.ndarray(ti.f32, (3, 4), needs_grad=True)
grid.from_numpy(np.arange(12).reshape(3, 4))
out = ti.ndarray(ti.f32, 4, needs_grad=True)
for view in grid[...], grid.T, grid[::-1, 1::2]:
    out.fill(0)
    lengths(view, out)
    print(out.to_numpy())
out.grad.fill(1)
lengths.grad(grid[:, :2], out)
print(grid.grad.to_numpy().tolist())

stack = ti.field(ti.f32, (2, 2, 2), names=("N", "row", "column"))
stack.from_numpy(np.arange(8).reshape(2, 2, 2))
flip(stack[:])
print(stack.to_numpy().reshape(-1), element_rank(out), element_rank(grid[:]), element_rank(stack.T))

others = (ti.f32, (2, 2, 3)), (ti.i32, (2, 2, 2)), (ti.math.vec2, (2, 2))
for wrong in stack, grid[:], *(ti.ndarray(*other)[:] for other in others):
    try:
        flip(wrong)
    except (TypeError, ValueError) as error:
        print(next(line for line in str(error).splitlines() if line).removeprefix("error: "))
