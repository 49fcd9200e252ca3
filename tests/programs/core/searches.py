"""Loops in which few iterations do anything give what they give in order, and read nothing past their `break`."""
import taichi as ti

ti.init(arch=ti.cpu)
N = 300
keys, heights, hits = ti.field(int, N), ti.field(float, N), ti.field(int, (4, N))


@ti.func
def position_of(key):
    found = -1
    for k in range(2 * N):
        if keys[k] == key:
            found = k
            break
    return found


@ti.kernel
def search(out: ti.types.ndarray()):
    for k in keys:
        keys[k] = k * 37 % N
        heights[k] = ti.abs(k - 200) * 0.5 + k % 7
    for query in range(4):
        out[query, 0] = position_of(keys[N - 1 - 97 * query])
        lowest, where = 1e9, -1
        for k in range(query * 70, N):
            if heights[k] < lowest:
                lowest, where = heights[k], k
        out[query, 1] = where
        count = 0
        for k in range(N):
            if keys[k] % (1 + 20 * query) == 0:
                hits[query, count] = k
                count += 1
        out[query, 2] = hits[query, count - 1] * 1000 + count
        divisor = 0
        for d in range(-40, 40):
            if d == -3 * query - 1:
                break
            divisor = d if 3600 % d == 0 else divisor
        out[query, 3] = divisor


out = ti.ndarray(int, (4, 4))
search(out)
print(out.to_numpy().tolist())
