"""Rays through a binary tree of bounding boxes, each with a stack of its own in a local vector."""

import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)

LEVELS = 12
LEAVES = 1 << LEVELS
SIZE = 192
RADIUS = 0.012

Box = ti.types.struct(low=tm.vec3, high=tm.vec3)

# The children of node n are 2n and 2n + 1, and each leaf holds a sphere.
boxes = Box.field(shape=2 * LEAVES)
depth = ti.field(ti.f32, shape=(SIZE, SIZE))


@ti.func
def noise(index, stream):
    """A repeatable value in [0, 1) for each (index, stream) pair."""
    h = ti.cast(index, ti.u32) * ti.u32(0x2C9277B5) + ti.cast(stream + 1, ti.u32) * ti.u32(0x5F356495)
    h = (h ^ (h >> 15)) * ti.u32(0x3A8F05C5)
    h = (h ^ (h >> 13)) * ti.u32(0x6B43A9B5)
    return ti.cast((h ^ (h >> 16)) >> 8, ti.f32) / 16777216.0


@ti.kernel
def build():
    for leaf in range(LEAVES):
        cell = tm.vec3(0.0)
        for bit in ti.static(range(LEVELS)):
            cell[bit % 3] += ((leaf >> bit) & 1) << (bit // 3)
        centre = (cell + tm.vec3(noise(leaf, 0), noise(leaf, 1), noise(leaf, 2))) / 16
        boxes[LEAVES + leaf] = Box(centre - RADIUS, centre + RADIUS)
    ti.loop_config(serialize=True)
    for done in range(1, LEAVES):
        node = LEAVES - done
        left, right = boxes[2 * node], boxes[2 * node + 1]
        boxes[node] = Box(ti.min(left.low, right.low), ti.max(left.high, right.high))


@ti.kernel
def trace():
    for i, j in depth:
        origin = tm.vec3(0.5, 0.5, -1.0)
        direction = tm.vec3((i + 0.25) / SIZE - 0.5, (j + 0.25) / SIZE - 0.5, 1.5).normalized()
        nearest = 10.0
        stack = ti.Vector.zero(ti.i32, 32)
        stack[0] = 1
        count = 1
        while count > 0:
            count -= 1
            node = stack[count]
            a, b = (boxes[node].low - origin) / direction, (boxes[node].high - origin) / direction
            entry, leaving = ti.min(a, b).max(), ti.max(a, b).min()
            if entry > leaving or entry > nearest:
                continue
            if node < LEAVES:
                stack[count] = 2 * node + 1
                stack[count + 1] = 2 * node
                count += 2
            else:
                offset = 0.5 * (boxes[node].low + boxes[node].high) - origin
                along = offset.dot(direction)
                room = RADIUS**2 - (offset - along * direction).norm_sqr()
                if room > 0:
                    nearest = ti.min(nearest, along - ti.sqrt(room))
        depth[i, j] = nearest


@ti.kernel
def measure() -> ti.f64:
    total = ti.f64(0.0)
    for i, j in depth:
        total += depth[i, j]
    return total


def setup():
    build()


def step():
    trace()


def checksum():
    return measure()
