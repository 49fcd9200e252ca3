"""Neighbours in blocks of any size, dense or sparse, are those of a plain field."""

import taichi as ti

ti.init(arch=ti.cpu)
SHAPE = 12, 12, 24


@ti.kernel
def start(x: ti.template()):
    for i, j, k in ti.ndrange(*SHAPE):
        if (i // 4 + j // 3 + k // 8) % 3:
            x[i, j, k] = (i * 31 + j * 17 + k * 7) % 23 + 1


@ti.kernel
def weigh(x: ti.template()) -> ti.i32:
    total = 0
    for i, j, k in x:
        if x[i, j, k] and 1 < i < 11 and 0 < j < 7 and 0 < k < 19:
            around = x[i - 2, j, k] + 2 * x[i, j + 5, k] + 3 * x[i, j, k - 1] + 5 * x[i + 1, j - 1, k]
            total += (around + 7 * x[i, j + 1, k + 5] + 11 * x[i - 1, j - 1, k - 1]) * (i + 2 * j + 3 * k)
    return total


plain = ti.field(ti.i32, SHAPE)
start(plain)
for kind in "dense", "pointer":
    for block in (4, 4, 4), (3, 3, 3), (2, 6, 8), (1, 2, 12), (12, 12, 6):
        x, beside = ti.field(ti.i32), ti.field(ti.i32)
        top = getattr(ti.root, kind)(ti.ijk, [whole // part for whole, part in zip(SHAPE, block)])
        top.dense(ti.ijk, block).place(*([x, beside] if block[0] % 2 else [x]))
        start(x)
        print(kind, block, weigh(x) == weigh(plain) > 0)

# Another field lies between the tiles.
x, beside = ti.field(ti.i32), ti.field(ti.i32)
tiles = ti.root.dense(ti.ijk, (3, 3, 6))
tiles.dense(ti.ijk, 4).place(x)
tiles.dense(ti.ijk, 4).place(beside)


@ti.kernel
def mirror(to: ti.template(), source: ti.template()):
    for i, j, k in to:
        to[i, j, k] = source[i, j, k]


mirror(x, plain)
mirror(beside, x)
print(weigh(x) == weigh(beside) == weigh(plain))

# A loop in the order of the indices passes from tile to tile.
rows, copy = ti.field(ti.i32), ti.field(ti.i32, (2, 4, 64))
ti.root.dense(ti.ijk, (2, 2, 4)).dense(ti.ijk, (1, 2, 16)).place(rows)


@ti.kernel
def number():
    for i, j, k in ti.ndrange(2, 4, 64):
        rows[i, j, k] = i * 256 + j * 64 + k


number()
mirror(copy, rows)
print(copy.to_numpy().reshape(-1).tolist() == list(range(512)) and rows[1, 2, 35] == 419)
