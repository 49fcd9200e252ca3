"""Each solver on the bending of a rod, whose answer is 5, 8, 9, 8, 5."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)
N = 5


@ti.kernel
def assemble(builder: ti.types.sparse_matrix_builder(), stiffness: ti.f64):
    for i in range(N):
        builder[i, i] += 2 * stiffness
        if i > 0:
            builder[i, i - 1] -= stiffness
            builder[i - 1, i] -= stiffness


@ti.kernel
def rod(v: ti.template(), out: ti.template()):
    for i in range(N):
        out[i] = 2 * v[i]
        if i > 0:
            out[i] -= v[i - 1]
        if i < N - 1:
            out[i] -= v[i + 1]


def shown(x):
    numbers = x if isinstance(x, np.ndarray) else x.to_numpy()
    return (
        "array" if x is numbers else "ndarray" if isinstance(x, ti.Ndarray) else "field",
        str(numbers.dtype),
        np.round(numbers.astype(np.float64), 3).tolist(),
    )


for dtype in ti.f32, ti.f64:
    builder = ti.linalg.SparseMatrixBuilder(N, N, 100, dtype)
    assemble(builder, 1.0)
    A = builder.build()
    field, ndarray = ti.field(dtype, N), ti.ndarray(dtype, N)
    field.fill(2)
    ndarray.fill(2)
    for kind, ordering, b in ("LLT", "AMD", field), ("LDLT", "COLAMD", ndarray), ("LU", "COLAMD", field.to_numpy()):
        solver = ti.linalg.SparseSolver(dtype, kind, ordering)
        solver.analyze_pattern(A)
        solver.factorize(A)
        print(kind, *shown(solver.solve(b)), solver.info())
    assemble(builder, 2.0)
    solver.compute(builder.build())
    print(*shown(solver.solve(field)))

    x, converged = ti.linalg.SparseCG(A, ndarray).solve()
    print("CG", *shown(x), converged)
    for solve in ti.linalg.MatrixFreeCG, ti.linalg.MatrixFreeBICGSTAB:
        x = ti.field(dtype, N)
        print(solve(ti.linalg.LinearOperator(rod), field, x, tol=1e-4), *shown(x))
