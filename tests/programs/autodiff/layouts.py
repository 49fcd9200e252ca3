"""Gradients and their checks on offsets, lists, bitmasks, strided views and a parameter of one number."""
import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

loss, gain = (ti.field(float, shape=(), needs_grad=True, needs_dual=True) for _ in range(2))
shifted = ti.field(float, shape=(3, 4), offset=(-1, 5), order="ji", needs_grad=True)
items, masked = ti.field(float), ti.field(float)
lists = ti.root.dense(ti.i, 2).dynamic(ti.j, 16, chunk_size=4).place(items)
mask = ti.root.bitmasked(ti.i, 4).place(masked)
lists.lazy_grad()
mask.lazy_grad()
gain[None] = 0.5


@ti.kernel
def push(value: float):
    ti.append(lists, 1, value)


@ti.kernel
def measure() -> float:
    for i, j in shifted:
        loss[None] += gain[None] * shifted[i, j] ** 2
    for i in range(2):
        for j in range(items[i].length()):
            loss[None] += (j + 1) * items[i, j]
    for i in range(4):
        if ti.is_active(mask, i):
            loss[None] += gain[None] ** 2
    return gain[None]


@ti.kernel
def poke():
    shifted[-1, 8] = 0.0


shifted[-1, 8], masked[2] = 3.0, 1.0
push(2.0)
push(4.0)
with ti.ad.Tape(loss, validation=True, grad_check=[gain, shifted, items]):
    returned = measure()
print(returned, loss[None], gain.grad[None], shifted.grad[-1, 8], items.grad[1, 1], items[1].length(), ti.is_active(mask, 1))
with ti.ad.FwdMode(loss, gain):
    returned = measure()
print(returned, loss.dual[None])

for change in (poke, lambda: items[1].append(1.0), lambda: ti.activate(mask, 0)):
    try:
        with ti.ad.Tape(loss, validation=True):
            measure()
            change()
    except ti.TaichiAssertionError as error:
        print(str(error).split(" of `")[0])

grid = ti.Vector.field(2, float, shape=(2, 3), layout=ti.Layout.SOA, needs_grad=True)


@ti.kernel
def corner(a: ti.types.ndarray()):
    loss[None] += a[2, 1].y ** 2


@ti.kernel
def reset(i: int):
    grid[i, 2].y = 0.0


grid[1, 2] = [1.0, 4.0]
for row in range(2):
    try:
        with ti.ad.Tape(loss, validation=True):
            corner(grid.T)
            reset(row)
        print(grid.grad[1, 2].y)
    except ti.TaichiAssertionError as error:
        print(str(error).split(" of `")[0])
