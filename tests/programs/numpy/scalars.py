import copy
import datetime
import json
import math
import numbers
import random

import numpy as np

small, single, wide = np.array([200, 7], np.uint8), np.array([0.1, 1e7, 3e-5], np.float32), np.array([3, -4])
print(repr(small[0]), repr(single[0]), repr(wide.sum()), repr(wide.mean()), repr(wide[0] > 1), list(single), single[1])
print(repr(small[0] + small[0]), repr(small[1] * 2.5), repr(single[0] * 3), repr(single[0] * wide[0]), repr(-wide[1] // 3))
print(repr(~(wide[0] > 5)), repr(np.True_ + np.True_), repr(np.True_ + 1), repr(abs(wide[1])), repr(wide[0] / 0))
print(repr(np.uint64(2**63) > np.int64(2**63 - 1)), repr(small[0] < 1000), repr(np.int8(-128) - np.int8(1)))
print(f"{single[0]} {single[0]!s} {single[0]:.3f} {small[0]:04x} {wide[0] > 1}", "%d %s %5.2f" % (single[1], single[0], small[1]))

for value in small[0], single[0], wide.mean(), wide.any(), np.complex64(1j), np.complex128(2):
    kinds = int, float, bool, complex, np.integer, np.floating, np.number, np.generic, numbers.Integral, numbers.Real
    print(type(value), value.dtype, value.shape, [int(isinstance(value, kind)) for kind in kinds], repr(value.item()))

print(int(single[1]), float(small[0]), complex(wide[0]), round(single[0] * 25), repr(round(wide.mean() / 3, 2)))
print(math.floor(single[0]), math.sqrt(small[0]), "abcd"[wide[0]], [1, 2] * wide[0], list(range(wide[1], wide[0], small[1])))
print({3: "found"}[wide[0]], {wide[0], 3, 3.0, np.float32(3)} == {3}, hash(single[1]) == hash(10**7), wide[0] in range(5))
print(sorted([small[0], 5, single[0]]), max(wide), repr(sum(small)), divmod(wide[1], 3), json.dumps([wide.mean()]))
print(repr(copy.deepcopy(single[0])), repr(single[0].astype(np.float16)), repr(np.float32("2.5")), repr(small[0].max()))
print(datetime.date(2020, wide[0], small[1]) + datetime.timedelta(days=1) * wide[0], b"a" * wide[0])
random.seed(1)
print(random.randint(wide[1], wide[0]), random.sample(range(9), wide[0]), random.randrange(small[0]))

for mistake in lambda: small[0] + 300, lambda: np.uint8(-1), lambda: [1][single[0]], lambda: json.dumps(wide[0]):
    try:
        mistake()
    except (OverflowError, TypeError) as error:
        print(type(error).__name__)
