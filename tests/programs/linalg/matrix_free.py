"""The matrix-free solvers on each kind of vector. Every operator here is diagonal, so the answers are plain."""

import numpy as np
import taichi as ti
from taichi.linalg import LinearOperator, MatrixFreeBICGSTAB, MatrixFreeCG

ti.init(arch=ti.cpu)
gain = 1.0


@ti.kernel
def stretch(v: ti.template(), out: ti.template()):
    for I in ti.grouped(v):
        out[I] = gain * (1 + abs(I[0])) * v[I]


def rounded(x):
    return np.round((x if isinstance(x, np.ndarray) else x.to_numpy()).astype(np.float64), 3).tolist()


def in_blocks():
    field = ti.field(ti.f32)
    ti.root.pointer(ti.i, 2).dense(ti.i, 2).place(field)
    field[2] = 0
    return field


for solve in MatrixFreeCG, MatrixFreeBICGSTAB:
    for make in (
        lambda: ti.field(ti.f32, 3, offset=-1),
        lambda: ti.Vector.field(2, ti.f64, (2, 1)),
        lambda: ti.Matrix.field(1, 2, ti.f32, 2),
        lambda: ti.ndarray(ti.f32, 3),
        lambda: ti.Vector.ndarray(2, ti.f32, 2),
        lambda: np.zeros((2, 1, 1, 2)),
        in_blocks,
    ):
        b, x = make(), make()
        b.fill(12)
        print(solve(LinearOperator(stretch), b, x, tol=1e-4), rounded(x))

# Each solve compiles the operator for vectors of its own, so that it sees a changed global.
b, x = ti.field(ti.f64, 2), ti.field(ti.f64, 2)
b.fill(12)
operator = LinearOperator(stretch)
for gain in 2.0, -4.0:
    print(MatrixFreeCG(operator, b, x), rounded(x))
print(MatrixFreeCG(operator, b, x, maxiter=0))
x.fill(0)
MatrixFreeCG(LinearOperator(lambda v, out: out.copy_from(v)), b, x, quiet=False)
