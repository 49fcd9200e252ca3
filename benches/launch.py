"""What one launch costs from Python: `python benches/launch.py`, and `python -m fajin benches/launch.py`."""

import timeit

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu, cpu_max_num_threads=1)

level, samples = ti.field(ti.f32, shape=16), np.zeros(16, np.float32)


@ti.kernel
def empty():
    pass


@ti.kernel
def put(slot: ti.i32, value: ti.f32):
    level[slot] = value


@ti.kernel
def halve(array: ti.types.ndarray()):
    for i in array:
        array[i] *= 0.5


for call in "empty()", "put(3, 0.5)", "halve(samples)":
    seconds = min(timeit.repeat(call, number=5000, repeat=9, globals=globals())) / 5000
    print(f"{call:16} {seconds * 1e9:6.0f} ns")
