"""Floats that share an exponent keep the digits that the largest leaves them, and no update of one is lost."""
import taichi as ti

ti.init(arch=ti.cpu)

colour = ti.Vector.field(3, ti.types.quant.float(exp=5, frac=9))
word = ti.BitpackedFields(max_num_bits=32)
word.place(colour, shared_exponent=True)
ti.root.dense(ti.i, 4).place(word)


@ti.kernel
def assign(at: ti.i32, value: ti.math.vec3):
    colour[at] = value


@ti.kernel
def one_by_one(at: ti.i32, value: ti.math.vec3):
    for k in ti.static(range(3)):
        colour[at][k] = value[k]


@ti.kernel
def count():
    for n in range(300):
        colour[3][n % 3] += 1


def set_on_host(at, value):
    colour[at] = value


for value in [(1, -0.3, 0.01), (1000, 3, -1), (0.001, 0.002, -0.003), (1e-9, 0, 0), (1e9, -1, 4000)]:
    for at, write in enumerate([assign, one_by_one, set_on_host]):
        write(at, ti.math.vec3(value))
    rows = colour.to_numpy().tolist()
    print(rows[0], rows[0] == rows[1] == rows[2])
colour[0] = (8, 1, 0.25)
colour[0][0] = 128
print(colour[0])
count()
print(colour[3])
