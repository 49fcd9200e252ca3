"""`taichi.linalg`: sparse matrices, and solvers of linear systems."""

from taichi.linalg.matrixfree_cg import LinearOperator, MatrixFreeBICGSTAB, MatrixFreeCG
from taichi.linalg.sparse_cg import SparseCG
from taichi.linalg.sparse_matrix import SparseMatrix, SparseMatrixBuilder
from taichi.linalg.sparse_solver import SparseSolver

__all__ = [
    "LinearOperator",
    "MatrixFreeBICGSTAB",
    "MatrixFreeCG",
    "SparseCG",
    "SparseMatrix",
    "SparseMatrixBuilder",
    "SparseSolver",
]
