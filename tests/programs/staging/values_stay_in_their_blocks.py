"""A Python value cannot change under a run-time block that it is older than, and nothing leaves its block."""
import collections
import functools
import random

import taichi as ti

ti.init(arch=ti.cpu)
x = ti.field(ti.i32, 4)


class Box:
    def __init__(self):
        self.count = 0

    def __iter__(self):
        yield from (1, 2)


def counter():
    count = 0

    def bump():
        nonlocal count
        count += 1

    return bump


def count_globally():
    global calls
    calls = 1


def grow(items):
    items += [1]


def put(items):
    items[0] = 1


def drop(items):
    del items[0]


def numbers():
    yield 1
    yield 2


CHANGES = {
    "append": (list, lambda items: items.append(1)),
    "extend": (list, grow),
    "item": (lambda: [0], put),
    "del": (lambda: [0], drop),
    "pop": (lambda: [0], lambda items: items.pop()),
    "sort": (lambda: [1, 0], lambda items: items.sort()),
    "shuffle": (lambda: [1, 0], lambda items: random.shuffle(items)),
    "key": (dict, put),
    "update": (dict, lambda entries: entries.update(a=1)),
    "set": (set, lambda members: members.add(1)),
    "deque": (collections.deque, lambda items: items.append(1)),
    "attribute": (Box, lambda box: setattr(box, "count", 1)),
    "namespace": (Box, lambda box: box.__dict__.update(count=1)),
    "closure": (counter, lambda bump: bump()),
    "generator": (numbers, lambda items: next(items)),
    "iterator": (lambda: iter([1, 2]), lambda items: len([*items])),
    "global": (list, lambda _: count_globally()),
}


@ti.kernel
def in_a_loop(make: ti.template(), change: ti.template()):
    thing = ti.static(make())
    for i in x:
        change(thing)


@ti.kernel
def in_an_operand(make: ti.template(), change: ti.template()):
    thing = ti.static(make())
    x[0] = x[1] > 0 and change(thing) is None


@ti.kernel
def after_a_break(make: ti.template(), change: ti.template()):
    thing = ti.static(make())
    for k in ti.static(range(1)):
        if x[k] > 0:
            break
        change(thing)


@ti.kernel
def in_its_own_block(make: ti.template(), change: ti.template()):
    for i in x:
        thing = ti.static(make())
        if x[i] > 0:
            continue
        change(thing)


def outcome(kernel, *arguments):
    try:
        kernel(*arguments)
    except ti.TaichiCompilationError as error:
        return type(error).__name__
    return "ok"


for name, pair in CHANGES.items():
    print(name, *[outcome(kernel, *pair) for kernel in (in_a_loop, in_an_operand, after_a_break, in_its_own_block)])


@ti.func
def lend(out: ti.template(), n):
    own = 1
    out.append(own)
    if n > 0:
        return
    own = 2


@ti.kernel
def outlived(n: int):
    out = []
    lend(out, n)
    print(out[0])


print(outcome(outlived, 1))


@functools.cache
def square(n):
    return n * n


@ti.kernel
def allowed(n: int):
    for i in range(1):
        terms, table = [], {"a": i}
        for k in ti.static(Box()):
            terms.append(i + ti.static(square(k)))
        table.update(b=7)
        if n > 0 and (twice := 2 * n) > 3:
            print(terms, table["b"], twice)


allowed(2)
