"""Each kernel has one loop that matters."""

import taichi as ti

ti.init()
N = 256
x, y, counts = ti.field(float, N), ti.field(float, N), ti.field(int, N)
a, b = ti.field(float, (N, N)), ti.field(float, (N, N))
kernels = []


def case(function):
    kernels.append(ti.kernel(function))


@case
def streaming(n: int):
    for i, j in a:
        b[i, j] = a[i, j] * 2


@case
def transposing(n: int):
    for i, j in a:
        b[j, i] = a[i, j]


@case
def sums_along_rows(n: int):
    for i in x:
        for j in range(N):
            x[i] += a[i, j]


@case
def sums_down_columns(n: int):
    for j in x:
        for i in range(N):
            x[j] += a[i, j]


@case
def copies_along_rows(n: int):
    for i in x:
        for j in range(n):
            b[i, j] = a[i, j]


@case
def ragged_search(n: int):
    for i in x:
        for j in range(counts[i]):
            if y[j] > x[i]:
                counts[i] = j
                break


@case
def escaping(n: int):
    for i, j in a:
        z = a[i, j]
        while z < 9:
            z = z * z + 1
        b[i, j] = z


@case
def walking_with_a_stack(n: int):
    for i in x:
        stack, height = ti.Vector.zero(int, 20), 1
        while height > 0:
            height -= 1
            node = stack[height]
            if y[node] > x[i]:
                stack[height], stack[height + 1] = 2 * node + 1, 2 * node + 2
                height += 2


@case
def sweeping_in_place(n: int):
    for i, j in ti.ndrange((1, N), (1, N)):
        a[i, j] += a[i - 1, j] + a[i, j - 1]


@case
def sweeping_in_two_loops(n: int):
    for i in range(1, N):
        for j in range(n, N - 1):
            a[i, j] = a[i - 1, j] + a[i, j - 1] + a[i, j + 1]


@case
def sweeping_with_a_loop_in_each_cell(n: int):
    for i in range(1, N):
        for j in range(1, N):
            guess = a[i - 1, j]
            for _ in range(40):
                guess = (guess + a[i, j - 1] / guess) / 2
            a[i, j] = guess


@case
def sweeping_again_in_three_loops(n: int):
    for _ in range(20):
        for i in range(1, N):
            for j in range(1, N):
                a[i, j] = (a[i - 1, j] + a[i, j - 1]) / 2


@case
def sweeping_again_and_again(n: int):
    for _ in range(20):
        for i, j in ti.ndrange((1, N), (1, N)):
            a[i, j] = (a[i - 1, j] + a[i, j - 1]) / 2


@case
def sweeping_whole_rows(n: int):
    for i in range(1, N):
        for j in range(1, N):
            a[i, j] += a[i - 1, j - 1]


@case
def serial_nest(n: int):
    while x[0] < n:
        for i in range(N):
            x[i] += 1


@case
def serial_recurrence(n: int):
    while x[1] < n:
        for i in range(1, N):
            x[i] += x[i - 1]


@case
def reading_ahead(n: int):
    while x[2] < n:
        for i in range(N - 1):
            x[i] += x[i + 1] + 1


@case
def reading_far_behind(n: int):
    while x[100] < n:
        for i in range(n, N):
            x[i] += x[i - n] + 1


@case
def under_a_branch(n: int):
    if n > 0:
        for i, j in ti.ndrange(N, N):
            b[i, j] = a[i, j]


for kernel in kernels:
    kernel(1)
