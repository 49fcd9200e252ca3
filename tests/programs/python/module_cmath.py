"""Complex functions, on both sides of their branch cuts."""

import cmath


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


for name in "sqrt exp log log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split():
    results = map(getattr(cmath, name), (0.5 - 0.75j, -2, complex(-2, -0.0), complex(-0.0, 3)))
    print(name, [(round(z.real, 12), round(z.imag, 12)) for z in results])
print(cmath.sqrt(-4), cmath.exp(cmath.pi * 1j), cmath.log(8, 2), cmath.polar(3 + 4j), cmath.rect(2, 1), cmath.phase(-1))
print(cmath.isclose(1j, 1e-10 + 1j), cmath.isinf(cmath.infj), cmath.isnan(cmath.nanj), cmath.isfinite(1))
fails(lambda: cmath.log(0))
fails(lambda: cmath.exp(1000))
fails(lambda: cmath.sqrt("1"))
