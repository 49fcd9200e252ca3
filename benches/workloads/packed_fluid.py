"""Advection in 32 bits a cell: a fixed-point flow, and a dye of three floats that share an exponent."""

import math

import taichi as ti

ti.init(arch=ti.cpu)

SIZE = 384
TOP_SPEED = 5.0
RELAX = 0.05

SPEED = ti.types.quant.fixed(bits=16, max_value=2 * TOP_SPEED)
TINT = ti.types.quant.float(exp=5, frac=9, signed=False)


def packed(n, dtype, **options):
    field, word = ti.Vector.field(n, dtype), ti.BitpackedFields(max_num_bits=32)
    word.place(field, **options)
    ti.root.dense(ti.ij, SIZE).place(word)
    return field


flow, next_flow, rest_flow = (packed(2, SPEED) for _ in range(3))
dye, next_dye, rest_dye = (packed(3, TINT, shared_exponent=True) for _ in range(3))


@ti.func
def texel(grid: ti.template(), i, j):
    return grid[ti.math.clamp(i, 0, SIZE - 1), ti.math.clamp(j, 0, SIZE - 1)]


@ti.func
def interpolate(grid: ti.template(), point):
    corner = ti.floor(point, ti.i32)
    t = point - corner
    near = ti.math.mix(texel(grid, corner.x, corner.y), texel(grid, corner.x, corner.y + 1), t.y)
    far = ti.math.mix(texel(grid, corner.x + 1, corner.y), texel(grid, corner.x + 1, corner.y + 1), t.y)
    return ti.math.mix(near, far, t.x)


@ti.kernel
def seed():
    for i, j in flow:
        a = 4.0 * math.pi * i / SIZE
        b = 4.0 * math.pi * j / SIZE
        rest_flow[i, j] = TOP_SPEED * ti.Vector([ti.sin(a) * ti.cos(b), -ti.cos(a) * ti.sin(b)])
        rest_dye[i, j] = 0.1 + ti.Vector([i // 16 % 3, j // 16 % 5, (i + j) // 32 % 2])
        flow[i, j] = rest_flow[i, j]
        dye[i, j] = rest_dye[i, j]


@ti.kernel
def transport(source: ti.template(), target: ti.template()):
    for i, j in target:
        point = ti.Vector([i, j], ti.f32)
        halfway = point - 0.5 * flow[i, j]
        target[i, j] = interpolate(source, point - interpolate(flow, halfway))


@ti.kernel
def replenish():
    for i, j in flow:
        flow[i, j] = ti.math.mix(next_flow[i, j], rest_flow[i, j], RELAX)
        dye[i, j] = ti.math.mix(next_dye[i, j], rest_dye[i, j], RELAX)


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in dye:
        total += 0.1 + (dye[i, j] - rest_dye[i, j]).norm_sqr() + (flow[i, j] - rest_flow[i, j]).norm_sqr() / TOP_SPEED
    return total / (SIZE * SIZE)


def setup():
    seed()


def step():
    transport(flow, next_flow)
    transport(dye, next_dye)
    replenish()


def checksum():
    return measure()
