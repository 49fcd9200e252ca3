"""With `boundary="clamp"`, an index into an element means its nearest entry too."""
import taichi as ti

ti.init(arch=ti.cpu)
Clamped = ti.types.ndarray(boundary="clamp")
frames = ti.Matrix.ndarray(2, 3, ti.i32, 2)
for k in range(2):
    frames[k] = [[10 * k + 1, 10 * k + 2, 10 * k + 3], [10 * k + 4, 10 * k + 5, 10 * k + 6]]


@ti.kernel
def read(a: Clamped, at: ti.i64, row: ti.i32, column: ti.i64) -> ti.i32:
    return a[at][row, column]


@ti.kernel
def bump(a: Clamped, row: ti.i32):
    a[0][row, 0] += 100
    a[0][0, row] = -1


print(read(frames, 0, 1, 1), read(frames, -5, -1, 7), read(frames, 2**32, 9, -(2**32) + 1))
bump(frames, 4)
print(frames.to_numpy()[0].tolist())
