"""Smoothed particles: a grid of buckets, a list of neighbours for each particle, and densities summed over it."""

import taichi as ti

ti.init(arch=ti.cpu)

COUNT = 20000
CELLS = 80
REACH = 1.0 / CELLS
MOST = 40

position = ti.Vector.field(2, ti.f32, shape=COUNT)
density = ti.field(ti.f32, shape=COUNT)
bucket_size = ti.field(ti.i32, shape=(CELLS, CELLS))
buckets = ti.field(ti.i32, shape=(CELLS, CELLS, MOST))
near_count = ti.field(ti.i32, shape=COUNT)
near = ti.field(ti.i32, shape=(COUNT, MOST))


@ti.func
def noise(index, stream):
    """A repeatable value in [0, 1) for each (index, stream) pair."""
    h = ti.cast(index, ti.u32) * ti.u32(0x2C9277B5) + ti.cast(stream + 1, ti.u32) * ti.u32(0x5F356495)
    h = (h ^ (h >> 15)) * ti.u32(0x3A8F05C5)
    h = (h ^ (h >> 13)) * ti.u32(0x6B43A9B5)
    return ti.cast((h ^ (h >> 16)) >> 8, ti.f32) / 16777216.0


@ti.kernel
def scatter():
    for p in position:
        position[p] = [noise(p, 0), noise(p, 1)]


@ti.kernel
def search():
    for cell in ti.grouped(bucket_size):
        bucket_size[cell] = 0
    for p in position:
        cell = int(position[p] * CELLS)
        buckets[cell, ti.atomic_add(bucket_size[cell], 1)] = p
    for p in position:
        found = 0
        for offset in ti.static(ti.grouped(ti.ndrange((-1, 2), (-1, 2)))):
            cell = int(position[p] * CELLS) + offset
            if 0 <= cell.x < CELLS and 0 <= cell.y < CELLS:
                for k in range(bucket_size[cell]):
                    q = buckets[cell, k]
                    if found < MOST and q != p and (position[p] - position[q]).norm() < REACH:
                        near[p, found] = q
                        found += 1
        near_count[p] = found


@ti.kernel
def sum_densities():
    for p in position:
        density[p] = 0.0
        for k in range(near_count[p]):
            density[p] += (1 - (position[p] - position[near[p, k]]).norm_sqr() / REACH**2) ** 3


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for p in position:
        total += density[p]
    return total


def setup():
    scatter()


def step():
    search()
    sum_densities()


def checksum():
    return measure()
