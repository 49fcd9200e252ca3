"""Quantised fields that share words: each keeps its own bits, in kernels, at module scope and in whole copies."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)
quant = ti.types.quant
N = 40

kind = ti.field(quant.int(5, signed=False))
heat = ti.field(quant.int(7))
light = ti.field(quant.fixed(10, signed=False, scale=0.25))
mass = ti.field(quant.float(exp=5, frac=5))
word = ti.BitpackedFields(max_num_bits=32)
word.place(kind, heat)
word.place(light, mass)
ti.root.pointer(ti.i, 5).dense(ti.i, 8).place(word, offset=-8)


@ti.kernel
def sow():
    for i in range(-8, 24):
        kind[i] = i
        heat[i] = i * 9
        light[i] = (i + 8) * 0.3
        mass[i] = i * 1.1


@ti.kernel
def stir():
    for n in range(3200):
        heat[n % 4] += 1
        kind[n % 4] -= 3
        light[n % 3] += 0.25
    for i in kind:
        kind[i] ^= 1


@ti.kernel
def total() -> ti.i32:
    result = 0
    for i in heat:
        result += heat[i]
    return result


def show(at):
    print([(kind[i], heat[i], light[i], mass[i]) for i in at])


sow()
show([-8, -1, 0, 7, 8, 23, 30])
stir()
show(range(5))
print(total(), heat.shape)
heat[2] = -70
light[2] = 1.6
show([1, 2, 3])
print(heat.to_numpy().tolist(), light.to_numpy().dtype, kind.to_numpy().dtype)
light.fill(2.6)
heat.from_numpy(np.arange(N, dtype=np.int32) - 20)
show([-8, 2, 23])

corner = ti.Matrix.field(2, 2, dtype=quant.fixed(21, scale=1 / 64))
words = [ti.BitpackedFields(max_num_bits=64) for _ in range(2)]
words[0].place(*[corner.get_scalar_field(*at) for at in [(0, 0), (0, 1), (1, 0)]])
words[1].place(corner.get_scalar_field(1, 1))
ti.root.dense(ti.i, 3).place(*words)


@ti.kernel
def turn():
    for i in corner:
        corner[i] = [[i, 0.5], [-0.26, 1000 * i]]
        corner[i] += corner[i].transpose()


turn()
print(corner.to_numpy().tolist())
plain = ti.Matrix.field(2, 2, ti.f32, shape=3)
plain.copy_from(corner)
corner.fill(3)
print(plain[2].to_numpy().tolist(), corner[1].to_numpy().tolist())
