"""Seeded random matrices, against dense arithmetic. `SEED` comes from the test."""

import numpy as np
import taichi as ti
from taichi.linalg import LinearOperator, MatrixFreeBICGSTAB, MatrixFreeCG, SparseCG, SparseMatrix, SparseSolver

ti.init(arch=ti.cpu)
np.random.seed(SEED)
PRECISIONS = (ti.f32, np.float32, 1e-6), (ti.f64, np.float64, 1e-12)


def scattered(height, width):
    density = np.random.choice([1.5, 4, 30]) / max(width, 1)
    return np.random.randn(height, width) * (np.random.rand(height, width) < density)


def sparse(dense, dtype=ti.f64):
    rows, columns = np.nonzero(dense)
    return SparseMatrix.from_triplets(dense.shape, rows, columns, dense[rows, columns], dtype)


def dominant(dense):
    return dense + np.diag(np.abs(dense).sum(1) + 0.1)


def positive(size):
    half = scattered(size, size)
    return dominant(half + half.T)


def badly_scaled(size):
    scales = 10 ** np.random.uniform(-2, 2, size)
    return positive(size) * np.outer(scales, scales)


def saddle(size):
    """Symmetric and indefinite, with zeros on the diagonal."""
    dense, count = positive(size), size // 3
    dense[:count, :count] = 0
    dense[:count, count : 2 * count] = dominant(scattered(count, count))
    return np.triu(dense) + np.triu(dense, 1).T


def shuffled(size):
    """Its large entries are off the diagonal, so that rows must be exchanged."""
    return dominant(scattered(size, size))[np.random.permutation(size)] + np.random.choice([0, 1e-13]) * np.eye(size)


def floating(size):
    """The Laplacian of a graph, which is singular."""
    weights = np.round(8 * np.abs(scattered(size, size)))
    weights = weights + weights.T
    return np.diag(weights.sum(1)) - weights


def backward_error(dense, x, b):
    x = x.astype(np.float64)
    return np.abs(dense @ x - b).max() / (np.abs(dense) @ np.abs(x) + np.abs(b) + 1e-300).max()


def direct_solvers():
    families = (
        (positive, "LLT LDLT LU"),
        (badly_scaled, "LLT LDLT LU"),
        (lambda size: -positive(size), "LDLT LU"),
        (saddle, "LDLT LU"),
        (lambda size: dominant(scattered(size, size)), "LU"),
        (shuffled, "LU"),
    )
    # The largest has panels that are wider than one pass of a product takes.
    for size in 1, 2, np.random.randint(3, 20), np.random.randint(20, 100), np.random.randint(280, 340):
        for family, (make, kinds) in enumerate(families):
            dtype, numpy_type, allowed = PRECISIONS[np.random.randint(2)]
            dense, b = make(size).astype(numpy_type).astype(np.float64), np.random.randn(size)
            for kind in "LLT", "LDLT", "LU":
                if kind != "LU" and not np.array_equal(dense, dense.T):
                    continue
                solver = SparseSolver(dtype, kind, ["AMD", "COLAMD"][np.random.randint(2)])
                # The analysis is of another pattern, and must not be trusted.
                solver.analyze_pattern(sparse(np.eye(size), dtype))
                solver.factorize(sparse(dense if kind == "LU" or size % 2 else np.tril(dense), dtype))
                case = size, family, kind, dtype
                if kind in kinds.split():
                    error = backward_error(dense, solver.solve(b), b)
                    assert solver.info() and error < 100 * allowed, (case, error)
                elif size > 2:
                    assert not solver.info() and np.isnan(solver.solve(b)).all(), case


def singular_matrices():
    for size in 2, 30, 200:
        dense = floating(size)
        b = dense @ np.random.randn(size)
        for kind in "LLT", "LDLT", "LU":
            solver = SparseSolver(ti.f64, kind)
            solver.compute(sparse(dense))
            assert not solver.info() and backward_error(dense, solver.solve(b), b) < 1e-10, (size, kind)
            assert np.isnan(solver.solve(b + 1)).all() and not solver.info(), (size, kind)


def iterative_solvers():
    for size in 1, 7, 60:
        for dtype, numpy_type, allowed in PRECISIONS:
            b, tolerance = np.random.randn(size).astype(numpy_type), 100 * allowed
            symmetric, general = positive(size).astype(numpy_type), dominant(scattered(size, size)).astype(numpy_type)
            x, converged = SparseCG(sparse(symmetric, dtype), b, np.ones(size), 500, tolerance).solve()
            assert converged and np.linalg.norm(symmetric @ x - b) < 2 * tolerance * np.linalg.norm(b), (size, dtype)
            for solve, dense in (MatrixFreeCG, symmetric), (MatrixFreeCG, -symmetric), (MatrixFreeBICGSTAB, general):
                x, operator = np.ones(size, numpy_type), LinearOperator(lambda v, out: np.matmul(dense, v, out=out))
                assert solve(operator, b, x, tol=tolerance), (size, dtype, solve)
                assert np.linalg.norm(dense @ x - b) < 10 * tolerance, (size, dtype, solve)


def arithmetic():
    for _ in range(10):
        height, width, other = np.random.randint(0, 25, 3)
        a, b, c = scattered(height, width), scattered(height, width), scattered(width, other)
        A, B, C, vector = sparse(a), sparse(b), sparse(c), np.random.randn(width)
        for _ in range(10 if a.size else 0):
            i, j = np.random.randint(height), np.random.randint(width)
            A[i, j] = a[i, j] = np.random.randn()
        for found, wanted in (A + B, a + b), (A - 2 * B, a - 2 * b), (A * B, a * b), (A.transpose(), a.T):
            assert np.array_equal(found.to_dense(), wanted)
        assert np.allclose((A @ C).to_dense(), a @ c, 0, 1e-12) and np.allclose(A @ vector, a @ vector, 0, 1e-12)


for check in direct_solvers, singular_matrices, iterative_solvers, arithmetic:
    check()
