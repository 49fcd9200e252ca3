"""`ti.linalg` with CPython's own NumPy and SciPy."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg

import fajin as ti
from fajin.linalg import LinearOperator, MatrixFreeCG, SparseCG, SparseMatrix, SparseMatrixBuilder, SparseSolver


def laplacian(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(line, line).tocsc()


@pytest.mark.parametrize("layout", ["coo", "csr", "csc", "lil", "bsr"])
@pytest.mark.parametrize("kind, dtype", [(np.float32, ti.f32), (np.float64, ti.f64), (np.int64, ti.f64)])
def test_a_matrix_goes_to_scipy_and_back(layout, kind, dtype):
    dense = (np.random.default_rng(1).normal(size=(6, 9)) * 3).clip(0).astype(kind)
    matrix = SparseMatrix.from_scipy(scipy.sparse.coo_array(dense).asformat(layout))
    assert (matrix.shape, matrix.dtype, matrix[2, 5]) == ((6, 9), dtype, dense[2, 5])
    back = matrix.to_scipy()
    assert back.format == "csr" and back.dtype == matrix.to_dense().dtype
    assert np.array_equal(back.toarray(), dense)


def test_an_empty_matrix_converts_and_a_complex_one_is_refused():
    assert SparseMatrix.from_scipy(scipy.sparse.csr_matrix((3, 2)), ti.f32).to_scipy().shape == (3, 2)
    with pytest.raises(TypeError, match="complex"):
        SparseMatrix.from_scipy(1j * laplacian(2))


def test_only_a_sparse_matrix_changes_in_place():
    matrix = same_matrix = SparseMatrix.from_scipy(laplacian(2))
    vector = old_vector = ti.Vector([1, 2])
    matrix += 2 * matrix
    matrix -= SparseMatrix.from_scipy(laplacian(2))
    vector += vector
    assert (same_matrix[0, 0], vector[1], old_vector[1]) == (8, 4, 2)


def test_scipy_reads_what_mmwrite_wrote(tmp_path):
    original = laplacian(4) / 3
    SparseMatrix.from_scipy(original).mmwrite(tmp_path / "a.mtx")
    assert np.array_equal(scipy.io.mmread(tmp_path / "a.mtx").toarray(), original.toarray())


@pytest.mark.parametrize("kind", ["LLT", "LDLT", "LU", "CG"])
def test_the_solvers_agree_with_scipy(kind):
    original, b = laplacian(30), np.random.default_rng(2).normal(size=1800)[::2]
    matrix = np.float32(2) * SparseMatrix.from_scipy(original) * np.float64(0.5)
    if kind == "CG":
        x, succeeded = SparseCG(matrix, b, max_iter=500, atol=1e-12).solve()
    else:
        solver = SparseSolver(ti.f64, kind)
        solver.compute(matrix)
        x, succeeded = solver.solve(b), solver.info()
    assert succeeded and np.allclose(x, scipy.sparse.linalg.spsolve(original, b), 0, 1e-9)
    assert np.allclose(matrix @ x, b)


def test_a_class_fills_its_builder_and_an_operator_may_be_plain_python():
    class Chain:
        def __init__(self):
            self.builder = SparseMatrixBuilder(4, dtype=ti.f64)

        @ti.kernel
        def fill(self):
            for i in range(4):
                self.builder[i, i] += i + 1

    chain, x = Chain(), np.zeros(4)
    chain.fill()
    matrix = chain.builder.build().to_scipy()
    assert MatrixFreeCG(LinearOperator(lambda v, out: np.copyto(out, matrix @ v)), np.full(4, 12.0), x)
    assert np.allclose(x, [12, 6, 4, 3])


def test_a_failure_is_reported(python):
    main = """
import fajin as ti
solver = ti.linalg.SparseSolver()
solver.compute(ti.linalg.SparseMatrix.from_triplets((1, 1), [0], [0], [-1]))
for _ in range(2):
    print(solver.solve([1]), solver.info())
"""
    done = python("main.py", main=main)
    assert done.stdout == "[nan] False\n" * 2 and done.stderr.count("not positive definite") == 1


def test_the_manuals_code_runs(python):
    blocks = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[3] / "docs/linalg.md").read_text(), re.S)
    done = python("-m", "fajin", "manual.py", manual="\n".join(blocks))
    assert blocks and (done.returncode, done.stderr) == (0, "")
