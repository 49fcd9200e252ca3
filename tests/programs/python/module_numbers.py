"""Which values count as which kinds of number."""

import numbers


class Half:
    pass


numbers.Rational.register(Half)
kinds = numbers.Number, numbers.Complex, numbers.Real, numbers.Rational, numbers.Integral
for value in True, 10**30, 1.0, 1j, "1", None, Half():
    print([isinstance(value, kind) for kind in kinds], [issubclass(type(value), kind) for kind in kinds])
print(issubclass(numbers.Real, numbers.Number), issubclass(numbers.Number, numbers.Real))
