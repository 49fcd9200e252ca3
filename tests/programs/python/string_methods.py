"""The methods of `str`."""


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


print(" a  b ".split(), "a,,b".split(","), " a b c ".split(None, 1), "a,b,c".rsplit(",", 1))
print(" a b c ".rsplit(None, 1), "".split(), "".split(","), "a b c".split(maxsplit=1), "a-b".split(sep="-"))
print("a=b=c".partition("="), "a=b=c".rpartition("="), "a".rpartition("="))
print("xxayx".strip("xy"), " a ".lstrip(), " a ".rstrip(), " a ".strip(""), " a ".strip(None))
print("a.py".removesuffix(".py"), "ab".removeprefix("b"), "-".join("abc"))
print("banana".find("an"), "banana".find("an", 2), "banana".find("a", -2, -1), "banana".rfind("a"))
print("banana".rindex("n"), "aaaa".count("aa"), "abc".count(""), "éaé".find("é", 1))
print("abc".startswith(("x", "a")), "aaa".replace("a", "b", 2), "ab".replace("", "-"))
print("aa".replace("a", "b", -1), "aa".replace("a", "b", 0))
print("it's a 2nd go".title(), "hELLO".capitalize(), "aB".swapcase(), "straße".upper(), "ΟΔΟΣ".lower())
print("a".center(4, "*"), "ab".center(5, "*"), "a".ljust(3, "."), "é".rjust(3), "-5".zfill(4))
print("12".isdigit(), "".isdigit(), "½".isdigit(), "½".isnumeric(), "é".isalpha(), "a1".isalnum())
print(" \n".isspace(), "A1".isupper(), "1".islower())
print(repr("it's"), repr("'\""), repr("\0\x7f\n\\"), repr("😀"), "\N{DEGREE SIGN}\101", r"\n", len("é😀"))
print(ord("😀"), chr(233))
print("a" < "B", "é" > "z", "ab" < "abc", "" in "a", "ab" * -1, 2 * "ab", str.upper("a"))
print(list(map(str.strip, [" a"])), max("hello"))
fails(lambda: "a".index("b"))
fails(lambda: "a".split(""))
raises(TypeError, lambda: "".join([1]))
raises(TypeError, lambda: "a" + 1)
raises(TypeError, lambda: "a" * 1.5)
raises(TypeError, lambda: 1 in "a")
raises(TypeError, lambda: ord("ab"))
raises(ValueError, lambda: chr(-1))
raises(TypeError, lambda: "a".center(3, "xy"))
fails(lambda: "a".nope)
raises(TypeError, lambda: "a".upper(1))
