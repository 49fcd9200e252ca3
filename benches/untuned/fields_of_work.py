"""Kernels from graphs, text, statistics, geometry, signal processing and games."""

import taichi as ti

ti.init(arch=ti.cpu)
tm = ti.math


@ti.func
def rnd(n):
    h = ti.u32(n) * ti.u32(2654435761)
    h = (h ^ (h >> 15)) * ti.u32(2246822519)
    return ti.f32((h ^ (h >> 13)) >> 8) / 16777216.0


@ti.kernel
def spread(x: ti.template(), scale: float, salt: int):
    for cell in ti.grouped(x):
        n = salt
        for axis in ti.static(range(len(x.shape))):
            n = n * x.shape[axis] + cell[axis]
        x[cell] = ti.cast(rnd(n) * scale, x.dtype)


def noisy(dtype, shape, scale=1.0, salt=0):
    x = ti.field(dtype, shape=shape)
    spread(x, scale, salt)
    return x


def case_floyd_warshall():
    n = 160
    w, d = noisy(ti.f32, (n, n), 100), ti.field(ti.f32, (n, n))

    @ti.kernel
    def solve():
        for i, j in d:
            d[i, j] = w[i, j]
        ti.loop_config(serialize=True)
        for k in range(n):
            for i in range(n):
                for j in range(n):
                    if d[i, k] + d[k, j] < d[i, j]:
                        d[i, j] = d[i, k] + d[k, j]

    return lambda: solve() or d[3, 77]


def case_breadth_first():
    n, degree = 50_000, 6
    edges, level, queue = noisy(ti.i32, (n, degree), n), ti.field(ti.i32, n), ti.field(ti.i32, n)

    @ti.kernel
    def walk() -> ti.i32:
        for v in level:
            level[v] = -1
        head, tail = 0, 1
        queue[0], level[0] = 0, 0
        while head < tail:
            v = queue[head]
            head += 1
            for e in range(degree):
                u = edges[v, e]
                if level[u] < 0:
                    level[u] = level[v] + 1
                    queue[tail] = u
                    tail += 1
        return tail

    return walk


def case_union_find():
    n = 60_000
    pairs, parent = noisy(ti.i32, (n, 2), n), ti.field(ti.i32, n)

    @ti.func
    def root(v):
        while parent[v] != v:
            parent[v] = parent[parent[v]]
            v = parent[v]
        return v

    @ti.kernel
    def join() -> ti.i32:
        for v in parent:
            parent[v] = v
        merged = 0
        ti.loop_config(serialize=True)
        for e in range(n):
            a, b = root(pairs[e, 0]), root(pairs[e, 1])
            if a != b:
                parent[a] = b
                merged += 1
        return merged

    return join


def case_substring_count():
    n, m = 1_000_000, 7
    text, word = noisy(ti.u8, n, 4), noisy(ti.u8, m, 4, 5)

    @ti.kernel
    def count() -> ti.i32:
        found = 0
        for i in range(n - m):
            k = 0
            while k < m and text[i + ti.min(k, m - 1)] == word[ti.min(k, m - 1)]:
                k += 1
            if k == m:
                found += 1
        return found

    return count


def case_crc32():
    data = noisy(ti.u8, 200_000, 256)

    @ti.kernel
    def crc() -> ti.u32:
        c = ti.u32(0xFFFFFFFF)
        ti.loop_config(serialize=True)
        for i in range(data.shape[0]):
            c ^= ti.u32(data[i])
            for _ in range(8):
                c = (c >> 1) ^ (ti.u32(0xEDB88320) if c & 1 else ti.u32(0))
        return c

    return crc


def case_word_lengths():
    text, lengths = noisy(ti.u8, 1_000_000, 7), ti.field(ti.i32, 64)

    @ti.kernel
    def tally() -> ti.i32:
        run, words = 0, 0
        ti.loop_config(serialize=True)
        for i in range(text.shape[0]):
            if text[i] == 0:
                if run > 0:
                    lengths[ti.min(run, 63)] += 1
                    words += 1
                run = 0
            else:
                run += 1
        return words

    return tally


def case_covariance():
    rows, columns = 4000, 24
    x, c = noisy(ti.f32, (rows, columns)), ti.field(ti.f32, (columns, columns))

    @ti.kernel
    def covary():
        for a, b in c:
            total = 0.0
            for r in range(rows):
                total += (x[r, a] - 0.5) * (x[r, b] - 0.5)
            c[a, b] = total / rows

    return lambda: covary() or c[5, 5]


def case_k_means():
    n, k, dims = 20_000, 16, 8
    points, centres, label = noisy(ti.f32, (n, dims)), noisy(ti.f32, (k, dims), 1, 9), ti.field(ti.i32, n)

    @ti.kernel
    def assign() -> ti.i32:
        total = 0
        for p in range(n):
            best, which = 1e30, 0
            for c in range(k):
                d = 0.0
                for a in range(dims):
                    d += (points[p, a] - centres[c, a]) ** 2
                if d < best:
                    best, which = d, c
            label[p] = which
            total += which
        return total

    return assign


def case_softmax_rows():
    x, y = ti.ndarray(ti.f32, (256, 1000)), ti.ndarray(ti.f32, (256, 1000))

    @ti.kernel
    def fill(x: ti.types.ndarray()):
        for i, j in x:
            x[i, j] = rnd(i * 1000 + j) * 8

    @ti.kernel
    def softmax(x: ti.types.ndarray(), y: ti.types.ndarray()):
        for i in range(x.shape[0]):
            top = -1e30
            for j in range(x.shape[1]):
                top = ti.max(top, x[i, j])
            total = 0.0
            for j in range(x.shape[1]):
                y[i, j] = ti.exp(x[i, j] - top)
                total += y[i, j]
            for j in range(x.shape[1]):
                y[i, j] /= total

    fill(x)
    return lambda: softmax(x, y) or y[3, 4]


def case_point_in_polygon():
    n, corners = 20_000, 64
    ring, at = ti.Vector.field(2, ti.f32, corners), noisy(ti.f32, (n, 2))

    @ti.kernel
    def build():
        for c in ring:
            ring[c] = 0.5 + (0.2 + 0.3 * rnd(c)) * tm.vec2(ti.cos(c * 0.098), ti.sin(c * 0.098))

    @ti.kernel
    def inside() -> ti.i32:
        count = 0
        for p in range(n):
            x, y, odd = at[p, 0], at[p, 1], False
            j = corners - 1
            for i in range(corners):
                a, b = ring[i], ring[j]
                if (a.y > y) != (b.y > y) and x < (b.x - a.x) * (y - a.y) / (b.y - a.y) + a.x:
                    odd = not odd
                j = i
            count += odd
        return count

    build()
    return inside


def case_gift_wrap():
    n = 20_000
    at = noisy(ti.f64, (n, 2))

    @ti.kernel
    def hull() -> ti.i32:
        first = 0
        ti.loop_config(serialize=True)
        for i in range(n):
            if at[i, 0] < at[first, 0]:
                first = i
        here, count = first, 0
        while count < 200:
            best = (here + 1) % n
            for i in range(n):
                turn = (at[best, 0] - at[here, 0]) * (at[i, 1] - at[here, 1]) - (at[best, 1] - at[here, 1]) * (at[i, 0] - at[here, 0])
                if turn < -1e-14:
                    best = i
            here = best
            count += 1
            if here == first:
                break
        return count

    return hull


def case_points_as_rows():
    n = 300_000
    at, speed = ti.ndarray(ti.f32, (n, 3)), ti.ndarray(ti.f32, (n, 3))
    speed.fill(0.5)

    @ti.kernel
    def move(at: ti.types.ndarray(), speed: ti.types.ndarray(), dt: float):
        for i, j in at:
            at[i, j] += dt * speed[i, j]

    return lambda: move(at, speed, 0.1) or at[7, 1]


def case_fft():
    bits = 14
    n = 1 << bits
    source, z = noisy(ti.f32, n), ti.Vector.field(2, ti.f32, n)

    @ti.kernel
    def shuffle():
        for i in range(n):
            r = 0
            for b in range(bits):
                r |= ((i >> b) & 1) << (bits - 1 - b)
            z[r] = [source[i], 0]

    @ti.kernel
    def butterflies(half: int):
        for t in range(n // 2):
            k = t % half
            i = t // half * 2 * half + k
            angle = -3.14159265 * k / half
            u, v = z[i], tm.cmul(z[i + half], tm.vec2(ti.cos(angle), ti.sin(angle)))
            z[i], z[i + half] = u + v, u - v

    def transform():
        shuffle()
        for stage in range(bits):
            butterflies(1 << stage)
        return z[0].x

    return transform


def case_fir_filter():
    n, taps = 100_000, 63
    x, h, y = noisy(ti.f32, n), noisy(ti.f32, taps), ti.field(ti.f32, n)

    @ti.kernel
    def run():
        for i in y:
            total = 0.0
            for k in range(taps):
                if i - k >= 0:
                    total += h[k] * x[i - k]
            y[i] = total

    return lambda: run() or y[999]


def case_biquad_channels():
    channels, n = 8, 48_000
    x, y = noisy(ti.f32, (channels, n)), ti.field(ti.f32, (channels, n))

    @ti.kernel
    def run():
        for c in range(channels):
            s1, s2 = 0.0, 0.0
            for t in range(n):
                out = 0.2 * x[c, t] + s1
                s1 = 0.4 * x[c, t] + 0.6 * out + s2
                s2 = 0.2 * x[c, t] - 0.3 * out
                y[c, t] = out

    return lambda: run() or y[3, 999]


def case_knapsack():
    items, room = 200, 10_000
    weight, worth, best = noisy(ti.i32, items, 300), noisy(ti.i32, items, 99, 3), ti.field(ti.i32, room + 1)

    @ti.kernel
    def pack() -> ti.i32:
        for c in best:
            best[c] = 0
        ti.loop_config(serialize=True)
        for i in range(items):
            for done in range(room - weight[i]):
                c = room - done
                best[c] = ti.max(best[c], best[c - weight[i] - 1] + worth[i])
        return best[room]

    return pack


def case_sieve():
    n = 1_000_000
    composite = ti.field(ti.u8, n)

    @ti.kernel
    def sieve() -> ti.i32:
        for i in composite:
            composite[i] = 0
        ti.loop_config(serialize=True)
        for p in range(2, 1000):
            if composite[p] == 0:
                m = p * p
                while m < n:
                    composite[m] = 1
                    m += p
        count = 0
        for i in range(2, n):
            count += composite[i] == 0
        return count

    return sieve


def case_queens():
    @ti.kernel
    def solve(n: int) -> ti.i32:
        total = 0
        for first in range(n):
            columns = ti.Vector.zero(ti.i32, 12)
            columns[0], row = first, 1
            columns[1] = -1
            while row > 0:
                columns[row] += 1
                if columns[row] >= n:
                    row -= 1
                    continue
                free = True
                for above in range(row):
                    gap = columns[above] - columns[row]
                    if gap == 0 or abs(gap) == row - above:
                        free = False
                        break
                if free:
                    if row == n - 1:
                        total += 1
                    else:
                        row += 1
                        columns[row] = -1
        return total

    return lambda: solve(9)


def case_falling_sand():
    n = 512
    start, cells = noisy(ti.i32, (n, n), 1.4), ti.field(ti.i32, (n, n))

    @ti.kernel
    def fall() -> ti.i32:
        for i, j in cells:
            cells[i, j] = start[i, j]
        moved = 0
        for x in range(n):
            for y in range(1, n):
                if cells[x, y] == 1 and cells[x, y - 1] == 0:
                    cells[x, y], cells[x, y - 1] = 0, 1
                    moved += 1
        return moved

    return fall


def case_gaussian_elimination():
    n = 200
    source, a = noisy(ti.f64, (n, n)), ti.field(ti.f64, (n, n))

    @ti.kernel
    def eliminate():
        for i, j in a:
            a[i, j] = source[i, j] + (n if i == j else 0)
        ti.loop_config(serialize=True)
        for k in range(n):
            for i in range(k + 1, n):
                factor = a[i, k] / a[k, k]
                for j in range(k, n):
                    a[i, j] -= factor * a[k, j]

    return lambda: eliminate() or a[n - 1, n - 1]
