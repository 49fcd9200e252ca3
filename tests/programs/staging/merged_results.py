"""Branches that give different types promote, whichever comes first, and a jump may leave an unrolled loop."""

from typing import Any

import taichi as ti

ti.init(arch=ti.cpu)

N = 6
out = ti.field(ti.f32, shape=(6, N))


@ti.func
def ramp(n: ti.i32) -> Any:
    if n < 2:
        return 0
    if n == 3:
        return 0.25 * n
    return n


@ti.func
def first_divisor(n: ti.i32) -> tuple[ti.i32, ti.math.vec2]:
    for d in ti.static((2, 3)):
        if n % d == 0:
            return d, ti.math.vec2(n, 0.5)
    return 1, ti.math.vec2(0)


@ti.kernel
def run() -> None:
    for i in range(N):
        out[0, i] = ramp(i)
        out[1, i] = 1 if i % 2 else 0.5
        divisor, pair = first_divisor(i)
        out[2, i] = 10 * divisor + pair.sum()
        out[3, i] = (ti.Vector([1, i]) if i > 3 else ti.Vector([0.5, 0])).sum()
        for k in ti.static(range(4)):
            if k == 1:
                continue
            if k > i:
                break
            out[4, i] += 10**k
        for k in ti.static(range(4)):
            if k < i:
                continue
            out[5, i] += k + 1
            break


run()
for row in range(6):
    print([out[row, i] for i in range(N)])
