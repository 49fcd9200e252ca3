"""64-bit division by a constant agrees with Python's integers at the edges of the range."""
import taichi as ti

ti.init(arch=ti.cpu, default_ip=ti.i64)


@ti.kernel
def divide(values: ti.template(), results: ti.template(), divisor: ti.template(), dtype: ti.template()):
    for i in values:
        results[i] = [values[i] // dtype(divisor), values[i] % dtype(divisor)]


for dtype, low, high in ((ti.i64, -(2**63), 2**63 - 1), (ti.u64, 0, 2**64 - 1)):
    wrong = 0
    for divisor in (1, 2, 3, 7, 10, 641, 1000000007, 2**32, 2**32 + 1, 2**61 - 1, 2**62, high - 1, high):
        near = [base + step for base in (low, 0, divisor, -divisor, high // divisor * divisor, high) for step in (-1, 0, 1)]
        samples = [n for n in near if low <= n <= high] + [low + n * 0x9E3779B97F4A7C15 % 2**64 for n in range(20)]
        values, results = ti.field(dtype, len(samples)), ti.Vector.field(2, dtype, len(samples))
        for i, n in enumerate(samples):
            values[i] = n
        divide(values, results, divisor, dtype)
        wrong += sum((results[i][0], results[i][1]) != divmod(n, divisor) for i, n in enumerate(samples))
    print(dtype, wrong)
