"""The methods, order and keys of dictionaries."""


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


table = {"b": 1, "a": 2}
table["c"] = table.pop("b")
table["b"] = 5
table["a"] += 1
table.update([("d", 0)], e=1)
print(table.setdefault("a", 9), table.setdefault("f"), table.popitem(), table.pop("z", None), table.get("z", 0), table)
print({1: "a", 1.0: "b", True: "c"}, {0.0: 1, -0.0: 2}, {1: 2} | {1: 3, 0: 0}, {**{1: 2}, 1: 3})
print(dict(zip("ab", range(2)), c=2), dict(["ab"]), dict.fromkeys("ab", 0), {1: 2, 3: 4} == {3: 4, 1: 2})
print(list(reversed({1: 2, 3: 4})))
print(list({1: 2}.items()), (1, 2) in {1: 2}.items(), len({1: 2}.values()))


class Key:
    def __init__(self, name):
        self.name = name

    def __hash__(self):
        return len(self.name)

    def __eq__(self, other):
        return self.name == other.name


cycle = {}
cycle[0] = cycle
print({Key("a"): 1, Key("b"): 2}[Key("b")], len({Key("a"): 1, Key("a"): 2}), cycle)
fails(lambda: {}["a"])
fails(lambda: {}[1, 2])
fails(lambda: {}.pop(1))
fails(lambda: {}.popitem())
fails(lambda: {[]: 1})
fails(lambda: [] in {})
raises(ValueError, lambda: dict([(1, 2, 3)]))
raises(TypeError, lambda: dict([1]))
raises(TypeError, lambda: {} < {})
raises(TypeError, lambda: {} + {})
raises(TypeError, lambda: {} | [])
raises(TypeError, lambda: {}.get(1, default=2))
