"""Run-time indices into short and long local vectors, in parallel and in serial code, and through a gradient."""
import taichi as ti

ti.init(arch=ti.cpu)

N = 37
medians = ti.field(ti.i32, N)
x = ti.field(ti.f32, N, needs_grad=True)
loss = ti.field(ti.f32, (), needs_grad=True)


@ti.func
def median(seed, length: ti.template()):
    items = ti.Vector.zero(ti.i32, length)
    for count in range(length):
        item, at = (seed * 31 + count * count * 7) % 101, count
        while at > 0 and items[at - 1] > item:
            items[at] = items[at - 1]
            at -= 1
        items[at] = item
    return items[length // 2]


@ti.kernel
def sort_each(length: ti.template(), serial: ti.template()):
    ti.loop_config(serialize=serial)
    for i in range(N):
        medians[i] = median(i, length)


for length in (5, 21, 41):
    expected = [sorted((i * 31 + k * k * 7) % 101 for k in range(length))[length // 2] for i in range(N)]
    for serial in (False, True):
        sort_each(length, serial)
        print(length, medians.to_numpy().tolist() == expected)


@ti.kernel
def rows_and_columns(row: int, column: int) -> int:
    grid = ti.Matrix.zero(ti.i32, 14, 14)
    ti.loop_config(serialize=True)
    for k in range(14):
        grid[(k + row) % 14, 3] = k
        grid[5, (k + column) % 14] += 100 * k
    total = 0
    ti.loop_config(serialize=True)
    for i in range(2):
        total += grid[5 + i, column + 1] * 1000**i
    return total


@ti.kernel
def shared_counts() -> int:
    counts = ti.Vector.zero(ti.i32, 16)
    for i in range(1000):
        counts[i % 16] += i
    return counts[medians[0] * 0 + 7]


@ti.kernel
def binned():
    for i in x:
        bins = ti.Vector.zero(ti.f32, 16)
        for k in range(3):
            bins[(i + k * 8) % 16] += x[i] * (k + 1)
        loss[None] += bins[i % 16] ** 2


print(rows_and_columns(1, 2), shared_counts(), sum(range(7, 1000, 16)))
x.fill(0.5)
with ti.ad.Tape(loss):
    binned()
print(loss[None], x.grad[0], x.grad[N - 1])
