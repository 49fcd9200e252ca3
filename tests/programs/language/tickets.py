"""Iterations that take numbers from one counter get each once, and store nothing beside their own cells."""

import taichi as ti

ti.init(arch=ti.cpu)
N = 333
count = ti.field(ti.i32, 2)


@ti.kernel
def keep(out: ti.template(), odds: ti.i32, first: ti.i32):
    count[1] = 0
    for i in range(N):
        if i * 2654435 % 16 < odds:
            out[1, first + ti.atomic_add(count[1], 1)] = i % 100 + 1


for make in (
    lambda: ti.field(ti.i32, (3, N + 9)),
    lambda: ti.field(ti.f32, (3, N + 9), order="ji"),
    lambda: ti.field(ti.u8, (3, N + 9)),
    lambda: ti.field(ti.f64, (3, N + 9)),
    lambda: ti.Vector.field(3, ti.f32, (3, N + 9)),
):
    out, results = make(), []
    for odds in 0, 1, 7, 16:
        out.fill(0)
        keep(out, odds, 4)
        wanted = sorted(i % 100 + 1 for i in range(N) if i * 2654435 % 16 < odds)
        cells = out.to_numpy().reshape(3, N + 9, -1)
        kept = cells[1, 4 : 4 + count[1], -1].tolist()
        results.append(sorted(kept) == wanted and cells.astype(float).sum() == sum(wanted) * cells.shape[2])
    print([bool(result) for result in results])

starts = ti.field(ti.i32, N)


@ti.kernel
def reserve(step: ti.i32) -> ti.i32:
    even, uneven = 10, 0
    for i in range(N):
        if i % 3:
            starts[i] = ti.atomic_add(even, step)
            if ti.atomic_add(uneven, i) < 0:
                starts[i] = -1
    return even + uneven


print(reserve(5), sorted(starts[i] for i in range(N) if i % 3) == list(range(10, 10 + 5 * 222, 5)))
