"""Well-known algorithms on graphs, text, meshes and signals, and in games."""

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

def case_page_rank():
    n, degree = 40_000, 8
    links, rank, fresh = noisy(ti.i32, (n, degree), n), ti.field(ti.f32, n), ti.field(ti.f32, n)

    @ti.kernel
    def iterate() -> ti.f32:
        for v in rank:
            rank[v], fresh[v] = 1.0 / n, 0.15 / n
        for v in rank:
            for e in range(degree):
                fresh[links[v, e]] += 0.85 * rank[v] / degree
        top = 0.0
        for v in rank:
            ti.atomic_max(top, fresh[v])
        return top

    return iterate


def case_dijkstra():
    n = 700
    cost, distance, done = noisy(ti.f32, (n, n), 100), ti.field(ti.f32, n), ti.field(ti.i32, n)

    @ti.kernel
    def search():
        for v in distance:
            distance[v], done[v] = 1e9, 0
        distance[0] = 0
        ti.loop_config(serialize=True)
        for _ in range(n):
            best, nearest = 1e30, 0
            for v in range(n):
                if done[v] == 0 and distance[v] < best:
                    best, nearest = distance[v], v
            done[nearest] = 1
            for v in range(n):
                distance[v] = ti.min(distance[v], best + cost[nearest, v])

    return lambda: search() or distance[n - 1]


def case_label_components():
    n = 256
    solid, label = noisy(ti.f32, (n, n)), ti.field(ti.i32, (n, n))

    @ti.kernel
    def start():
        for i, j in label:
            label[i, j] = i * n + j if solid[i, j] > 0.45 else -1

    @ti.kernel
    def spread_labels():
        for i, j in label:
            if label[i, j] >= 0:
                for di, dj in ti.static([(0, 1), (1, 0), (0, -1), (-1, 0)]):
                    if 0 <= i + di < n and 0 <= j + dj < n and label[i + di, j + dj] >= 0:
                        ti.atomic_min(label[i, j], label[i + di, j + dj])

    def work():
        start()
        for _ in range(8):
            spread_labels()
        return n

    return work


def case_base64():
    n = 150_000
    data, text, alphabet = noisy(ti.u8, 3 * n, 256), ti.field(ti.u8, 4 * n), noisy(ti.u8, 64, 128)

    @ti.kernel
    def encode():
        for i in range(n):
            word = (ti.i32(data[3 * i]) << 16) | (ti.i32(data[3 * i + 1]) << 8) | ti.i32(data[3 * i + 2])
            for k in ti.static(range(4)):
                text[4 * i + k] = alphabet[(word >> (18 - 6 * k)) & 63]

    return lambda: encode() or text[1234]


def case_run_lengths():
    n = 400_000
    data, runs = noisy(ti.i32, n, 1.2), ti.Vector.field(2, ti.i32, n)

    @ti.kernel
    def encode() -> ti.i32:
        count, start = 0, 0
        ti.loop_config(serialize=True)
        for i in range(1, n):
            if data[i] != data[i - 1]:
                runs[count] = [data[i - 1], i - start]
                count, start = count + 1, i
        return count

    return encode


def case_hash_table():
    n, size = 60_000, 1 << 17
    keys, table = noisy(ti.i32, n, 1e9), ti.field(ti.i32, size)

    @ti.kernel
    def fill_and_find() -> ti.i32:
        for slot in table:
            table[slot] = -1
        ti.loop_config(serialize=True)
        for i in range(n):
            slot = keys[i] % size
            while table[slot] != -1 and table[slot] != keys[i]:
                slot = (slot + 1) % size
            table[slot] = keys[i]
        probes = 0
        for i in range(n):
            slot = keys[i] % size
            while table[slot] != keys[i]:
                slot = (slot + 1) % size
                probes += 1
        return probes

    return fill_and_find


def case_bootstrap():
    n, draws = 2000, 300
    sample, means = noisy(ti.f32, n), ti.field(ti.f32, draws)

    @ti.kernel
    def resample():
        for d in means:
            total = 0.0
            for k in range(n):
                total += sample[int(rnd(d * n + k) * n)]
            means[d] = total / n

    return lambda: resample() or means[17]


def case_kernel_density():
    n, points = 3000, 400
    sample, density = noisy(ti.f32, n), ti.field(ti.f32, points)

    @ti.kernel
    def estimate(width: float):
        for p in density:
            density[p] = 0
            for k in range(n):
                density[p] += ti.exp(-0.5 * ((p / points - sample[k]) / width) ** 2) / (n * width)

    return lambda: estimate(0.05) or density[200]


def case_viterbi():
    states, length = 24, 1500
    move, emit = noisy(ti.f32, (states, states)), noisy(ti.f32, (length, states), 1, 1)
    score, back = ti.field(ti.f32, (length, states)), ti.field(ti.i32, (length, states))

    @ti.kernel
    def decode():
        ti.loop_config(serialize=True)
        for t in range(1, length):
            for s in range(states):
                best, origin = -1e30, 0
                for r in range(states):
                    candidate = score[t - 1, r] + move[r, s]
                    if candidate > best:
                        best, origin = candidate, r
                score[t, s], back[t, s] = best + emit[t, s], origin

    return lambda: decode() or score[length - 1, 3]


def case_marching_squares():
    n = 400
    height, segments, count = ti.field(ti.f32, (n, n)), ti.Vector.field(4, ti.f32, n * n), ti.field(ti.i32, ())

    @ti.kernel
    def trace() -> ti.i32:
        count[None] = 0
        for i, j in height:
            height[i, j] = ti.sin(i * 0.11) * ti.cos(j * 0.07) + 0.013
        for i, j in ti.ndrange(n - 1, n - 1):
            a, b, c = height[i, j], height[i + 1, j], height[i, j + 1]
            if (a > 0) != (b > 0) or (a > 0) != (c > 0):
                k = ti.atomic_add(count[None], 1)
                segments[k] = [i + a / (a - b), j, i, j + a / (a - c)]
        return count[None]

    return trace


def case_rasterise():
    n, size = 1500, 256
    corners, depth = noisy(ti.f32, (n, 8)), ti.field(ti.f32, (size, size))

    @ti.func
    def side(a, b, p):
        return (b - a).cross(p - a)

    @ti.kernel
    def draw():
        for i, j in depth:
            depth[i, j] = 1
        for t in range(n):
            a = tm.vec2(corners[t, 0], corners[t, 1]) * (size - 40)
            b, c = a + tm.vec2(corners[t, 2] * 39, corners[t, 3] * 9), a + tm.vec2(corners[t, 4] * 9, corners[t, 5] * 39)
            low, high = int(ti.min(a, b, c)), int(ti.max(a, b, c)) + 1
            for x, y in ti.ndrange((low.x, high.x), (low.y, high.y)):
                p = tm.vec2(x, y) + 0.5
                if side(a, b, p) >= 0 and side(b, c, p) >= 0 and side(c, a, p) >= 0:
                    ti.atomic_min(depth[x, y], corners[t, 6])

    return lambda: draw() or depth[100, 100]


def case_vertex_normals():
    n = 30_000
    places, normals = ti.Vector.field(3, ti.f32, n), ti.Vector.field(3, ti.f32, n)
    faces = ti.Vector.field(3, ti.i32, 2 * n)

    @ti.kernel
    def build():
        for v in places:
            places[v] = [v % 200, v // 200, rnd(v)]
        for f in faces:
            v = (f // 2) % (n - 202)
            faces[f] = [v, v + 1, v + 201] if f % 2 == 0 else [v, v + 201, v + 200]

    @ti.kernel
    def shade():
        for v in normals:
            normals[v] = [0, 0, 1e-6]
        for f in faces:
            a, b, c = faces[f]
            normal = (places[b] - places[a]).cross(places[c] - places[a])
            for k in ti.static(range(3)):
                normals[faces[f][k]] += normal
        for v in normals:
            normals[v] = normals[v].normalized()

    build()
    return lambda: shade() or normals[5050].z


def case_autocorrelation():
    n, lags = 20_000, 48
    signal, result = noisy(ti.f32, n), ti.field(ti.f32, lags)

    @ti.kernel
    def correlate():
        for lag in range(lags):
            total = 0.0
            for i in range(n - lag):
                total += signal[i] * signal[i + lag]
            result[lag] = total

    return lambda: correlate() or result[9]


def case_block_cosines():
    n = 256
    picture, basis, spectrum = noisy(ti.f32, (n, n)), noisy(ti.f32, (8, 8)), ti.field(ti.f32, (n, n))

    @ti.kernel
    def transform():
        for bi, bj in ti.ndrange(n // 8, n // 8):
            for u in range(8):
                for v in range(8):
                    total = 0.0
                    for x in range(8):
                        for y in range(8):
                            total += picture[bi * 8 + x, bj * 8 + y] * basis[u, x] * basis[v, y]
                    spectrum[bi * 8 + u, bj * 8 + v] = total

    return lambda: transform() or spectrum[77, 99]


def case_tridiagonal_lines():
    lines, n = 300, 400
    right, factor, x = noisy(ti.f32, (lines, n)), ti.field(ti.f32, (lines, n)), ti.field(ti.f32, (lines, n))

    @ti.kernel
    def solve():
        for line in range(lines):
            factor[line, 0], x[line, 0] = -0.25, right[line, 0] / 4
            for i in range(1, n):
                pivot = 4 + factor[line, i - 1]
                factor[line, i] = -1 / pivot
                x[line, i] = (right[line, i] + x[line, i - 1]) / pivot
            for k in range(1, n):
                i = n - 1 - k
                x[line, i] -= factor[line, i] * x[line, i + 1]

    return lambda: solve() or x[7, 123]


def case_dither():
    n = 384
    grey, error, out = noisy(ti.f32, (n, n)), ti.field(ti.f32, (n + 1, n + 2)), ti.field(ti.u8, (n, n))

    @ti.kernel
    def diffuse():
        for i, j in error:
            error[i, j] = 0
        ti.loop_config(serialize=True)
        for i in range(n):
            for j in range(n):
                wanted = grey[i, j] + error[i, j + 1]
                shown = 1 if wanted > 0.5 else 0
                out[i, j] = ti.u8(shown)
                rest = wanted - shown
                error[i, j + 2] += rest * 7 / 16
                error[i + 1, j] += rest * 3 / 16
                error[i + 1, j + 1] += rest * 5 / 16
                error[i + 1, j + 2] += rest / 16

    return lambda: diffuse() or error[1, 5]


def case_bitboards():
    n = 100_000
    moves = ti.field(ti.i32, n)

    @ti.kernel
    def count():
        for game in moves:
            board = ti.u64(game + 1) * ti.u64(0x9E3779B97F4A7C1)
            board &= board >> 7
            total = 0
            while board != 0:
                lowest = board & (~board + ti.u64(1))
                total += ti.i32(tm.popcnt((lowest << 17) | (lowest >> 15) | (lowest << 6)))
                board ^= lowest
            moves[game] = total

    return lambda: count() or moves[4321]


def case_hand_sort():
    hands, cards = 20_000, 13
    dealt, hand = noisy(ti.i32, (hands, cards), 52), ti.field(ti.i32, (hands, cards))

    @ti.kernel
    def arrange():
        for h in range(hands):
            for c in range(cards):
                card, at = dealt[h, c], c
                while at > 0 and hand[h, at - 1] > card:
                    hand[h, at] = hand[h, at - 1]
                    at -= 1
                hand[h, at] = card

    return lambda: arrange() or hand[99, 6]


def case_field_of_view():
    n = 160
    wall, seen = noisy(ti.f32, (n, n)), ti.field(ti.i32, (n, n))

    @ti.kernel
    def look(px: int, py: int) -> ti.i32:
        total = 0
        for i, j in seen:
            x, y = px, py
            dx, dy = abs(i - px), -abs(j - py)
            sx, sy = 1 if px < i else -1, 1 if py < j else -1
            error, clear = dx + dy, 1
            while x != i or y != j:
                twice = 2 * error
                if twice >= dy:
                    error, x = error + dy, x + sx
                if twice <= dx:
                    error, y = error + dx, y + sy
                if wall[x, y] > 0.985:
                    clear = 0
                    break
            seen[i, j] = clear
            total += clear
        return total

    return lambda: look(70, 90)


def case_option_tree():
    options, steps = 64, 256
    strike, value = noisy(ti.f32, options, 40), ti.field(ti.f32, (options, steps + 1))

    @ti.kernel
    def price():
        for o in range(options):
            for k in range(steps + 1):
                value[o, k] = ti.max(100 * ti.exp(0.0125 * (2 * k - steps)) - 80 - strike[o], 0)
            for level in range(steps):
                for k in range(steps - level):
                    value[o, k] = 0.9998 * (0.505 * value[o, k + 1] + 0.495 * value[o, k])

    return lambda: price() or value[5, 0]
