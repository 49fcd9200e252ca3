"""Work that is too much for a memory cap or a deadline."""

import numpy as np
import taichi as ti


def sparse(shape, rows, columns):
    return ti.linalg.SparseMatrix.from_triplets(shape, rows, columns, np.ones(len(rows)))


def tangle(size, shift):
    """A random graph, whose factors are nearly dense. With a `shift` its heavy entries are off the diagonal."""
    np.random.seed(1)
    links = sparse((size, size), *np.random.randint(0, size, (2, 4 * size)))
    return links + links.transpose() + 1e12 * sparse((size, size), np.arange(size), np.roll(np.arange(size), shift))


@ti.kernel
def fill(builder: ti.types.sparse_matrix_builder(), count: int):
    for _ in range(count):
        builder[0, 0] += 1
