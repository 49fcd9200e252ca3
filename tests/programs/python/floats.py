"""Arithmetic, rounding, parsing and printing of floats."""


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


inf, nan = float("inf"), float("nan")
print(0.1 + 0.2, 1e16, 1e15, 1e-4, 1e-5, 1.5e300, 5e-324, -0.0, 1e22, 1e23, 123456789.125, inf, -inf, nan)
print(7.5 // 2, -7.5 // 2, -7.5 % 2, 7.5 % -2, 1 // 0.1, 1 % 0.1, -0.0 % 5, 6.0 % -3, 0.0 // -1, -1 % inf)
print(divmod(-1e-20, 1), inf // 1)
print(round(0.5), round(1.5), round(-2.5), round(2.675, 2), round(0.125, 2), round(1234.5, -2), round(-0.4, 0))
print(round(1e300, 5), round(25.0, -1), round(1.5, None), round(inf, 1), round(1.5, 400))
print(nan == nan, nan != nan, nan < 1, max(nan, 1), max(1, nan), min(0.0, -0.0), bool(nan), inf - inf)
print(1e308 * 10, nan**0, 1**nan)
print(nan in [nan], [nan] == [nan], len({nan, nan}), 0.0 is -0.0 + 0 * nan)
print(float(" 1_0.5 "), float("-Infinity"), float(".5e1"), float("1e999"), (2.0).is_integer(), hash(2.0))
print(4**0.5, 2.0**10, (-2.0) ** 3, 0.0**0, sum([0.1] * 10), sum([1e100, 1.0, -1e100]), sum([-0.0]))
print(sum([], 0.0))
fails(lambda: 1.0 / 0)
raises(ZeroDivisionError, lambda: 1.0 // 0)
raises(ZeroDivisionError, lambda: 1.0 % 0)
fails(lambda: 0.0**-1)
raises(OverflowError, lambda: 10.0**400)
fails(lambda: int(inf))
fails(lambda: int(nan))
fails(lambda: round(nan))
fails(lambda: float("1,5"))
raises(TypeError, lambda: float([]))
