"""A sparse matrix's operators and methods, in both precisions."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


@ti.func
def couple(builder: ti.template(), i, j, weight):
    builder[i, i] += weight
    builder[i, j] -= weight


@ti.kernel
def fill(first: ti.types.sparse_matrix_builder(), second: ti.types.sparse_matrix_builder()):
    for i in range(3):
        couple(first, i, (i + 1) % 3, i + 1)
        second[i, 2 - i] += 0.5
    first[0, 0] += 10


for dtype, storage in (ti.f32, "col_major"), (ti.f64, "row_major"):
    first, second = (ti.linalg.SparseMatrixBuilder(3, 3, 20, dtype, storage) for _ in range(2))
    fill(first, second)
    A, B = first.build(), second.build()
    print(A.shape, A.n, A.m, A.dtype, A[0, 0], A[0, 2])
    for matrix in A, A + B, A - B, A * B, A @ B, 0.25 * A, A * 2.0, A.transpose():
        print(matrix, end="\n\n")
    A += B
    A -= 3.0 * B
    A[1, 0] = 1 / 3
    A[2, 2] = -1234567.0
    print(A, A[1, 0])

    field, ndarray = ti.field(dtype, 3), ti.ndarray(dtype, 3)
    field.fill(1)
    ndarray.fill(2)
    print((B @ field).tolist(), (B @ ndarray).to_numpy().tolist(), (B @ np.arange(3.0)).tolist(), (B @ field).dtype)
    print(first.build()[0, 0])

triplets = ti.Vector.ndarray(3, ti.f32, 3)
triplets.from_numpy(np.array([[0, 3, 1.5], [1, 0, -2], [0, 3, 1]], np.float32))
wide = ti.linalg.SparseMatrix(n=2, m=4, dtype=ti.f32)
wide.build_from_ndarray(triplets)
print(wide)
print(wide @ wide.transpose())
