"""The gradient of a top-level loop in which each iteration reads what the one before wrote."""
import taichi as ti

ti.init(arch=ti.cpu)
rate, wealth = ti.field(float, 6, needs_grad=True), ti.field(float, 7, needs_grad=True)
paths, toll = ti.field(float, (3, 3), needs_grad=True), ti.field(float, (), needs_grad=True)
blocks, rows = ti.field(float), ti.field(float, (2, 9), needs_grad=True)
ti.root.pointer(ti.i, 4).dense(ti.i, 3).place(blocks, blocks.grad)


@ti.kernel
def along_blocks():
    for i in blocks:
        if i > 0:
            blocks[i] = blocks[i - 1] + toll[None]


@ti.kernel
def along_a_row(to: int, source: int):
    for i in range(1, 9):
        rows[to, i] = rows[source, i - 1] + toll[None]


@ti.kernel
def grow():
    for year in range(6):
        wealth[year + 1] = wealth[year] * (rate[year] + ti.random())


@ti.kernel
def count():
    for i, j in ti.ndrange((1, 3), (1, 3)):
        paths[i, j] = paths[i - 1, j] + paths[i, j - 1] + toll[None]


rate.fill(1)
wealth[0], wealth.grad[6] = 1, 1
grow()
grow.grad()
print([abs(rate.grad[year] * wealth[year + 1] / wealth[year] / wealth[6] - 1) < 1e-5 for year in range(6)])

paths.grad[2, 2] = 1
count()
count.grad()
print(toll.grad[None], paths.grad[0, 1], paths.grad[0, 2])

toll.grad[None], blocks.grad[8], rows.grad[0, 8] = 0, 1, 1
blocks[0] = blocks[3] = 0
along_blocks.grad()
along_a_row.grad(0, 0)
print(toll.grad[None])
