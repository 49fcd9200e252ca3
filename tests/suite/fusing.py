"""Each kernel's name starts with the count of loops that it should compile to, and it gives the serial result."""

import taichi as ti

ti.init(arch=ti.cpu)
N = 600
a, b, c = (ti.field(ti.i32, N) for _ in range(3))
grid, other = ti.field(ti.i32, (20, 30)), ti.field(ti.i32, (20, 30))
total, length = ti.field(ti.i32, ()), ti.field(ti.i32, ())
length[None] = N


@ti.kernel
def one_chain() -> ti.i32:
    for i in a:
        a[i] = i
    scale = 3
    total[None] = 0
    for i in range(N):
        if i % 2:
            continue
        a[i] += scale
    most = 0
    for i in a:
        b[i] = a[i] * 2
        total[None] += b[i]
        most = ti.max(most, a[i])
    return total[None] + most


@ti.kernel
def one_loaded_bound():
    for i in range(length[None]):
        a[i] = i
    for i in range(length[None]):
        b[i] = a[i] + 1


@ti.kernel
def one_array(x: ti.types.ndarray()):
    for i, j in x:
        x[i, j] = i
    for i, j in x:
        x[i, j] += j


@ti.kernel
def two_neighbour():
    for i in a:
        a[i] = i
    for i in a:
        b[i] = a[(i + 1) % N]


@ti.kernel
def two_overwrite_of_a_neighbour():
    for i in a:
        b[i] = a[N - 1 - i]
    for i in a:
        a[i] = 0


@ti.kernel
def two_total():
    everything = 0
    for i in a:
        everything += b[i]
    for i in a:
        c[i] = everything - b[i]


@ti.kernel
def two_changed_bound():
    for i in range(length[None]):
        a[i] = 1
    length[None] = 5
    for i in range(length[None]):
        a[i] = 2


@ti.kernel
def two_transposed():
    for i, j in ti.ndrange(20, 20):
        grid[i, j] = i - j
    for i, j in ti.ndrange(20, 20):
        other[i, j] = grid[j, i]


@ti.kernel
def two_may_fault(divisor: ti.i32):
    for i in a:
        a[i] = i
    for i in a:
        b[i] = a[i] // divisor


@ti.kernel
def two_unrelated():
    for i in a:
        a[i] = 1
    for i in a:
        b[i] = 2


@ti.kernel
def two_random_streams():
    for i in a:
        a[i] = 0
    for i in a:
        a[i] += ti.random(ti.i32)
    for i in a:
        b[i] = ti.random(ti.i32) == a[i]


assert one_chain() == 2 * (sum(range(N)) + 3 * N // 2) + N + 1
one_loaded_bound()
assert b[N - 1] == N
x = ti.ndarray(ti.i32, (4, 5))
one_array(x)
assert x[3, 4] == 7
two_neighbour()
assert b[N - 2] == N - 1
two_overwrite_of_a_neighbour()
assert (b[0], b[N - 2]) == (N - 1, 1)
two_total()
assert c[N - 1] == sum(range(N))
two_changed_bound()
assert (a[4], a[5]) == (2, 1)
two_transposed()
assert other[2, 9] == 7
two_may_fault(2)
two_unrelated()
two_random_streams()
assert b.to_numpy().sum() == 0
