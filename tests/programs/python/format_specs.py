"""The language of format specifications."""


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


print(format(42, "5"), format(42, "<5"), format(42, "*^7"), format(-42, "=6"), format(-42, "06"))
print(format(42, "+"), format(42, " "), format(42, "<05"))
print(format(255, "#x"), format(255, "#X"), format(5, "#010b"), format(255, "_b"), format(1234567, "_"))
print(format(12, "n"))
print(format(2.5, ".0f"), format(1234.5, ",.2f"), format(1234.5, "e"), format(1234.5, ".1E"))
print(format(0.256, ".1%"), format(3, ".2f"))
print(format(1e5, "g"), format(1e6, "g"), format(1e-5, "G"), format(1.0, "#g"), format(0.5, ".0g"))
print(format(999999.5, "g"), format(1.0, ".3"), format(100.0, ".3"), format(123.0, ".2"), format(1e16, ","))
print(format(1e15, "20"))
print(format(float("inf"), "08.2f"), format(float("nan"), "+F"), format(-0.0, ".1f"), format(0.0, "e"))
print(format("ab", ">4"), format("abcdef", ".3"), format("é", "é^4"), format("ab", "05"), format(True))
print(format(True, "5"), format(True, "d"), format(None))
print("%5d|%-5d|%05d|%+d" % (1, 2, -3, 4), "%d" % 2.9, "%s %r" % ("a", "a"), "%.2s" % "abc", "%5s%%" % True)
print("%05s" % "a")
print("%e %g %.1f" % (1.5, 1e-7, 0.25), "%(a)s %(b)03d" % {"a": 1, "b": 2}, "%s" % [1], "%s" % {"a": 1})
print("%s" % ((1, 2),), "%i" % True, "%-05d|" % 3, "%ld" % 1)
print("{} {}".format(1, "a"), "{1}{0}{1}".format("a", "b"), "{x!r:>5}".format(x="a"))
print("{0[1]}{d[k]}".format([1, 2], d={"k": 3}), "{:{}.{}f}".format(1.0, 6, 2), "{{{}}}".format(1))
raises(ValueError, lambda: format(1.5, "d"))
raises(ValueError, lambda: format("a", "d"))
raises(ValueError, lambda: format(1, "s"))
raises(ValueError, lambda: format(1, ".2d"))
raises(ValueError, lambda: format(1, ".2"))
raises(TypeError, lambda: format([1], "5"))
raises(TypeError, lambda: format(None, ">5"))
fails(lambda: "%d %d" % (1,))
fails(lambda: "%d" % (1, 2))
raises(ValueError, lambda: "%y" % 1)
fails(lambda: "a" % 1)
raises(IndexError, lambda: "{} {}".format(1))
fails(lambda: "{a}".format())
raises(ValueError, lambda: "{".format())
raises(ValueError, lambda: "}".format())
