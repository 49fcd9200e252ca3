"""Operators on small integers and booleans."""


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


print(7 // 2, -7 // 2, 7 // -2, 7 % 3, -7 % 3, 7 % -3, divmod(-7, 2), 7 / 2, 0 / -5)
print(2**10, 2**-2, (-2) ** 3, -(2**2), 0**0, pow(3, 4, 5), pow(3, 4, -5), pow(3, -1, 7))
print(5 & -2, 5 | -8, 5 ^ -1, ~5, 1 << 10, -9 >> 1, 1 >> 200, -1 >> 200)
print(True + True, True & False, True | 2, True ^ True, -True, +True, ~True, abs(True), True * "a", True // True)
print(round(True))
print(1 < 2 < 3, 1 < 3 < 2, 1 == 1.0 == True, 0 or "x", 1 and [], None or 0, not [], max(1, True), min(1.0, 1))
print(round(25, -1), round(35, -1), round(-15, -1), round(7, 2), int("  -1_000 "), int("ff", 16), int("z", 36))
print(int(-2.9))
print(bin(-5), oct(8), hex(-255), (255).bit_length(), (255).bit_count(), hash(7), hash(True))
raises(ZeroDivisionError, lambda: 1 // 0)
raises(ZeroDivisionError, lambda: 1 % 0)
fails(lambda: 1 / 0)
raises(ZeroDivisionError, lambda: divmod(1, 0))
fails(lambda: 0**-1)
fails(lambda: 1 << -1)
fails(lambda: pow(2, 3, 0))
raises(TypeError, lambda: 1 + "a")
fails(lambda: -"a")
raises(TypeError, lambda: 1 < "a")
raises(TypeError, lambda: 1.5 & 1)
fails(lambda: ~1.5)
fails(lambda: int("1.5"))
fails(lambda: int(""))
fails(lambda: int("_1"))
raises(ValueError, lambda: int("010", 0))
fails(lambda: int("--1"))
fails(lambda: int("+-1"))
raises(ValueError, lambda: int("1", 1))
