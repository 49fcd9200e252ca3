"""Keys, stability and comparisons."""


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


words = ["pear", "Fig", "apple", "kiwi", "date"]
print(sorted(words), sorted(words, key=str.lower), sorted(words, key=len), sorted(words, key=len, reverse=True))
print(sorted(words, key=lambda w: (-len(w), w)), sorted([1, 0.5, True, 1.0, -(2**70)]), sorted({2: 0, 1: 0}))
print(sorted([(1, "b"), (1, "a"), (0,)]), sorted([None]), sorted([2, 1], key=None, reverse=1))
calls = []
print(words.sort(key=lambda w: calls.append(w) or w[-1]), words, calls)


class Rank:
    def __init__(self, n):
        self.n = n

    def __lt__(self, other):
        return self.n < other.n


print([r.n for r in sorted(map(Rank, [3, 1, 2]))], sorted(range(70), key=lambda n: n * 37 % 5)[::9])
print(sorted([2, 1, float("nan"), 0, 5, 3]), sorted([{1, 2}, {3}, {1}], key=len))
raises(TypeError, lambda: sorted([1, "a"]))
raises(TypeError, lambda: sorted([None, None]))
raises(TypeError, lambda: sorted([{}, {}]))
fails(lambda: sorted([1], key=1))
