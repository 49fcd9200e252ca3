"""Each kernel is named for how its loop must run: with `lanes` and any chunks, with lanes in `stretches` of one
thread, one iteration at a time in `scalar` stretches, `serial`, or with lanes if a launch passes its `test`."""

import taichi as ti

ti.init()
N = 40
x, y, index = ti.field(float, N * N), ti.field(float, N * N), ti.field(int, N * N)
u, steps, volume = ti.field(float, (N, N)), ti.field(float, (8, N * N)), ti.field(float, (N, N, N))
total, flag, current, corner = ti.field(float, ()), ti.field(int, ()), ti.field(int, ()), ti.Vector.field(2, float, ())
bodies = ti.Struct.field({"at": float, "pull": float}, shape=N * N)
counts, buckets = ti.field(int, N), ti.field(int, (N, N))
blocked, sparse, items = ti.field(float), ti.field(float), ti.field(int)
ti.root.dense(ti.ij, 10).dense(ti.ij, 4).place(blocked)
blocks = ti.root.pointer(ti.i, N)
cells = blocks.bitmasked(ti.i, N)
cells.place(sparse)
ti.root.dense(ti.i, N * N).dynamic(ti.j, 8).place(items)
kernels = []


def case(function):
    kernels.append(ti.kernel(function))


@ti.func
def clamped(field: ti.template(), i, j):
    if i < 0:
        i = 0
    return field[ti.min(i, N - 1), ti.math.clamp(j, 0, N - 1)]


@case
def lanes_around_a_point(t: int, a: ti.types.ndarray()):
    for offset in ti.grouped(ti.ndrange((-3, 4), (-3, 4))):
        u[int(corner[None] * 0.5 * t) + offset] *= 0.5


@case
def serial_two_atomic_ops(t: int, a: ti.types.ndarray()):
    level = 0
    for i in index:
        level += index[i]
        ti.atomic_max(level, 0)
    flag[None] = level


@case
def lanes_butterflies(t: int, a: ti.types.ndarray()):
    half = t + 4
    for pair in range(N * N // 4):
        i = pair // half * 2 * half + pair % half
        x[i], x[i + half] = x[i] + x[i + half], x[i] - x[i + half]


@case
def lanes_red_black(t: int, a: ti.types.ndarray()):
    for i, j in ti.ndrange((1, N - 1), (1, N - 1)):
        if (i + j) % 2 == t:
            u[i, j] = u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]


@case
def lanes_red_black_clamped(t: int, a: ti.types.ndarray()):
    for i, j in u:
        if (i + j + t) & 1:
            continue
        u[i, j] = clamped(u, i - 1, j) + clamped(u, i + 1, j) + clamped(u, i, j - 1) + clamped(u, i, j + 1)


@case
def lanes_red_black_periodic_in_blocks(t: int, a: ti.types.ndarray()):
    for i, j in blocked:
        if (i + j) % 2 != 0:
            blocked[i, j] += blocked[(i + 1) % N, j] + blocked[i, (j - 1) % N]


@case
def lanes_red_black_in_three_dimensions(t: int, a: ti.types.ndarray()):
    for cell in ti.grouped(volume):
        if cell.sum() & 1 == t and 0 < cell.min() and cell.max() < N - 1:
            for axis in ti.static(range(3)):
                step = ti.Vector.unit(3, axis, int)
                volume[cell] += volume[cell - step] + volume[cell + step]


@case
def lanes_every_second_cell(t: int, a: ti.types.ndarray()):
    for i, half in ti.ndrange(a.shape[0], a.shape[1] // 2):
        j = 2 * half + (i + t) % 2
        a[i, j] = a[i + 1, j] + a[i, j - 1]


@case
def lanes_stepped_range(t: int, a: ti.types.ndarray()):
    for i in range(t, N * N - 2, 3):
        x[i], x[i + 1] = x[i + 1], x[i + 2]


@case
def lanes_next_time_step(t: int, a: ti.types.ndarray()):
    for i in x:
        for j in range(N):
            steps[t + 1, i] += steps[t, j] - steps[t - 1, index[j]]


@case
def lanes_two_buffers(t: int, a: ti.types.ndarray()):
    for i in x:
        steps[(t + 1) % 2, i] = steps[t % 2, index[i]] + steps[1 - (t + 1) % 2, 0]


@case
def lanes_other_member(t: int, a: ti.types.ndarray()):
    for i in bodies:
        me, other = bodies[i], bodies[index[i]]
        me.pull = other.at - me.at
        bodies[i] = me


@case
def lanes_halves(t: int, a: ti.types.ndarray()):
    for i in range(t):
        x[i] += x[i + t]


@case
def lanes_mirror(t: int, a: ti.types.ndarray()):
    for i in range(t // 2):
        x[i], x[t - 1 - i] = x[t - 1 - i], x[i]


@case
def lanes_transpose_in_place(t: int, a: ti.types.ndarray()):
    for i, j in u:
        if i < j:
            u[i, j], u[j, i] = u[j, i], u[i, j]


@case
def lanes_walls(t: int, a: ti.types.ndarray()):
    for i, j in u:
        if i == 0:
            u[i, j] = u[1, j]
        elif i == N - 1:
            u[i, j] = u[i - 1, j]


@case
def lanes_flat_index(t: int, a: ti.types.ndarray()):
    for i, j, k in ti.ndrange(a.shape[0], t, a.shape[1]):
        at = (i * t + j) * a.shape[1] + k
        x[at] = 2 * x[at]


@case
def lanes_split_index(t: int, a: ti.types.ndarray()):
    for n in range(N * N):
        u[n // N, n % N] *= 2
        a[n // t, n % t] *= 2


@case
def lanes_own_run(t: int, a: ti.types.ndarray()):
    for i in range(t):
        for k in range(1, 7):
            x[7 * i + k] += x[7 * i + k - 1]


@case
def lanes_marks(t: int, a: ti.types.ndarray()):
    found = 0
    for i in x:
        for k in range(t):
            y[index[i] + k] = 1
            if x[i] > k:
                flag[None], found = 1, 1
    print(found)


@case
def lanes_plain_reductions(t: int, a: ti.types.ndarray()):
    s, most, least, spare = 0.0, 0.0, 0, 0.0
    for i in x:
        spare = x[i] * x[i]
        s = s + spare - x[i] * y[i]
        if abs(x[i]) > most:
            most = abs(x[i])
        least = ti.min(least, index[i])
        total[None] = total[None] + spare
        corner[None] = ti.max(corner[None], ti.Vector([x[i], y[i]]))
    print(s, most, least)


@case
def lanes_tickets(t: int, a: ti.types.ndarray()):
    for i in x:
        first = ti.atomic_add(flag[None], 3)
        for k in range(3):
            y[first + k] = x[i]
        for k in range(t):
            buckets[index[i] + k, ti.atomic_add(counts[index[i] + k], 1)] = i


@case
def lanes_own_lists(t: int, a: ti.types.ndarray()):
    for i in x:
        items[i].deactivate()
        for k in range(t):
            if items[i].length() < 4:
                items[i].append(k)


@case
def lanes_appends(t: int, a: ti.types.ndarray()):
    for i in x:
        items[index[i]].append(i)
        items[index[i] + 1].append(i)


@case
def lanes_own_flag(t: int, a: ti.types.ndarray()):
    for i in sparse:
        if sparse[i] < 0:
            ti.deactivate(cells, i)


@case
def test_buffers_by_argument(t: int, a: ti.types.ndarray()):
    for i in x:
        steps[t, i] = steps[current[None], index[i]] + steps[t ^ 1, 0]


@case
def test_level_of_a_tree(t: int, a: ti.types.ndarray()):
    for node in range(t, a.shape[0]):
        x[node] = x[2 * node] + x[2 * node + 1]


@case
def stretches_scatter(t: int, a: ti.types.ndarray()):
    for i in x:
        y[index[i]] = x[i]


@case
def scalar_sweep(t: int, a: ti.types.ndarray()):
    for i, j in u:
        u[i, j] = clamped(u, i - 1, j) + clamped(u, i, j + 1)


@case
def scalar_red_black_with_diagonals(t: int, a: ti.types.ndarray()):
    for i, j in u:
        if (i + j) % 2 == t:
            u[i, j] = clamped(u, i - 1, j - 1)


@case
def scalar_pairs(t: int, a: ti.types.ndarray()):
    for i in x:
        x[i] += x[index[i]]


@case
def scalar_overlapping_stores(t: int, a: ti.types.ndarray()):
    for i in range(t):
        y[2 * i], y[2 * i + 2] = x[i], -x[i]


@case
def scalar_growth(t: int, a: ti.types.ndarray()):
    for i in sparse:
        ti.activate(cells, i + 1)


@case
def scalar_block_under_its_cells(t: int, a: ti.types.ndarray()):
    for i in sparse:
        if sparse[i] < 0:
            ti.deactivate(blocks, i // N)


@case
def serial_best_so_far(t: int, a: ti.types.ndarray()):
    best, at = 0.0, 0
    for i in x:
        if x[i] > best:
            best, at = x[i], i
    print(at)


@case
def serial_running_total(t: int, a: ti.types.ndarray()):
    s = 0.0
    for i in x:
        s += x[i]
        y[i] = s


@case
def serial_short_sweep(t: int, a: ti.types.ndarray()):
    for i in range(512):
        x[i + 1] += x[i]


for kernel in kernels:
    kernel(2, ti.ndarray(float, (4, 4)))
