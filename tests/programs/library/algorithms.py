"""Sorts and prefix sums agree with Python's, at lengths on both sides of a power of two and with an offset."""

import taichi as ti

ti.init(arch=ti.cpu)

for length, first in ((1, 0), (2, 0), (7, -3), (64, 0), (65, 10), (300, 0)):
    numbers = [(i * 7919 + 13) % 101 - 50 for i in range(length)]
    keys, sums = ti.field(ti.f32, length, offset=first), ti.field(ti.i32, length, offset=first)
    sources = ti.field(ti.i32, length)
    for i, number in enumerate(numbers):
        keys[first + i], sums[first + i], sources[i] = number, number, i
    ti.algorithms.parallel_sort(keys, sources)
    ti.algorithms.PrefixSumExecutor(length).run(sums)
    print(
        [keys[first + i] for i in range(length)] == sorted(numbers) == [numbers[sources[i]] for i in range(length)],
        [sums[first + i] for i in range(length)] == [sum(numbers[: i + 1]) for i in range(length)],
        end=" ",
    )
    ti.algorithms.parallel_sort(sources)
    print([sources[i] for i in range(length)] == list(range(length)))

for keys, values in ((ti.field(ti.i32, (2, 2)), None), (sums, ti.field(ti.i32, 3))):
    try:
        ti.algorithms.parallel_sort(keys, values)
    except (TypeError, ValueError) as error:
        print(error)
