"""A sparse direct solve: each step assembles, orders, factorises and solves a 2-D Laplacian of 250,000 unknowns."""

import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

SIZE = 500
UNKNOWNS = SIZE * SIZE

builder = ti.linalg.SparseMatrixBuilder(UNKNOWNS, UNKNOWNS, max_num_triplets=5 * UNKNOWNS, dtype=ti.f64)
source = ti.ndarray(ti.f64, UNKNOWNS)
potential = ti.field(ti.f64, shape=(SIZE, SIZE))


@ti.kernel
def seed(source: ti.types.ndarray()):
    for i, j in potential:
        source[i * SIZE + j] = ((i * 7 + j * 13) % 17) / UNKNOWNS


@ti.kernel
def assemble(matrix: ti.types.sparse_matrix_builder()):
    for i, j in potential:
        row = i * SIZE + j
        matrix[row, row] += 4.0
        for di, dj in ti.static(((-1, 0), (1, 0), (0, -1), (0, 1))):
            if 0 <= i + di < SIZE and 0 <= j + dj < SIZE:
                matrix[row, row + di * SIZE + dj] -= 1.0


@ti.kernel
def keep(solution: ti.types.ndarray()):
    for i, j in potential:
        potential[i, j] = solution[i * SIZE + j]


@ti.kernel
def measure() -> ti.f64:
    total = 0.0
    for i, j in potential:
        total += potential[i, j]
    return total / UNKNOWNS


def setup():
    seed(source)


def step():
    assemble(builder)
    solver = ti.linalg.SparseSolver(dtype=ti.f64, solver_type="LLT")
    solver.compute(builder.build())
    keep(solver.solve(source))


def checksum():
    return measure()
