"""Life on a sparse board of single bits, 32 in each word."""

import taichi as ti

ti.init(arch=ti.cpu)

SIZE = 1536
BLOCKS = 6
BLOCK = SIZE // BLOCKS

cells = ti.field(ti.types.quant.int(1, False))
spare = ti.field(ti.types.quant.int(1, False))
blocks = ti.root.pointer(ti.ij, BLOCKS)
for board in (cells, spare):
    blocks.dense(ti.ij, (BLOCK, BLOCK // 32)).quant_array(ti.j, 32, max_num_bits=32).place(board)


@ti.func
def noise(index):
    h = ti.cast(index, ti.u32) * ti.u32(0x2C9277B5)
    h = (h ^ (h >> 15)) * ti.u32(0x3A8F05C5)
    return (h ^ (h >> 13)) >> 24


@ti.kernel
def sow():
    for i, j in ti.ndrange((BLOCK, SIZE - BLOCK), (BLOCK, SIZE - BLOCK)):
        cells[i, j] = noise(i * SIZE + j) < 90


@ti.kernel
def generation(old: ti.template(), new: ti.template()):
    for i, j in old:
        neighbours = ti.u32(0)
        for di, dj in ti.static(ti.ndrange((-1, 2), (-1, 2))):
            if ti.static(di != 0 or dj != 0):
                neighbours += ti.cast(old[i + di, j + dj], ti.u32)
        new[i, j] = (neighbours == 3) | ((neighbours == 2) & (old[i, j] == 1))


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in cells:
        total += cells[i, j] * (noise(j * SIZE + i) - 100.0)
    return total


def setup():
    sow()


def step():
    generation(cells, spare)
    generation(spare, cells)


def checksum():
    return measure()
