"""Arrays of a few bits a cell: neighbours in one word never disturb each other, whichever loop writes them."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)
quant = ti.types.quant

levels = ti.field(quant.int(3, signed=False))
ti.root.bitmasked(ti.i, 4).dense(ti.i, 30).quant_array(ti.i, 10, max_num_bits=32).place(levels, offset=-100)
tiles = ti.field(quant.int(4))
ti.root.dense(ti.ij, (3, 5)).quant_array(ti.ij, (2, 4), max_num_bits=32).place(tiles)
seen = ti.field(quant.int(1, signed=False))
ti.root.dense(ti.i, 16).quant_array(ti.i, 64, max_num_bits=64).place(seen)


@ti.kernel
def scatter():
    for i in range(-100, 500):
        levels[i] = i
    for n in range(6000):
        levels[n * 7 % 600 - 100] += 1
    for n in range(5000):
        seen[n * n % 1024] = 1
    for i, j in tiles:
        tiles[i, j] = i * j - 9


@ti.kernel
def in_order():
    if tiles[0, 0] != 0:
        for j in range(20):
            tiles[5, j] += j
        for j in range(1, 20):
            tiles[4, j] = tiles[4, j - 1] + 1


@ti.kernel
def active() -> ti.i32:
    count = 0
    for i in levels:
        count += 1
    return count


scatter()
in_order()
print(levels.shape, active(), all(levels[i] == (i + 10) % 8 for i in range(-100, 500)), levels[700])
print(np.nonzero(seen.to_numpy())[0].tolist() == sorted({n * n % 1024 for n in range(5000)}))
print(tiles.to_numpy()[3:].tolist())
tiles.from_numpy(np.arange(120, dtype=np.int32).reshape(6, 20))
tiles[1, 1] = -2
print([tiles[i, j] for i in range(3) for j in range(3)])
