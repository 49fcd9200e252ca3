"""Small jobs from the same fields, many of them serial."""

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

def case_bellman_ford():
    n, m = 5000, 60_000
    ends, cost, distance = noisy(ti.i32, (m, 2), n), noisy(ti.f32, m, 9, 1), ti.field(ti.f32, n)

    @ti.kernel
    def relax():
        for v in distance:
            distance[v] = 0 if v == 0 else 1e9
        ti.loop_config(serialize=True)
        for _ in range(8):
            for e in range(m):
                distance[ends[e, 1]] = ti.min(distance[ends[e, 1]], distance[ends[e, 0]] + cost[e])

    return lambda: relax() or distance[77]


def case_colour_a_graph():
    n, degree = 30_000, 7
    edges, colour = noisy(ti.i32, (n, degree), n), ti.field(ti.i32, n)

    @ti.kernel
    def paint() -> ti.i32:
        for v in colour:
            colour[v] = 31
        most = 0
        ti.loop_config(serialize=True)
        for v in range(n):
            taken = 0
            for e in range(degree):
                taken |= 1 << colour[edges[v, e]]
            c = 0
            while (taken >> c) & 1:
                c += 1
            colour[v], most = c, ti.max(most, c)
        return most

    return paint


def case_heap():
    n = 20_000
    keys, heap = noisy(ti.f32, n), ti.field(ti.f32, n + 1)

    @ti.kernel
    def drain() -> ti.f32:
        size, last = 0, 0.0
        while size < n:
            key, at = keys[size], size + 1
            while at > 1 and heap[at // 2] > key:
                heap[at], at = heap[at // 2], at // 2
            heap[at], size = key, size + 1
        while size > n // 2:
            last, key, at = heap[1], heap[size], 1
            size -= 1
            while 2 * at <= size:
                child = 2 * at
                if child < size and heap[child + 1] < heap[child]:
                    child += 1
                if heap[child] >= key:
                    break
                heap[at], at = heap[child], child
            heap[at] = key
        return last

    return drain


def case_prefix_function():
    n = 400_000
    text, border = noisy(ti.u8, n, 2.5), ti.field(ti.i32, n)

    @ti.kernel
    def scan() -> ti.i32:
        k, longest = 0, 0
        ti.loop_config(serialize=True)
        for i in range(1, n):
            while k > 0 and text[i] != text[k]:
                k = border[k - 1]
            if text[i] == text[k]:
                k += 1
            border[i], longest = k, ti.max(longest, k)
        return longest

    return scan


def case_state_machine():
    lines, width = 4000, 120
    text, table, accepted = noisy(ti.u8, (lines, width), 16), noisy(ti.i32, (24, 16), 24), ti.field(ti.i32, lines)

    @ti.kernel
    def match():
        for line in accepted:
            state = 0
            for c in range(width):
                state = table[state, ti.i32(text[line, c])]
            accepted[line] = state

    return lambda: match() or accepted[9] + 1


def case_bigrams():
    n = 600_000
    text, counts = noisy(ti.u8, n, 128), ti.field(ti.i32, (128, 128))

    @ti.kernel
    def tally():
        for a, b in counts:
            counts[a, b] = 0
        for i in range(n - 1):
            a, b = ti.i32(text[i]), ti.i32(text[i + 1])
            if 65 <= a <= 90:
                a += 32
            counts[a, b] += 1

    return lambda: tally() or counts[100, 5]


def case_running_moments():
    series, n = 40, 8000
    x, out = noisy(ti.f32, (series, n)), ti.Vector.field(2, ti.f64, series)

    @ti.kernel
    def welford():
        for s in out:
            mean, squares = ti.f64(0.0), ti.f64(0.0)
            for k in range(n):
                step = x[s, k] - mean
                mean += step / (k + 1)
                squares += step * (x[s, k] - mean)
            out[s] = [mean, squares / n]

    return lambda: welford() or out[3][1]


def case_rank_correlation():
    n = 1500
    x, y = noisy(ti.f32, n), noisy(ti.f32, n, 1, 1)

    @ti.kernel
    def concordant() -> ti.i32:
        total = 0
        for i in range(n):
            for j in range(i + 1, n):
                if (x[i] - x[j]) * (y[i] - y[j]) > 0:
                    total += 1
        return total

    return concordant


def case_logistic_gradient():
    n, features = 8000, 30
    x, label, w = noisy(ti.f32, (n, features)), noisy(ti.i32, n, 2, 1), noisy(ti.f32, features, 0.1, 2)
    slope = ti.field(ti.f32, features)

    @ti.kernel
    def descend():
        for f in slope:
            slope[f] = 0
        for i in range(n):
            z = 0.0
            for f in range(features):
                z += w[f] * x[i, f]
            miss = 1 / (1 + ti.exp(-z)) - label[i]
            for f in range(features):
                slope[f] += miss * x[i, f]

    return lambda: descend() or slope[4]


def case_distance_transform():
    n = 400
    seed, d = noisy(ti.f32, (n, n)), ti.field(ti.i32, (n + 2, n + 2))

    @ti.kernel
    def chamfer():
        for i, j in d:
            d[i, j] = 0 if 0 < i <= n and 0 < j <= n and seed[i - 1, j - 1] > 0.999 else 9999
        ti.loop_config(serialize=True)
        for i in range(1, n + 1):
            for j in range(1, n + 1):
                d[i, j] = ti.min(d[i, j], d[i - 1, j] + 3, d[i, j - 1] + 3, d[i - 1, j - 1] + 4, d[i - 1, j + 1] + 4)
        ti.loop_config(serialize=True)
        for a in range(n):
            for b in range(n):
                i, j = n - a, n - b
                d[i, j] = ti.min(d[i, j], d[i + 1, j] + 3, d[i, j + 1] + 3, d[i + 1, j + 1] + 4, d[i + 1, j - 1] + 4)

    return lambda: chamfer() or d[200, 200] + 1


def case_segment_crossings():
    n = 1000
    raw, crossings = noisy(ti.f32, (n, 4)), ti.field(ti.i32, n)

    @ti.func
    def end(s, k):
        return tm.vec2(raw[s, 2 * k], raw[s, 2 * k + 1])

    @ti.func
    def straddles(s, t):
        along = end(s, 1) - end(s, 0)
        return along.cross(end(t, 0) - end(s, 0)) * along.cross(end(t, 1) - end(s, 0)) < 0

    @ti.kernel
    def count():
        for s in crossings:
            found = 0
            for t in range(n):
                if straddles(s, t) and straddles(t, s):
                    found += 1
            crossings[s] = found

    return lambda: count() or crossings[5]


def case_bezier():
    curves, samples = 300, 200
    control, points = noisy(ti.f32, (curves, 6)), ti.field(ti.f32, (curves, samples))

    @ti.kernel
    def evaluate(degree: int):
        for c, s in points:
            t, work = s / samples, ti.Vector.zero(ti.f32, 8)
            for k in range(degree + 1):
                work[k] = control[c, k]
            for level in range(degree):
                for k in range(degree - level):
                    work[k] = tm.mix(work[k], work[k + 1], t)
            points[c, s] = work[0]

    return lambda: evaluate(5) or points[7, 77]


def case_time_warp():
    n = 500
    a, b, cost = noisy(ti.f32, n), noisy(ti.f32, n, 1, 1), ti.field(ti.f32, (n + 1, n + 1))

    @ti.kernel
    def align():
        for i, j in cost:
            cost[i, j] = 0 if i + j == 0 else 1e9
        ti.loop_config(serialize=True)
        for i, j in ti.ndrange((1, n + 1), (1, n + 1)):
            cost[i, j] = abs(a[i - 1] - b[j - 1]) + ti.min(cost[i - 1, j], cost[i, j - 1], cost[i - 1, j - 1])

    return lambda: align() or cost[n, n]


def case_resample():
    n, taps = 40_000, 8
    x, y = noisy(ti.f32, n + 2 * taps), ti.field(ti.f32, n * 3 // 4)

    @ti.kernel
    def convert(ratio: float):
        for i in y:
            at, total = i * ratio, 0.0
            for k in range(2 * taps):
                gap = (int(at) + k - taps + 0.5 - at) * tm.pi + 1e-4
                total += x[int(at) + k] * ti.sin(gap) / gap
            y[i] = total

    return lambda: convert(1.3125) or y[1001]


def case_wavelet():
    n = 1 << 18
    source, x, spare = noisy(ti.f32, n), ti.field(ti.f32, n), ti.field(ti.f32, n)

    @ti.kernel
    def level(half: int):
        for i in range(half):
            spare[i], spare[half + i] = (x[2 * i] + x[2 * i + 1]) / 2, x[2 * i] - x[2 * i + 1]
        for i in range(2 * half):
            x[i] = spare[i]

    def work():
        x.copy_from(source)
        for k in range(1, 12):
            level(n >> k)
        return x[3]

    return work


def case_adaptive_filter():
    n, taps = 10_000, 32
    x, wanted, w = noisy(ti.f32, n + taps), noisy(ti.f32, n, 1, 1), ti.field(ti.f32, taps)

    @ti.kernel
    def learn():
        for k in w:
            w[k] = 0
        ti.loop_config(serialize=True)
        for t in range(n):
            miss = wanted[t]
            for k in range(taps):
                miss -= w[k] * x[t + k]
            for k in range(taps):
                w[k] += 0.01 * miss * x[t + k]

    return lambda: learn() or w.to_numpy().sum()


def case_slide_tiles():
    boards = 30_000
    start, board = noisy(ti.i32, (boards, 4, 4), 4), ti.field(ti.i32, (boards, 4, 4))

    @ti.kernel
    def slide() -> ti.i32:
        score = 0
        for b, row in ti.ndrange(boards, 4):
            filled, last = 0, 0
            for c in range(4):
                board[b, row, c] = 0
            for c in range(4):
                tile = start[b, row, c]
                if tile != 0 and tile == last:
                    board[b, row, filled - 1], last = tile + 1, 0
                    score += 2 << tile
                elif tile != 0:
                    board[b, row, filled], last = tile, tile
                    filled += 1
        return score

    return slide


def case_four_in_a_row():
    games = 3000
    board, winner = noisy(ti.i32, (games, 6, 7), 3), ti.field(ti.i32, games)

    @ti.kernel
    def judge() -> ti.i32:
        total = 0
        for g in winner:
            winner[g] = 0
            for r, c in ti.ndrange(6, 7):
                for dr, dc in ti.static([(0, 1), (1, 0), (1, 1), (1, -1)]):
                    run = 0
                    while run < 4 and 0 <= r + run * dr < 6 and 0 <= c + run * dc < 7:
                        if board[g, r + run * dr, c + run * dc] != 1:
                            break
                        run += 1
                    if run == 4:
                        winner[g] += 1
            total += winner[g]
        return total

    return judge


def case_flow_field():
    n = 200
    wall, steps, fresh = noisy(ti.f32, (n, n)), ti.field(ti.i32, (n, n)), ti.field(ti.i32, (n, n))

    @ti.kernel
    def wave(a: ti.template(), b: ti.template()):
        for i, j in a:
            best = a[i, j]
            if wall[i, j] < 0.8:
                for di, dj in ti.ndrange((-1, 2), (-1, 2)):
                    best = ti.min(best, a[tm.clamp(i + di, 0, n - 1), tm.clamp(j + dj, 0, n - 1)] + 1)
            b[i, j] = best

    def work():
        steps.fill(999)
        steps[100, 100] = 0
        for _ in range(6):
            wave(steps, fresh)
            wave(fresh, steps)
        return steps[104, 103]

    return work


def case_shuffle_decks():
    decks = 3000
    cards = ti.field(ti.i32, (decks, 52))

    @ti.kernel
    def shuffle():
        for d in range(decks):
            state = ti.u32(d + 1)
            for c in range(52):
                cards[d, c] = c
            for c in range(1, 52):
                state = state * ti.u32(1664525) + ti.u32(1013904223)
                other = ti.i32((state >> 8) % ti.u32(c + 1))
                cards[d, c], cards[d, other] = cards[d, other], cards[d, c]

    return lambda: shuffle() or cards[5, 5] + 1
