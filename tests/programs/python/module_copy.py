"""Shallow and deep copies, with sharing and cycles."""

from copy import copy, deepcopy


class Box:
    def __init__(self, content):
        self.content = content

    def get(self):
        return self.content


class Custom:
    __copy__ = lambda self: "shallow"
    __deepcopy__ = lambda self, memo: ["deep"]


inner = [1]
deep = deepcopy([inner, inner, (inner,), {"k": inner}])
print(deep, deep[0] is inner, deep[0] is deep[1] is deep[2][0] is deep[3]["k"], copy([inner])[0] is inner)
print(copy(Box(inner)).content is inner, deepcopy(Box(inner)).content is inner, copy({1}), deepcopy(None))
print(copy(Custom()), deepcopy([Custom()]))
loop = Box(None)
loop.content = loop
twin = deepcopy(loop)
pair, custom = (1, 2), Custom()
print(twin.content is twin, twin is loop, deepcopy(ValueError("a")).args)

import random

generator = random.Random(1)
copies = copy(generator), deepcopy(generator)
print([each.random() for each in (generator, *copies)])
