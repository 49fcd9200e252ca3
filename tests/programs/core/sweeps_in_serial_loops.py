"""A sweep in place gives the result of running in order, also inside a loop that repeats it."""
import taichi as ti

ti.init(arch=ti.cpu)
ROWS, COLUMNS = 41, 33
cells, wanted = ti.field(ti.f32, (ROWS, COLUMNS)), ti.field(ti.f32, (ROWS, COLUMNS))
# Its rows compete for the cache, so it gets a longer skew.
wide, wanted_wide = ti.field(ti.f32, (30, 512)), ti.field(ti.f32, (30, 512))


@ti.func
def rule(at: ti.template(), i, j, offsets: ti.template()):
    total = float(i * j)
    for k in ti.static(range(len(offsets))):
        total += (k + 2) * at[i + offsets[k][0], j + offsets[k][1]]
    return total % 1009


@ti.kernel
def repeated(at: ti.template(), offsets: ti.template()):
    for _ in range(3):
        for i, j in ti.ndrange((2, at.shape[0] - 2), (2, at.shape[1] - 5)):
            at[i, j] = rule(at, i, j, offsets)


@ti.kernel
def cell_by_cell(at: ti.template(), offsets: ti.template()):
    width = at.shape[1] - 7
    cell = 0
    while cell < 3 * (at.shape[0] - 4) * width:
        i, j = 2 + cell // width % (at.shape[0] - 4), 2 + cell % width
        at[i, j] = rule(at, i, j, offsets)
        cell += 1


def agrees(found, wanted):
    print(bool((found.to_numpy() == wanted.to_numpy()).all()), found.to_numpy().sum() > 0)


for offsets in (
    ((-1, 0), (1, 0), (0, -1), (0, 1)),
    ((-1, 2), (0, -2), (2, -2)),
    ((1, -2), (0, -1)),
    ((-1, 5), (0, -1)),
):
    repeated(cells, offsets)
    cell_by_cell(wanted, offsets)
    agrees(cells, wanted)
repeated(wide, ((-1, 1), (0, -1), (1, 0)))
cell_by_cell(wanted_wide, ((-1, 1), (0, -1), (1, 0)))
agrees(wide, wanted_wide)


@ti.kernel
def ragged(top: int, slope: ti.template()):
    ti.loop_config(serialize=True)
    for i in range(top, ROWS):
        carried = float(i)
        for j in range(1 + slope * (i % 3), COLUMNS - i % 5):
            if cells[i - 1, j] % 7 == 0:
                continue
            carried = (carried + cells[i - 1, j] + cells[i, j - 1]) % 1009
            cells[i, j] = carried


for top, slope in (1, 0), (38, 0), (1, 1):
    model = cells.to_numpy().tolist()
    for i in range(top, ROWS):
        carried = i
        for j in range(1 + slope * (i % 3), COLUMNS - i % 5):
            if model[i - 1][j] % 7:
                model[i][j] = carried = (carried + model[i - 1][j] + model[i][j - 1]) % 1009
    ragged(top, slope)
    print(cells.to_numpy().tolist() == model)
