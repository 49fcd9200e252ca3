"""Each misuse of `ti.linalg` gets an error that names its cause."""

import numpy as np
import taichi as ti
from taichi.linalg import LinearOperator, MatrixFreeCG, SparseCG, SparseMatrix, SparseMatrixBuilder, SparseSolver

ti.init(arch=ti.cpu)
builder, square, wide = SparseMatrixBuilder(2, 3), SparseMatrix(2), SparseMatrix(2, 3)
Builder = ti.types.sparse_matrix_builder()


@ti.kernel
def add(K: Builder, row: ti.i64, column: ti.i32):
    K[row, column] += 1


@ti.kernel
def misuse(K: Builder, way: ti.template()):
    if ti.static(way == "assign"):
        K[0, 0] = 1
    elif ti.static(way == "multiply"):
        K[0, 0] *= 2
    elif ti.static(way == "read"):
        K[0, 0] += K[1, 1] * 2
    elif ti.static(way == "block"):
        K[0, 0] += ti.Matrix.identity(float, 2)
    elif ti.static(way == "fraction"):
        K[0.5, 0] += 1
    else:
        K[0] += 1


def built(row, column):
    add(builder, row, column)
    return builder.build()


def deactivated():
    add(builder, 0, 0)
    ti.deactivate_all_snodes()
    return builder.build()


def solved(b):
    solver = SparseSolver()
    solver.compute(square)
    return solver.solve(b)


def checked():
    ti.init(arch=ti.cpu, debug=True)
    add(SparseMatrixBuilder(2, 3), 1, 3)


identity = LinearOperator(lambda x, out: out.copy_from(x))
for mistake in (
    lambda: built(2, 0),
    lambda: built(0, -1),
    lambda: built(2**32, 0),
    deactivated,
    lambda: built(1, 2),
    *(lambda way=way: misuse(builder, way) for way in ("assign", "multiply", "read", "block", "fraction", "one index")),
    lambda: add(square, 0, 0),
    lambda: builder[0, 0],
    lambda: SparseMatrixBuilder(-1),
    lambda: SparseMatrixBuilder(2, dtype=ti.i32),
    lambda: SparseMatrix(2, storage_format="blocks"),
    lambda: square[2, 0],
    lambda: square[0],
    lambda: square + wide,
    lambda: wide @ square,
    lambda: square + 1,
    lambda: square @ 1,
    lambda: square / 0,
    lambda: wide @ np.ones(2),
    lambda: square.build_from_ndarray(ti.ndarray(ti.f32, 4)),
    lambda: SparseMatrix.from_triplets((2, 2), [0.5], [0], [1]),
    lambda: SparseMatrix.from_triplets((2, 2), [0, 1], [0], [1]),
    lambda: SparseMatrix.from_scipy(np.eye(2)),
    lambda: SparseSolver(solver_type="QR"),
    lambda: SparseSolver(ordering="METIS"),
    lambda: SparseSolver().compute(builder),
    lambda: SparseSolver().compute(wide),
    lambda: SparseSolver().solve(np.ones(2)),
    lambda: solved(np.ones(3)),
    lambda: SparseCG(square, np.ones(2), np.ones(3)),
    lambda: SparseCG(square, np.ones(2), atol=-1),
    lambda: MatrixFreeCG(square, ti.field(ti.f32, 2), ti.field(ti.f32, 2)),
    lambda: MatrixFreeCG(identity, [1, 2], ti.field(ti.f32, 2)),
    lambda: MatrixFreeCG(identity, ti.field(ti.f32, 2), ti.field(ti.f64, 2)),
    lambda: MatrixFreeCG(identity, ti.field(ti.f32, 2), ti.field(ti.f32, 3)),
    checked,
):
    try:
        print(mistake())
    except Exception as error:
        print(f"{type(error).__name__}: {str(error).splitlines()[0]}")
