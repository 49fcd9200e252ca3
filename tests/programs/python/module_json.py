"""Writing and reading JSON."""

import io
import json
from collections import OrderedDict, defaultdict, namedtuple
from enum import IntEnum


def fails(action):
    try:
        print("gave", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


class Level(IntEnum):
    HIGH = 3


class Sets(json.JSONEncoder):
    def default(self, o):
        return sorted(o) if isinstance(o, set) else super().default(o)


data = {"b": [1, 2.5, 1e22, None, True, (), {}], "a": {"é\n😀": float("-inf")}, 3: 10**20, None: 0, 1.5: '"\\'}
print(json.dumps(data), json.dumps(data, ensure_ascii=False, separators=(",", ":")))
print(
    json.dumps(data, indent=2), json.dumps({"b": [1], "a": 2}, indent="\t", sort_keys=True), json.dumps([1], indent=0)
)
print(json.dumps([Level.HIGH, namedtuple("P", "x y")(1, 2), defaultdict(int, a=1), {2, 1}], cls=Sets))
print(json.dumps([1j], default=str), json.dumps({(1,): 2, 3: 4}, skipkeys=True))
print(json.loads(json.dumps(data)), json.loads(b' [-0, -0.0, 1E2, NaN, "\\u00e9\\/"] '))
print(json.loads('{"a": 1.50}', parse_float=str, object_pairs_hook=OrderedDict), json.loads("[{}]", object_hook=len))
file = io.StringIO()
json.dump({"n": 1}, file)
file.seek(0)
print(json.load(file))
for text in "", "[1,]", '{"a" 1}', '{\n"a": 1,\n}', '"é', "[1 2]", "01", "{'a': 1}", '"\\x"', '"\n"', "\ufeff1":
    fails(lambda: json.loads(text))
cycle = []
cycle.append(cycle)
for value in cycle, {1j: 1}, b"", float("nan"):
    fails(lambda: json.dumps(value, allow_nan=False))
