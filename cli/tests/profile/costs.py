"""Runs the kernel that the first argument names. Each has one loop, so that no time decides what gets advice."""

import sys

import taichi as ti

ti.init()

N = 1 << 16
x = ti.field(ti.f32, N)
y = ti.field(ti.f32, N)
order = ti.field(ti.i32, N)
grid = ti.field(ti.f32, (256, 256))
cells = ti.field(ti.f32)
blocks = ti.root.pointer(ti.i, N // 16)
blocks.dense(ti.i, 16).place(cells)


@ti.func
def permuted(i):
    return x[order[i]]


@ti.real_func
def depth(n: ti.i32) -> ti.i32:
    if n == 0:
        return 0
    return 1 + depth(n - 1)


@ti.kernel
def streaming():
    for i in x:
        y[i] += x[i]


@ti.kernel
def indirect():
    for i in x:
        value = permuted(i)
        y[order[i]] = value


@ti.kernel
def by_column():
    for i, j in grid:
        y[i * 256 + j] = grid[j, i]


@ti.kernel
def locked():
    for i in x:
        for _ in range(order[i] + 1):
            ti.atomic_max(y[order[i]], x[i])


@ti.kernel
def private_copies():
    for i in x:
        for _ in range(order[i] + 1):
            y[order[i]] += x[i]


@ti.kernel
def serialized():
    ti.loop_config(serialize=True)
    for i in range(1, N):
        x[i] += x[i - 1]


@ti.kernel
def nested():
    if x[0] == 0:
        for i in range(1, N):
            y[i] = y[i - 1]


@ti.kernel
def repeated():
    while x[0] < N:
        x[0] += 1


@ti.kernel
def few():
    for i in range(2):
        for j in range(256):
            grid[i, j] += grid[i, ti.max(j - 1, 0)]


@ti.kernel
def waiting():
    for i in range(64):
        while ti.atomic_add(order[0], 1) < i:
            pass


@ti.kernel
def runtime():
    for i in x:
        order[i] = depth(i % 3)
        ti.deactivate(blocks, i // 16)
        if x[i] < 0:
            print(i)


@ti.kernel
def sparse_stencil():
    for i in cells:
        y[i] = cells[i - 1] + cells[i + 1]


@ti.kernel
def sparse_scatter():
    for i in x:
        cells[order[i]] = x[i]


@ti.kernel
def sweep():
    for i in range(1, N):
        y[i] = 1
        x[i] = 0.5 * x[i - 1] + y[i]


@ti.kernel
def carried():
    level = 0.0
    for i in x:
        y[i] = level
        level = 0.5 * level + x[i]


kernels = [streaming, indirect, by_column, locked, private_copies, serialized, nested, repeated, few, waiting, runtime]
for kernel in kernels + [sparse_stencil, sparse_scatter, sweep, carried]:
    if kernel.__name__ == sys.argv[1]:
        kernel()
        kernel()
