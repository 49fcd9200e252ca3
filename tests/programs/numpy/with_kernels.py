"""Arrays as constants of kernels, and as the entries of vectors and fields."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)
weights = np.array([0.25, 0.5, 0.25], dtype=np.float32)
offsets = np.array([[1, 0], [0, 2]])
points = ti.Vector.field(3, ti.f32, shape=2)
matrices = ti.Matrix.field(2, 2, ti.i32, shape=())


@ti.kernel
def weigh(x: ti.f32) -> ti.f32:
    total = 0.0
    for i in ti.static(range(len(weights))):
        total += weights[i] * x * i
    points[1] = ti.Vector(weights) * x
    return total + offsets[1, 1] + ti.Vector(offsets[0]).sum()


points[0] = weights * 4
matrices[None] = offsets
print(weigh(2), points[0], points[1], matrices[None], ti.Vector(offsets[1]), ti.Matrix(offsets), sep="\n")
print(ti.Vector([1, 2]) + offsets[0], np.array(ti.Vector([1, 2])) + 1)
