"""A system that has no solution, or a solver that does not find it, never passes for an answer."""

import numpy as np
import taichi as ti
from taichi.linalg import LinearOperator, MatrixFreeBICGSTAB, MatrixFreeCG, SparseCG, SparseMatrix, SparseSolver


def sparse(rows, dtype=ti.f64):
    dense = np.array(rows, np.float64)
    return SparseMatrix.from_triplets(dense.shape, *np.nonzero(dense), dense[np.nonzero(dense)], dtype)


def attempt(work):
    try:
        print(work())
    except ti.TaichiRuntimeError as error:
        print(str(error).splitlines()[0])


def direct(kind, A, b):
    solver = SparseSolver(A.dtype, kind)
    solver.compute(A)
    before, x = solver.info(), solver.solve(np.array(b, np.float64))
    return kind, before, np.round(A @ x, 4).tolist(), solver.info()


@ti.kernel
def ramp(v: ti.template(), out: ti.template()):
    for i in v:
        out[i] = i * v[i]


@ti.kernel
def crooked(v: ti.template(), out: ti.template()):
    for i in v:
        out[i] = v[i] + 1


for debug in False, True:
    ti.init(arch=ti.cpu, debug=debug)
    for name, A, b in (
        ("indefinite", sparse([[1, 2], [2, 1]]), [3, 4]),
        ("no diagonal", sparse([[0, 2], [2, 0]]), [3, 4]),
        ("singular", sparse([[1, -1], [-1, 1]]), [3, 4]),
        ("singular, with solutions", sparse([[1, -1], [-1, 1]]), [3, -3]),
        ("singular but for rounding", sparse([[0.1, 0.3], [0.3, 0.9]], ti.f32), [3, 4]),
        ("an empty row", sparse([[0, 1, 0], [1, 0, 0], [0, 0, 0]]), [1, 1, 1]),
        ("NaN", sparse([[1, 0], [0, np.nan]]), [3, 4]),
        ("an infinite vector", sparse([[1]]), [np.inf]),
        ("overflow", sparse([[1e-30]], ti.f32), [1e30]),
    ):
        print(name)
        for kind in "LLT", "LDLT", "LU":
            attempt(lambda: direct(kind, A, b))

    attempt(lambda: SparseCG(sparse([[2, 1, 0], [1, 3, 1], [0, 1, 9]]), np.ones(3), max_iter=1).solve()[1])
    attempt(lambda: SparseCG(sparse([[1, -1], [-1, 1]]), np.ones(2)).solve()[1])
    for solve in MatrixFreeCG, MatrixFreeBICGSTAB:
        for kernel, load, most in (
            (ramp, [0, 1, 1], 1),
            (ramp, [1, 0, 0], 50),
            (ramp, [0, np.nan, 0], 50),
            (crooked, [3] * 3, 50),
        ):
            b, x = ti.field(ti.f64, 3), ti.field(ti.f64, 3)
            b.from_numpy(np.array(load, np.float64))
            attempt(lambda: solve(LinearOperator(kernel), b, x, maxiter=most))
