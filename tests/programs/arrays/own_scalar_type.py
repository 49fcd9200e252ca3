"""Under a type of vectors or matrices, a NumPy array keeps its scalar type."""
import numpy as np
import taichi as ti

ti.init()


@ti.func
def last(points: ti.types.ndarray(dtype=ti.math.vec2)):
    return points[points.shape[0] - 1]


@ti.kernel
def move(points: ti.types.ndarray(dtype=ti.math.vec2)):
    points[0] += last(points)


for rows, dtype in ([[1, 2], [1e-12, 0.5]], np.float64), ([[1, 2], [1e-12, 0.5]], np.float32), ([[1, 2], [2**40, 3]], np.int64):
    points = np.array(rows, dtype)
    move(points)
    print(points[0].tolist())
