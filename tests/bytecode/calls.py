"""A search in a recursive function, called from a reduction."""

import taichi as ti

ti.init(arch=ti.cpu)

parent = ti.field(ti.i32, shape=100)


@ti.real_func
def depth(node: ti.i32) -> ti.i32:
    if parent[node] == node:
        return 0
    return depth(parent[node]) + 1


@ti.kernel
def total_depth() -> ti.i32:
    total = 0
    for node in parent:
        total += depth(node)
    return total


total_depth()
