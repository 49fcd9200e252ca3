"""What a builder and a matrix can do that Taichi's cannot."""

import numpy as np
import taichi as ti
from taichi.linalg import SparseMatrix, SparseMatrixBuilder

ti.init(arch=ti.cpu)

SIZE, ROUNDS = 50, 100
calls = ti.field(ti.i32, ())
builder = SparseMatrixBuilder(SIZE, max_num_triplets=4)


@ti.kernel
def overfill(builder: ti.types.sparse_matrix_builder()):
    calls[None] += 1
    for turn, i in ti.ndrange(ROUNDS, SIZE):
        builder[i, (i + turn) % SIZE] += 1
        if turn == 0:
            builder[ti.Vector([i, i])] -= ti.u8(3)


# Two calls add up, and `build` starts afresh.
overfill(builder)
overfill(builder)
A = builder.build()
print(calls[None], A.nnz, np.array_equal(A.to_dense(), 4 - 6 * np.eye(SIZE)), builder.build().nnz)


@ti.kernel
def through_a_global(row: ti.i64):
    builder[row, ti.u16(1)] += 0.1


through_a_global(7)
builder.print_triplets()
print(builder.build().to_triplets())

A = SparseMatrix.from_triplets((2, 3), [1, 0, 1], [2, 0, 2], [1.0, 4.0, 5.0])
print(A.dtype, A.nnz, A[-1, -1], isinstance(A, SparseMatrix))
print(-A / 4, 2 * A, np.float32(0.5) * A, A * np.int64(3), sep="\n")
same = A
A += A
print(same is A, A[0, 0], (A - A).nnz, (A + SparseMatrix(2, 3)).dtype)

points = ti.Vector.field(3, ti.f32, 1)
points[0] = [1, 2, 3]
print(A @ points, A @ [1, 0, 0], A @ np.ones((3, 1), np.int32))
print(SparseMatrix(1000, 1000), SparseMatrix(0, 0).shape)
