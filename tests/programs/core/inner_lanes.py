"""Inner loops and serial ones, at lengths on both sides of each width and strip. Sums of floats are exact here."""
import taichi as ti

ti.init(arch=ti.cpu)
ROWS, LONGEST = 5, 17000
cells, copy = ti.field(int, (ROWS, LONGEST)), ti.field(int, (ROWS, LONGEST))
sums, peaks, bits = ti.field(ti.f64, ROWS), ti.field(float, ROWS), ti.field(ti.i64, ROWS)


@ti.kernel
def fill():
    for i, j in cells:
        cells[i, j] = (j * j + 31 * i) % 101 - 50


@ti.kernel
def by_rows(n: int) -> int:
    odd = 0
    for i in range(ROWS):
        sums[i] = 0.5
        peak, mixed = -99.0, ti.i64(1)
        for j in range(n):
            sums[i] += ti.cast(cells[i, j], ti.f64) * 0.25
            peak = ti.max(cells[i, j] * 0.5, peak)
        for j in range(1, n):
            if cells[i, j] % 2 == 0:
                continue
            mixed ^= ti.i64(cells[i, j]) << (j % 40)
            odd += 1
        peaks[i], bits[i] = peak, mixed
    return odd


@ti.kernel
def in_serial_code(n: int, to: int, source: int) -> int:
    rounds, total = 0, 0
    while rounds < 3:
        for j in range(n - 1):
            copy[to, j + 1] = copy[source, j] + cells[rounds, j] % 3
        for j in range(n):
            total = total + copy[to, j] % 1000
        rounds += 1
    return total


@ti.kernel
def under_branches(n: int, mode: int) -> int:
    count = 7
    if mode > 0:
        step = cells[0, 3] + mode
        if mode == 1:
            for i, j in ti.ndrange(ROWS, n):
                copy[i, j] = step
                count += cells[i, j] > 0
        else:
            for j in range(n):
                copy[0, j] = j * step
        count += copy[0, n - 1] + step
    return count


fill()
for n in 1, 5, 16, 33, 150, LONGEST:
    print(by_rows(n), sums[3], peaks[4], bits[2], end=" ")
    print(in_serial_code(n, 1, 0), in_serial_code(n, 2, 2), [under_branches(n, mode) for mode in range(3)])
