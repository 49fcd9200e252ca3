"""Ranges with 64-bit bounds visit exactly Python's values, in parallel and in order."""
import taichi as ti

ti.init(arch=ti.cpu)
BIG = 5 * 10**12


@ti.func
def weight(n):
    return ti.cast(n % 1009, ti.i64)


@ti.kernel
def plain(low: ti.i64, high: ti.i64) -> tuple[ti.i64, ti.i64]:
    across, along = ti.i64(0), ti.i64(0)
    for n in range(low, high):
        across += weight(n)
    ti.loop_config(serialize=True)
    for n in range(low, high):
        along = along * 3 % 1000003 + weight(n)
    return across, along


@ti.kernel
def stepped(low: ti.i64, high: ti.i64, step: ti.i64) -> tuple[ti.i64, ti.i64]:
    across, along = ti.i64(0), ti.i64(0)
    for n in range(low, high, step):
        across += weight(n)
    ti.loop_config(serialize=True)
    for n in range(low, high, step):
        along = along * 3 % 1000003 + weight(n)
    return across, along


def model(numbers):
    along = 0
    for n in numbers:
        along = along * 3 % 1000003 + n % 1009
    return sum(n % 1009 for n in numbers), along


edges = [-(2**63), -(2**31) - 9, -9, 2**31 - 9, 2**32 - 9, BIG, 2**63 - 71]
print([tuple(plain(low, low + 70)) == model(range(low, low + 70)) for low in edges])
print(list(plain(BIG, 3)), list(plain(2**63 - 1, -(2**63))))
triples = [(0, BIG, 10**11), (BIG, -BIG, -(10**11) - 1), (-(2**63), 2**63 - 1, 2**59), (BIG, BIG + 50, 7), (BIG, 0, 1)]
print([tuple(stepped(*triple)) == model(range(*triple)) for triple in triples])


@ti.kernel
def unsigned(low: ti.u64, high: ti.u64) -> ti.u64:
    last = ti.u64(0)
    for n in range(low, high):
        ti.atomic_max(last, n)
    return last


@ti.kernel
def boxed(low: ti.i64) -> ti.i64:
    total = ti.i64(0)
    for a, b, c in ti.ndrange((low, low + 3), 2, (-low, 4 - low)):
        total += a * (b + 1) + c
    for n in range(2**40, 2**40 + 3):
        total += n
    return total


print(unsigned(2**64 - 40, 2**64 - 1) == 2**64 - 2, boxed(BIG))


@ti.kernel
def least_factor(n: ti.i64) -> ti.i64:
    found = n
    ti.loop_config(serialize=True)
    for d in range(2, n):
        if n % d == 0:
            found = d
            break
    return found


@ti.kernel
def in_a_long_constant_range() -> ti.i64:
    found = ti.i64(0)
    ti.loop_config(serialize=True)
    for n in range(-7, 2**45):
        found += n
        if n == 20:
            break
    return found


print(least_factor(1009 * 10000000019), in_a_long_constant_range())


@ti.kernel
def narrow(n: ti.u32) -> ti.i32:
    total = 0
    for i in range(n):
        total += i - 5
    return total


print(narrow(4))
for call in (lambda: plain(0, 2**31 + 5), lambda: plain(-BIG, BIG), lambda: narrow(3 * 10**9)):
    try:
        call()
    except ti.TaichiRuntimeError:
        print("too long")

ti.init(arch=ti.cpu, default_ip=ti.i64)
grid = ti.field(ti.i64, shape=(3, 2), offset=(70000, -1))
row = ti.ndarray(ti.i64, 3)


@ti.kernel
def cubes(out: ti.types.ndarray()):
    for i, j in grid:
        grid[i, j] = i * i * i + j
    for i in out:
        out[i] = (i + i) << 40
    for index in ti.grouped(ti.ndrange((70001, 70002), 1)):
        grid[index] += index.x * index.x


cubes(row)
print(grid[70001, 0], grid[70002, -1], row[2])
