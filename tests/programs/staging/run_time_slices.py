"""A run-time index beside a slice selects a row or a column, of a variable or of a field's element."""
import taichi as ti

ti.init(arch=ti.cpu)

boards = ti.Matrix.field(2, 3, ti.i32, shape=19)


@ti.kernel
def in_variable(row: ti.i32, column: ti.i32):
    m = ti.Matrix([[1, 2, 3], [4, 5, 6]])
    print(m[row, :], m[:, column], m[row, 1:], (m * 2)[:, column])
    m[row, :] = ti.Vector([7, 8, 9])
    m[:, column] += ti.Vector([10, 20])
    print(m, m[row, :][column], m[row, :].zx)


@ti.kernel
def in_field():
    for i in boards:
        boards[i][i % 2, :] = ti.Vector([i, i + 1, i + 2])
        boards[i][:, i % 3] += ti.Vector([100, 200])


@ti.kernel
def column_of(i: ti.i32, column: ti.i32) -> ti.types.vector(2, ti.i32):
    return boards[i][:, column]


in_variable(0, 2)
in_variable(1, 0)
in_field()
for i in (0, 7, 17):
    print([[int(entry) for entry in column_of(i, column)] for column in range(3)])
