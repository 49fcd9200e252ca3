"""NumPy's scalars and small arrays stand wherever Python's numbers and tuples do."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)

sizes, scales = np.array([3, 2]), np.array([0.5, 4], np.float32)
rows, half = sizes[0], scales[0]
grid, blocks = ti.field(ti.f32, shape=sizes), ti.Vector.field(sizes[1], np.int32)
ti.root.dense(ti.ij, sizes).place(blocks)


@ti.kernel
def paint(scale: ti.f32, shift: ti.i32, count: ti.template()):
    for i, j in ti.ndrange(rows, count):
        grid[i, j] = i * half + j * scale + shift
        if ti.static(rows > 2):
            blocks[i, j] = ti.Vector([rows, ti.max(i, sizes[1])])
    print(rows, half, np.sqrt(scales[1]), f"{half:.2f}")


paint(scales[1], sizes.max(), sizes[1])
grid[rows - 1, sizes[1] - 1] = half
print(grid.shape, ti.ndarray(ti.u8, sizes).shape, grid.to_numpy().tolist(), blocks[sizes - 1])
print(ti.Vector([half, rows]) * scales[1], half * ti.Vector([2, 4]), ti.Vector([rows, sizes[1]]).to_numpy().dtype)


class Columns:
    def __getitem__(self, name):
        return {"mass": np.arange(3), "at": np.arange(6.0).reshape(3, 2)[::-1]}[name]


bodies = ti.Struct.field({"mass": ti.f32, "at": ti.math.vec2}, shape=rows)
bodies.from_numpy(Columns())
print(bodies.to_numpy())
try:
    ti.Struct.field({"spin": ti.f32}, shape=3).from_numpy(Columns())
except ValueError as error:
    print("`spin`" in str(error))
