"""Fields, conversions and nested specifications in f-strings."""


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


class Money:
    def __format__(self, spec):
        return f"money[{spec}]"

    def __repr__(self):
        return "Money()"


class Named:
    def __str__(self):
        return "named"


x, word, width = 3.14159, "héllo", 8
print(f"{x:.2f}", f"{x:{width}.{width // 4}f}", f"{word!r:>{width}}", f"{word!s:.2}", f"{{{width}}}")
print(f"{word:{'*'}^{width}}")
print(f"{x=}", f"{word = }", f"{x=:.1f}", f"{word=!s}", f"{width + 1=}", f"a{width}{{b}}", rf"\n{width}")
print(f"{[1, 'a']}", f"{(1,)}", f"{ {1: 'a'}[1] }", f"{None}", f"{width > 1}", f"{'y' if width else 'n'}")
print(f"{(lambda: 1)()}", f"{f'{width:02}':>4}", f"{1, 2}")
print(f"{Money()}", f"{Money():>3}", f"{Money()!r}", f"{Money()!s:>9}", f"{[Money()]}", "%s" % Money())
print("{:x}".format(Money()), f"{Named()}")
raises(TypeError, lambda: f"{Named():>9}")
raises(ValueError, lambda: f"{word:.2f}")
