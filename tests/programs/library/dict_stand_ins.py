"""A kernel takes an `OrderedDict` or the `vars` of an object wherever it takes a dict."""
from collections import OrderedDict

import numpy as np
import taichi as ti

ti.init()
Pair = ti.types.struct(a=ti.f32, b=ti.i32)
pairs, given = Pair.field(shape=2), OrderedDict(a=1.5, b=2)


class Holder:
    def __init__(self):
        self.a, self.b = 0.5, 7


@ti.kernel
def show(pair: Pair):
    print(pair.a, pair.b, given)


pairs.from_numpy(OrderedDict(a=np.ones(2), b=np.arange(2)))
pairs[0] = vars(Holder())
print(pairs[0], pairs[1], ti.Struct(given))
show(given)
