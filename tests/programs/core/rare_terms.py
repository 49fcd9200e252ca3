"""A sum over an inner loop, whose terms come from branches that few iterations take."""
import taichi as ti

ti.init(arch=ti.cpu)
N = 150
table = ti.field(ti.i32, (N, N))
for i in range(0, N, 7):
    for j in range(i % 5, N, 23):
        table[i, j] = i + j + 1


@ti.kernel
def totals() -> ti.types.vector(4, ti.f32):
    once, nested, twice, product = 0.0, 0.0, 0.0, 1
    ti.loop_config(serialize=True)
    for k in range(N * N):
        i, j = k // N, k % N
        if table[i, j] > 0:
            once += table[j, i] + 1
            twice += table[i, 0]
            if table[i, j] % 2 == 0:
                nested += table[0, j] + 2
                continue
            product *= 1 - 2 * (table[i, j] % 3 == 0)
        twice += j == 3
    return [once, nested, twice, product]


rows = table.to_numpy().tolist()
found = [(i, j, rows[i][j]) for i in range(N) for j in range(N) if rows[i][j]]
wanted = [
    sum(rows[j][i] + 1 for i, j, _ in found),
    sum(rows[0][j] + 2 for _, j, cell in found if cell % 2 == 0),
    sum(rows[i][0] - (j == 3 and cell % 2 == 0) for i, j, cell in found) + N,
    (-1) ** sum(cell % 6 == 3 for _, _, cell in found),
]
print(list(totals()) == wanted, len(found))
