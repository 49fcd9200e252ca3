"""Module scope alone, as programs use it around their kernels. For `tools/breadth --through run`, whose peer is CPython."""

import json
import math
from collections import Counter, deque
from dataclasses import dataclass

import taichi as ti

ti.init(arch=ti.cpu)


def case_sieve():
    def work():
        is_prime = [True] * 100_000
        for number in range(2, 317):
            if is_prime[number]:
                for multiple in range(number * number, len(is_prime), number):
                    is_prime[multiple] = False
        return sum(is_prime)

    return work


def case_recursion():
    def paths(right, down):
        return 1 if right == 0 or down == 0 else paths(right - 1, down) + paths(right, down - 1)

    return lambda: paths(9, 9)


def case_flood_fill():
    walls = {(x, y) for x in range(80) for y in range(80) if (x * 7 + y * 13) % 11 == 0} - {(0, 0)}

    def work():
        distance, waiting = {(0, 0): 0}, deque([(0, 0)])
        while waiting:
            x, y = waiting.popleft()
            for near in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
                if 0 <= near[0] < 80 and 0 <= near[1] < 80 and near not in walls and near not in distance:
                    distance[near] = distance[x, y] + 1
                    waiting.append(near)
        return len(distance)

    return work


def case_rows_of_lists():
    rows = [[math.cos(i * j) for j in range(40)] for i in range(40)]
    return lambda: sum(sum(a * b for a, b in zip(row, column)) for row in rows for column in zip(*rows))


def case_springs():
    @dataclass
    class Mass:
        position: float
        speed: float = 0.0

    def work():
        chain = [Mass(i + 0.1 * (i % 3)) for i in range(100)]
        for _ in range(200):
            for left, right in zip(chain, chain[1:]):
                force = (right.position - left.position - 1.0) * 0.01
                left.speed += force
                right.speed -= force
            for mass in chain:
                mass.position += mass.speed
        return chain[50].position

    return work


def case_word_counts():
    words = [f"w{i * i % 997}" for i in range(30_000)]

    def work():
        lengths = {}
        for word in words:
            lengths[word] = lengths.get(word, 0) + len(word)
        return len(lengths) + Counter(words).most_common(1)[0][1]

    return work


def case_report():
    def lines():
        for step in range(5000):
            yield "%5d %s" % (step, ", ".join(f"{step / scale:.4f}" for scale in (3, 7)))

    return lambda: len("\n".join(lines()))


def case_settings():
    scene = {"bodies": [{"name": f"b{i}", "at": [i, i / 2, -1.5], "fixed": i % 2 == 0} for i in range(1500)]}
    return lambda: len(json.loads(json.dumps(scene))["bodies"])
