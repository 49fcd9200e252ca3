"""The operators and methods of sets, whatever their order."""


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


a, b = {1, 2, 3}, {3, 4}
print(sorted(a | b), a & b, sorted(a - b), sorted(a ^ b), a <= a, a < a, a > {1}, a < b, a >= b, a == {3, 2, 1})
print(set(), {1, 1.0, True}, len(set("hello")))
print(sorted(a.union([9], (8,))), a.intersection([1, 2], [2]), a.difference([1], [2]))
print(sorted(a.symmetric_difference([1, 7, 7])), a.issubset(range(5)), a.issuperset([1]), a.isdisjoint([4]))
print(set.union({1}, {1}))
alias = changed = {1, 2}
changed |= {3, 4}
changed -= {1}
changed &= {2, 3, 9}
changed ^= {2, 5}
changed.discard(99)
changed.update([6], [7])
changed.remove(7)
print(sorted(alias))
fails(lambda: set().pop())
fails(lambda: a.remove(9))
raises(TypeError, lambda: a | [1])
raises(TypeError, lambda: a + b)
fails(lambda: {[]})
fails(lambda: {a})
fails(lambda: a[0])
raises(TypeError, lambda: a <= [1])
