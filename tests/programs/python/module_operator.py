"""Operators as functions, and getters."""

import operator as op


def raises(kind, action):
    try:
        action()
    except kind:
        return
    print("no", kind.__name__)


print(op.add(1, 2), op.sub(1, 2), op.mul("a", 2), op.truediv(1, 2), op.floordiv(-1, 2), op.mod(-1, 3))
print(op.pow(2, 3), op.neg(1), op.and_(6, 3), op.xor(6, 3), op.lt(1, 2), op.ne(1, 1))


class Node:
    name = "node"


Node.next = Node()
print(op.itemgetter(1)("ab"), op.itemgetter(1, 0)("ab"), op.attrgetter("name")(Node))
print(op.attrgetter("next.name", "name")(Node))
raises(TypeError, lambda: op.add(1, "a"))
