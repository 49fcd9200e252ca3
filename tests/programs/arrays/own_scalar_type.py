"""Under a type of vectors or matrices, a NumPy array keeps the width of its numbers."""
import numpy as np
import taichi as ti

ti.init()


@ti.func
def last(points: ti.types.ndarray(dtype=ti.math.vec2)):
    return points[points.shape[0] - 1]


@ti.kernel
def move(points: ti.types.ndarray(dtype=ti.math.vec2)):
    points[0] += last(points)


for rows, dtype in ([[1, 2], [1e-12, 0.5]], np.float64), ([[1, 2], [1e-12, 0.5]], np.float32):
    points = np.array(rows, dtype)
    move(points)
    print(points[0].tolist())


@ti.kernel
def double(pairs: ti.types.ndarray(dtype=ti.math.ivec2)):
    pairs[0] *= 2


pairs = np.array([[2**40, 3]])
double(pairs)
print(pairs[0].tolist())
