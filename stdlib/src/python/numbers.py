"""The built-in numbers and NumPy's count as instances and subclasses of these, without deriving from them."""

from typing import Any

import numpy as _np


class Number:
    _members: tuple = ()

    @classmethod
    def register(cls, subclass: type) -> type:
        for base in cls.__mro__:
            if issubclass(base, Number):
                base._members = (*vars(base).get("_members", ()), subclass)
        return subclass


class Complex(Number):
    pass


class Real(Complex):
    pass


class Rational(Real):
    pass


class Integral(Rational):
    pass


_kind: Any
for _kind in Number, Complex, Real, Rational, Integral:
    _kind.__class_instancecheck__ = lambda cls, value: isinstance(value, cls._members)
    _kind.__class_subclasscheck__ = lambda cls, other: issubclass(other, cls._members)
Complex.register(complex)
Real.register(float)
Integral.register(int)
Complex.register(_np.inexact)
Real.register(_np.floating)
Integral.register(_np.integer)
