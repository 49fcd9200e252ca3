"""Sorts and prefix sums of every type and layout are right and stable, at lengths that several threads share."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


@ti.kernel
def scramble(keys: ti.types.ndarray(), order: ti.types.ndarray(), spread: ti.i64):
    for i in keys:
        keys[i] = ti.cast((ti.i64(i) * ti.i64(2654435761) + 17) % spread - spread // 3, keys.dtype)
        order[i] = i


@ti.kernel
def is_sorted(keys: ti.types.ndarray(), order: ti.types.ndarray(), before: ti.types.ndarray()) -> bool:
    wrong = 0
    for i in keys:
        wrong += keys[i] != before[order[i]]
        if i > 0:
            wrong += keys[i - 1] > keys[i] or (keys[i - 1] == keys[i] and order[i - 1] >= order[i])
    return wrong == 0


@ti.kernel
def is_summed(sums: ti.types.ndarray(), before: ti.types.ndarray()) -> bool:
    wrong = 0
    for i in sums:
        wrong += sums[i] != (ti.cast(before[i] + sums[i - 1], sums.dtype) if i > 0 else before[0])
    return wrong == 0


def copy_of(array):
    copy = ti.ndarray(array.dtype, array.shape)
    copy.copy_from(array)
    return copy


cases = [(ti.i8, 200), (ti.u8, 200), (ti.i16, 9001), (ti.f16, 2003), (ti.u32, 2**33 + 1), (ti.i32, 1), (ti.i32, 2**31 - 1)]
cases += [(ti.f32, 10**7 + 1), (ti.i64, 2**50 + 3), (ti.u64, 2**50 + 3), (ti.f64, 10**12 + 1)]
for dtype, spread in cases:
    results = []
    for length in 0, 1, 900, 3000, 70_001:
        keys, order = ti.ndarray(dtype, length), ti.ndarray(ti.i32, length)
        scramble(keys, order, spread)
        before, alone = copy_of(keys), copy_of(keys)
        ti.algorithms.parallel_sort(keys, order)
        ti.algorithms.parallel_sort(alone)
        results.append(is_sorted(keys, order, before) and is_sorted(alone, order, before))
    print(dtype, all(results))

# The floats are small and whole, so their sums are exact.
for dtype, spread in (ti.u8, 200), (ti.i32, 2**31 - 1), (ti.i64, 2**50), (ti.f32, 7), (ti.f64, 1001):
    sums, order = ti.ndarray(dtype, 200_003), ti.ndarray(ti.i32, 200_003)
    scramble(sums, order, spread)
    before = copy_of(sums)
    ti.algorithms.PrefixSumExecutor(200_003).run(sums)
    print(dtype, bool(is_summed(sums, before)))

# NaNs of either sign come last.
odd = ti.ndarray(ti.f32, 7)
odd.from_numpy(np.array([np.nan, 1, -np.inf, 0.0, -np.nan, -0.0, np.inf], dtype=np.float32))
ti.algorithms.parallel_sort(odd)
print(odd.to_numpy().tolist())

# A reversed view of keys, with vectors and with structs in a blocked layout.
keys, points = ti.ndarray(ti.i32, 4), ti.Vector.ndarray(2, ti.f32, 4)
things = ti.Struct.field({"weight": ti.f64, "kind": ti.u8})
ti.root.dense(ti.i, 2).dense(ti.i, 2).place(things)
for i, key in enumerate([2, 9, 4, 7]):
    keys[i], points[i], things[i].weight, things[i].kind = key, [key, i], -key, i
ti.algorithms.parallel_sort(keys[::-1], points)
ti.algorithms.parallel_sort(things.weight, things)
ti.algorithms.PrefixSumExecutor(3).run(points)
print(keys.to_numpy().tolist(), points.to_numpy().tolist(), [(things[i].weight, things[i].kind) for i in range(4)])

# Cells that stay zero stay inactive.
thin = ti.field(ti.i32)
cells = ti.root.pointer(ti.i, 6)
cells.place(thin)
thin[1], thin[2] = 5, -3
ti.algorithms.parallel_sort(thin)
print(thin.to_numpy().tolist(), [bool(ti.is_active(cells, [i])) for i in range(6)])

# Forward mode follows both.
x, y = ti.field(ti.f32, 3, needs_dual=True), ti.field(ti.f32, 3, needs_dual=True)


@ti.kernel
def negate():
    for i in x:
        y[i] = -x[i]


x[0], x[1], x[2] = 1, 3, 2
with ti.ad.FwdMode(loss=y, param=x, seed=[1, 10, 100]):
    negate()
    ti.algorithms.parallel_sort(y)
    ti.algorithms.PrefixSumExecutor(3).run(y)
print(y.to_numpy().tolist(), y.dual.to_numpy().tolist())

for mistake in (
    lambda: ti.algorithms.parallel_sort(points),
    lambda: ti.algorithms.parallel_sort(ti.ndarray(ti.i32, (2, 2))),
    lambda: ti.algorithms.PrefixSumExecutor(5).run(keys),
):
    try:
        mistake()
    except (TypeError, ValueError) as error:
        print(error)

keys, values = np.array([3, 1, 2], dtype=np.int32), np.array([0.5, 1.5, 2.5], dtype=np.float32)
ti.algorithms.parallel_sort(keys, values)
print(keys.tolist(), values.tolist())
