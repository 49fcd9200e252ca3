"""A top-level loop whose iterations feed each other gives what running them in order gives."""
import taichi as ti

ti.init(arch=ti.cpu)
digits, balance, table = ti.field(int, 3000), ti.field(int, 300), ti.field(int, (12, 20))
last_seen = ti.field(int, 7)


@ti.func
def gcd(a, b):
    for _ in range(40):
        if b != 0:
            a, b = b, a % b
    return a


@ti.kernel
def carried() -> ti.types.vector(5, int):
    for i in digits:
        digits[i] = i * i % 10
    code, total, peak, place = 0, 0, -1, -1
    for i in digits:
        code = (code * 31 + digits[i]) % 1000003
    for i in digits:
        total = digits[i] + total
    for i in digits:
        if digits[i] * (i % 97) > peak:
            peak, place = digits[i] * (i % 97), i
    return [code, total, peak, place, gcd(1071, 462)]


@ti.kernel
def through_cells():
    balance[0] = 1000
    for month in range(1, 300):
        balance[month] = balance[month - 1] * 101 // 100 - 7
    for i, j in table:
        table[i, j] = 1 if i == 0 or j == 0 else table[i - 1, j] + table[i, j - 1]
    for i in range(500):
        last_seen[i * i % 7] = i


@ti.kernel
def shift(source: ti.types.ndarray(), target: ti.types.ndarray()):
    for i in range(1, 40):
        target[i] = source[i - 1] + 2


print(carried().to_list())
through_cells()
print(balance[299], table[11, 19], last_seen.to_numpy().tolist())
a, b = ti.ndarray(int, 40), ti.ndarray(int, 40)
shift(a, b)
shift(a, a)
print(a[39], b[39])
