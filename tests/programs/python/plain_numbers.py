"""Integers grow instead of wrapping, division rounds down, and floats print as Python prints them."""

import math

top = 2**63 - 1
print(top + 1, -top - 2, top * top, -(-top - 1), (-top - 1) // -1, abs(-top - 1), 1 << 70, (1 << 70) >> 68, ~top)
print(0xFFFF_FFFF_FFFF_FFFF, 10**30 // 7, -(10**30) % 7, 10**400 / 10**399, (2**53 + 1) / 1, 2**-2, int(1e20))
print([(a // b, a % b) for a in (7, -7, 7.5, -0.0) for b in (2, -2)], divmod(-1, 0.25))
print(2**53 + 1 > 2.0**53, 10**400 < math.inf, 1 == 1.0 == True, math.nan == math.nan, True + True, True & False)
print(round(0.5), round(1.5), round(2.675, 2), round(1250, -2), round(1350, -2), round(-77.7, -1), pow(3, -1, 7))
print(1e15, 1e16, 1e-4, 1e-5, 1.5e300, -0.0, 1 / 3, 100.0, math.inf, -math.nan, 5e-324)
print(int(" -12 "), int("ff", 16), int("0b101", 2), float("1e3"), float("-inf"), hex(-255), bin(5), (255).bit_length())
print(math.floor(-2.5), math.ceil(2.1), math.isqrt(10**20), math.factorial(22), math.comb(9, 4), math.comb(2, 5))
print({1: "int", 1.0: "float", True: "bool", (1, 2.0): "pair"}, min(3, 1.0, 1), max([], default=None))

for failing in (lambda: 1 % 0, lambda: 1.0 // 0, lambda: 1 << -1, lambda: int("x"), lambda: math.log(0), lambda: 2.0**9999):
    try:
        failing()
    except (ArithmeticError, ValueError) as error:
        print(type(error).__name__, end=" ")
print()
