"""Operators, conversions and protocols of user classes."""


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


class Number:
    def __init__(self, n):
        self.n = n

    def __repr__(self):
        return f"Number({self.n})"

    def __add__(self, other):
        return Number(self.n + other.n) if isinstance(other, Number) else NotImplemented

    def __radd__(self, other):
        return Number(other + self.n)

    def __imul__(self, other):
        self.n *= other
        return self

    def __eq__(self, other):
        return self.n == other.n if isinstance(other, Number) else NotImplemented

    def __lt__(self, other):
        return self.n < other.n

    __neg__ = lambda self: "neg"
    __abs__ = lambda self: "abs"
    __invert__ = lambda self: "invert"
    __matmul__ = lambda self, other: "matmul"
    __rpow__ = lambda self, other: "rpow"
    __rmul__ = lambda self, other: "rmul"
    __rmod__ = lambda self, other: "rmod"
    __divmod__ = lambda self, other: "divmod"
    __round__ = lambda self, digits=None: ("round", digits)
    __int__ = lambda self: 7
    __float__ = lambda self: 7.5


one = Number(1)
print(one + one, sum([one, one]), -one, abs(one), ~one, one @ 1, 2**one, [1] * one, "a" * one, "%s" % one)
print(int(one), float(one))
print(one == Number(1), one != Number(1), one == 1, one != 1, Number(2) > one, one in [Number(1)])
print([one] == [Number(1)], max(one, Number(3)), one.__eq__(1))
alias = value = Number(2)
value *= 3
value += one
print(alias, value)


class Squares:
    __len__ = lambda self: 3

    def __getitem__(self, i):
        if i >= 3:
            raise IndexError(i)
        return i * i


def having(**members):
    return type("Having", (), members)()


print(list(Squares()), 4 in Squares(), list(reversed(Squares())), bool(having(__len__=lambda s: 0)))
print(bool(having(__len__=lambda s: 0, __bool__=lambda s: True)), 1 in having(__contains__=lambda s, x: "yes"))
print(having(__eq__=lambda s, o: "text") == 1, having(__eq__=lambda s, o: 0) != 1)
print(hash(having(__hash__=lambda s: 5)))


def own_length():
    item = having(__len__=lambda self: 1)
    item.__len__ = lambda: 2
    return len(item)


print(own_length(), dict(having(keys=lambda s: "a", __getitem__=lambda s, k: 1)))
print({**having(keys=lambda s: "a", __getitem__=lambda s, k: 1)})
raises(TypeError, lambda: one + 1)
raises(TypeError, lambda: one <= one)
fails(lambda: hash(one))
fails(lambda: hash(having(__hash__=None)))
raises(ValueError, lambda: len(having(__len__=lambda s: -1)))
fails(lambda: bool(having(__bool__=lambda s: 1)))
raises(TypeError, lambda: str(having(__str__=lambda s: 1)))
raises(TypeError, lambda: repr(having(__repr__=lambda s: 1)))
