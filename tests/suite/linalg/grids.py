"""Systems whose factors are large enough to be cut into branches."""

import numpy as np
import taichi as ti

np.random.seed(2)


def grids(count, side, wind):
    """So many that do not touch. With a `wind` the matrix is not symmetric."""
    cells = np.arange(count * side * side).reshape(count, side, side)
    near = np.concatenate([cells[:, 1:].ravel(), cells[:, :, 1:].ravel()])
    far = np.concatenate([cells[:, :-1].ravel(), cells[:, :, :-1].ravel()])
    weights = -np.random.rand(len(near))
    rows, columns = np.concatenate([cells.ravel(), near, far]), np.concatenate([cells.ravel(), far, near])
    values = np.concatenate([np.full(cells.size, 4.0), weights, weights * (1 - wind)])
    return ti.linalg.SparseMatrix.from_triplets((cells.size, cells.size), rows, columns, values)


for method, ordering, matrix in [
    ("LLT", "AMD", grids(1, 100, 0)),
    ("LU", "COLAMD", grids(1, 90, 0.5)),
    ("LDLT", "AMD", grids(5, 50, 0)),
]:
    solver, wanted = ti.linalg.SparseSolver(ti.f64, method, ordering), np.random.rand(matrix.shape[0])
    solver.compute(matrix)
    found = solver.solve(matrix @ wanted)
    assert np.abs(found - wanted).max() < 1e-13, method
    print(hash(tuple(found.tolist())))
