"""Time one kind of work on a given count of cells: `sizes.py KIND COUNT`."""

import sys
import time

import taichi as ti

ti.init(arch=ti.cpu)

kind, count = sys.argv[1], int(sys.argv[2])
values, results = ti.field(ti.f32), ti.field(ti.f32)
if kind == "sparse":
    ti.root.pointer(ti.i, 1 << 12).pointer(ti.i, 1 << 10).dense(ti.i, 256).place(values, results)
else:
    ti.root.dense(ti.i, count).place(values)
    ti.root.dense(ti.i, count).place(results)


@ti.kernel
def fill():
    for i in range(count):
        values[i] = i % 7


@ti.kernel
def stencil():
    for i in values:
        results[i] = values[ti.max(i - 1, 0)] + values[ti.min(i + 1, count - 1)]


@ti.kernel
def scatter():
    for i in values:
        results[(i + i % 64 * 5) % count] += values[i]


fill()
step, times = scatter if kind == "scatter" else stencil, []
for _ in range(9):
    start = time.perf_counter()
    step()
    times.append(time.perf_counter() - start)
print(f"{min(times) * 1e3:.1f} ms")
