"""Where `int` has 64 bits, accesses at a loop's index stay contiguous."""
import taichi as ti

ti.init(arch=ti.cpu, default_ip=ti.i64)
x = ti.field(ti.f32, shape=4096)
y = ti.field(ti.f32, shape=4096)


@ti.func
def right_of(i):
    return x[i + 1]


@ti.kernel
def from_zero(n: int):
    for i in range(n):
        y[i] += right_of(i)


@ti.kernel
def from_anywhere(low: int, high: int):
    for i in range(low, high):
        y[i] += x[i]


from_zero(8)
from_anywhere(2, 8)
