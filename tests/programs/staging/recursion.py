"""Recursive real funcs: depth, mutual recursion, references, vectors, atomics, printing and random numbers."""
import taichi as ti

ti.init(arch=ti.cpu)

visits = ti.field(ti.i32, shape=())
cells = ti.field(ti.i32, shape=40)
draws = ti.field(ti.f32, shape=(40, 4))


@ti.real_func
def depth(n: ti.i32) -> ti.i32:
    if n == 0:
        return 0
    return depth(n - 1) + 1


@ti.real_func
def is_even(n: ti.i32) -> bool:
    return n == 0 or is_odd(n - 1)


@ti.real_func
def is_odd(n: ti.i32) -> bool:
    return n != 0 and is_even(n - 1)


@ti.real_func
def count_leaves(level: ti.i32, leaves: ti.ref(ti.i32), counter: ti.template()):
    counter[None] += 1
    if level == 0:
        leaves += 1
        return
    for _ in range(2):
        count_leaves(level - 1, leaves, counter)


@ti.real_func
def fibonacci(n: ti.i32, start: ti.math.vec2) -> tuple[ti.math.vec2, ti.i64]:
    if n == 0:
        return start, 0
    pair, calls = fibonacci(n - 1, start)
    return ti.math.vec2(pair.y, pair.x + pair.y), calls + 1


@ti.real_func
def announce(i: ti.i32, n: ti.i32):
    if n > 0:
        announce(i, n - 1)
        print(i, n)


@ti.real_func
def draw(i: ti.i32, n: ti.i32):
    if n > 0:
        draw(i, n - 1)
    draws[i, n] = ti.random()


@ti.kernel
def descend(n: ti.i32) -> ti.i32:
    return depth(n)


@ti.kernel
def run():
    for i in cells:
        count_leaves(i % 5, cells[i], visits)
        cells[i] += 100 * is_even(i)
        draw(i, 2)
        draws[i, 3] = ti.random()
    for i in range(3):
        announce(i, i + 1)
    pair, calls = fibonacci(10, ti.math.vec2(0, 1))
    print(int(pair.x), int(pair.y), calls, visits[None])


run()
print([cells[i] for i in range(10)], len({draws[i, n] for i in range(40) for n in range(4)}))
print(descend(5000))
try:
    descend(-1)
except ti.TaichiRuntimeError:
    print("too deep")
print(descend(3))
