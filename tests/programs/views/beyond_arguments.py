"""Arrays reach a kernel through globals, self, funcs and views of fields, and may overlap whatever else it uses."""
import copy

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)

table = ti.tensor([10, 20, 30])
cells = ti.field(ti.i32, 3)


@ti.kernel
def reread_table(a: ti.types.ndarray()) -> ti.i32:
    old = table[0]
    a[2] = old + 1
    return table[0]


@ti.kernel
def reread_field(a: ti.types.ndarray()) -> ti.i32:
    old = cells[0]
    a[2] = old + 1
    return cells[0]


other = ti.ndarray(ti.i32, 3)
print(reread_table(other), reread_table(table[::-1]), reread_field(other), reread_field(cells[::-1]))


@ti.data_oriented
class Counter:
    def __init__(self):
        self.counts = ti.ndarray(ti.i32, 2)

    @ti.kernel
    def count(self):
        self.counts.fill(5)
        for i in self.counts:
            self.counts[i] += i


counter = Counter()
counter.count()
print(counter.counts.to_numpy().tolist())
counter.counts = ti.ndarray(ti.i32, 3)
counter.count()
print(counter.counts.to_numpy().tolist())


@ti.func
def channel_sum(a: ti.types.ndarray(names=("C", "N")), channel):
    total = 0
    for c, n in a:
        if c == channel:
            total += a[c, n]
    return total * 10 + a.shape[0]


@ti.real_func
def sum_from(a: ti.types.ndarray(ndim=1), first: ti.i32) -> ti.i32:
    if first == a.shape[0]:
        return 0
    return a[first] + sum_from(a, first + 1)


@ti.kernel
def sums(a: ti.types.ndarray(), row: ti.types.ndarray()) -> ti.math.ivec2:
    return [channel_sum(a, 2), sum_from(row, 0)]


batch = ti.tensor([[1, 2, 3], [4, 5, 6]], names=("N", "C"))
print(sums(batch, batch[1]), sums(batch.T, batch[:, 0]), batch[:, 0].names, batch[None, ...].names)


@ti.kernel
def edges(a: ti.types.ndarray(boundary="clamp")) -> ti.i32:
    return a[-4, 1] * 10 + a[9, 9]


@ti.kernel
def swap_entries(a: ti.types.ndarray(dtype=ti.types.vector(2)), k: ti.i32):
    for i in a:
        a[i] = a[i].yx
        a[i][k] += 100


pairs = np.array([[1, 2, 3], [4, 5, 6]], dtype=np.int32)
swap_entries(pairs.T, 1)
print(edges(batch), pairs.tolist())

original = ti.tensor([[1, 2], [3, 4]])
square = copy.deepcopy(original)
square.copy_from(square.T)
print(square[0, 1], original[0, 1])
square[0] = 9
square[:, 1] = [7, 8]
print(square.to_numpy().tolist(), square[-1, -2], ti.tensor([[1, 2]], ti.math.vec2), isinstance(square, ti.Ndarray))
