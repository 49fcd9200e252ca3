"""A sweep in place gives the result of running in order, however its two loops are written."""
import taichi as ti

ti.init(arch=ti.cpu)
ROWS, COLUMNS = 37, 45
cells = ti.field(ti.i32, (ROWS, COLUMNS))


def rule(at, i, j):
    return (at[i - 1, j + 1] + 3 * at[i, j - 1] + 5 * at[i + 1, j] + i * j) % 1009


@ti.kernel
def from_arguments(top: int, left: int):
    for i in range(top, ROWS - 1):
        for j in range(left, COLUMNS - 1):
            cells[i, j] = rule(cells, i, j)


@ti.kernel
def twice_with_skips():
    for i in range(1, ROWS - 1):
        for j in range(1, COLUMNS - 1):
            if cells[i, j - 1] % 7 == 0:
                continue
            cells[i, j] += rule(cells, i, j)
    for i in range(2, ROWS - 1):
        for j in range(1, COLUMNS - 1):
            if cells[i, j - 1] % 50 == 0:
                break
            cells[i, j] = rule(cells, i, j)


@ti.kernel
def triangle():
    for i in range(1, ROWS - 1):
        for j in range(1, i):
            cells[i, j] = rule(cells, i, j)


@ti.kernel
def with_a_loop_in_each_cell():
    for i in range(1, ROWS - 1):
        for j in range(1, COLUMNS - 1):
            total = 0
            for _ in range(30):
                total += rule(cells, i, j)
            cells[i, j] = total // 30


model = {(i, j): 0 for i in range(ROWS) for j in range(COLUMNS)}


def sweep(rows, columns, skips=1 << 30, stops=1 << 30, keeps=0):
    for i in rows:
        for j in columns(i):
            if stops < 1 << 30 and model[i, j - 1] % stops == 0:
                break
            if skips == 1 << 30 or model[i, j - 1] % skips != 0:
                model[i, j] = keeps * model[i, j] + rule(model, i, j)


def agrees():
    print(all(cells[index] == value for index, value in model.items()), sum(model.values()) > 0)


for top, left in (1, 1), (20, 40), (5, 50):
    from_arguments(top, left)
    sweep(range(top, ROWS - 1), lambda i: range(left, COLUMNS - 1))
    agrees()
twice_with_skips()
sweep(range(1, ROWS - 1), lambda i: range(1, COLUMNS - 1), skips=7, keeps=1)
sweep(range(2, ROWS - 1), lambda i: range(1, COLUMNS - 1), stops=50)
agrees()
triangle()
sweep(range(1, ROWS - 1), lambda i: range(1, i))
agrees()
with_a_loop_in_each_cell()
sweep(range(1, ROWS - 1), lambda i: range(1, COLUMNS - 1))
agrees()
