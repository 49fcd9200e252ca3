"""An index of more than 31 bits is checked whole, so it never wraps onto a cell."""
import taichi as ti

ti.init(arch=ti.cpu)
line = ti.field(ti.i32, shape=8)
centred = ti.field(ti.i32, shape=8, offset=-4)
triples = ti.Vector.field(3, ti.i32, shape=2)
sparse = ti.field(ti.i32)
node = ti.root.pointer(ti.i, 4)
node.dense(ti.i, 2).place(sparse)
array = ti.ndarray(ti.i32, 8)
for cells in (line, centred, triples, array):
    cells.fill(1)
sparse[2] = 1


def probe(ty):
    @ti.kernel
    def hits(at: ty, cells: ti.types.ndarray()) -> ti.types.vector(7, ti.i32):
        own, square = ti.Vector([1, 1, 1]), ti.Matrix.one(ti.i32, 3, 3)
        return [line[at], centred[at], cells[at], triples[0][at], own[at], square[at, at], sparse[at]]

    return lambda at: hits(at, array).to_list()


for ty, indices in [(ti.i64, [2, -2, 2**32 + 2, 2 - 2**32, -(2**63)]), (ti.u64, [2, 2**32 + 2, 2**64 - 2]), (ti.u32, [2, 2**32 - 2])]:
    hits = probe(ty)
    for at in indices:
        print(ty, at, hits(at))


@ti.kernel
def window(base: ti.i64) -> ti.types.vector(4, ti.i32):
    found = ti.Vector([0, 0, 0, 0])
    for i in range(40):
        found[0] += line[base + i]
        found[1] += centred[base + i - 4]
    for i in range(base, base + 40):
        found[2] += line[i]
        found[3] += centred[i - 4]
    return found


for base in (-37, 5, 2**32 - 20, -(2**32) - 20, 2**31 - 20, 2**63 - 41):
    print(window(base).to_list())


@ti.kernel
def strided() -> ti.i32:
    found = 0
    for i in range(40):
        found += line[ti.i64(i) * ti.i64(2**30)] + line[ti.i64(i) + ti.i64(2**32)]
    return found


@ti.kernel
def moved_later() -> ti.i32:
    found = 0
    for i in range(8):
        at = ti.i64(i)
        for _ in range(9):
            found += line[at]
            at += ti.i64(2**32)
    return found


@ti.kernel
def scribble(at: ti.i64):
    line[at] = 7
    line[at] += 7
    ti.activate(node, at)


scribble(2**32 + 3)
print(strided(), moved_later(), line.to_numpy().sum(), ti.is_active(node, 3))
