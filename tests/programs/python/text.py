"""Format specs, the three kinds of template, and the methods of strings."""

for spec in ("", "8.2f", "<8.1f", "+.3e", "g", ".3g", "#.3g", ".2", "08.1f", "*^12,.0f", ".0%", "E"):
    print(spec, [format(value, spec) for value in (0.0, -1234.5678, 1e-7, 100.0)])
for spec in ("5", "<5", "+05d", "#x", "#06X", "_b", ",", ".1f"):
    print(spec, [format(value, spec) for value in (0, -42, 1234567)])

width, name = 7, "café"
print(f"{name!r:>{width}}|{name:.3}|{{}}|{width=}|{width + 1 = :03}|{None}|{[name]}")
print("{} {{{}}} {key[1]} {!r:>{}}".format(1, 2, "s", 5, key="ab"), "{1}{0}{1}".format("a", "b"))
print("%d%% %5s|%-5s|%05.1f|%+d|%x|%r" % (9.9, "ab", "cd", 2.25, 3, 255, "q"), "%(n)s" % {"n": 1}, "%s" % [1])
print(repr("it's"), repr('say "it\'s"'), repr("a\n\\\x01"), str(("one",)), set(), {"k": [1, (2, 3)]})

print(" a  b c ".split(), " a  b c ".split(None, 1), " a b c".rsplit(None, 1), "a,b,,c".split(","), "a.b.c".rsplit(".", 1))
print("xxhixx".strip("x"), "a=b=c".rpartition("="), "aaa".replace("a", "b", 2), "one\ntwo\n".splitlines())
print(name[::-1], name[-1], len(name), name.find("é"), "abab".find("a", 1), "abab".rfind("c"), "abab".count("ab"))
print("hello wORLD".title(), "hello wORLD".capitalize(), "-7".zfill(4), "ab".center(5, "."), "a".center(4, "."))
print("f.py".endswith((".rs", ".py")), "12".isdigit(), "".isalpha(), ord("é"), chr(97), "b" in "abc", "a" < "B")
