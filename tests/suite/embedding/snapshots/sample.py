"""`sample-1.npz` holds what `fill` makes. Every release must load it, so it is never written again."""

import random

import numpy as np
import taichi as ti

quant = ti.types.quant
Particle = ti.types.struct(position=ti.math.vec3, alive=ti.u1, mass=ti.f64)

score = ti.field(ti.u64, shape=())
heat = ti.field(ti.f16, shape=(3, 4), offset=(-1, 5), needs_grad=True)
stress = ti.Matrix.field(2, 2, ti.f32, shape=3, layout=ti.Layout.SOA)
swarm = ti.ndarray(Particle, 2)
world = {"rock: grey/red": ti.field(ti.u8), "lists": [ti.field(ti.i32)]}
regions = ti.root.pointer(ti.ij, 4)
regions.pointer(ti.ij, 2).dense(ti.ij, 16).place(world["rock: grey/red"], offset=(-64, -64))
ti.root.dense(ti.i, 3).dynamic(ti.j, 100, chunk_size=4).place(world["lists"][0])
apart = ti.Vector.field(2, ti.i16)
for entry in range(2):
    ti.root.bitmasked(ti.i, 8).place(apart.get_scalar_field(entry))
fine, light = ti.field(quant.fixed(30, scale=1.0)), ti.Vector.field(2, quant.float(exp=5, frac=9))
word = ti.BitpackedFields(64)
word.place(fine)
word.place(light, shared_exponent=True)
ti.root.dense(ti.i, 2).place(word)


@ti.kernel
def draw() -> ti.u32:
    return ti.random(ti.u32)


@ti.kernel
def add_to_fine(amount: ti.f32):
    ti.atomic_add(fine[1], amount)


def fill():
    score[None] = 2**64 - 2
    heat[-1, 8], heat.grad[1, 5] = 0.5, -2
    stress[2] = [[1, 2], [3, 4]]
    swarm[1] = Particle([1, 2, 3], True, 0.1)
    for i in range(-64, 64, 16):
        world["rock: grey/red"][i, 3] = 100 + i
    ti.activate(regions, [0, 0])
    for value in range(0, 60, 10):
        world["lists"][0][2].append(value)
    apart.get_scalar_field(0)[1], apart.get_scalar_field(1)[6] = -7, 0
    # Their sum has more digits than the `f32` in which the field is read.
    add_to_fine(2**28)
    add_to_fine(3)
    light[0] = [0.25, -8]
    ti.seed_random(5)
    random.seed(6)
    np.random.seed(7)
    draw(), random.gauss(), np.random.rand()


def describe():
    add_to_fine(-(2**28))
    rock, items = world["rock: grey/red"], world["lists"][0]
    return [
        [score[None], heat[-1, 8], heat.grad[1, 5], stress[2].to_list()],
        [swarm[1].position.to_list(), bool(swarm[1].alive), swarm[1].mass],
        [rock[-64, 3], rock[48, 3], [bool(ti.is_active(regions, [0, j])) for j in range(4)]],
        [items[2].length(), items[2, 5], apart[1][0]],
        [bool(ti.is_active(apart.get_scalar_field(entry).parent(), [6])) for entry in range(2)],
        [fine[1], light[0].to_list()],
    ]


def next_numbers():
    return draw(), random.gauss(), random.random(), np.random.rand()
