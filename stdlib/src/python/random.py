"""Draws as CPython draws, so that a seed gives the same sequence."""

import math as _math
from typing import Any, Sequence


class Random:
    def __init__(self, x: int | None = None) -> None:
        self._twister = _twister()
        self.random, self.getrandbits = self._twister.random, self._twister.getrandbits
        self.seed(x)

    def seed(self, a: int | None = None) -> None:
        self._twister.seed(a)
        self._spare = None

    def _below(self, bound: int) -> int:
        while (drawn := self.getrandbits(bound.bit_length())) >= bound:
            pass
        return drawn

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        if stop is None:
            start, stop = 0, start
        count = -((start - stop) // step)
        if count <= 0:
            raise ValueError("empty range for randrange()")
        return start + step * self._below(count)

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Sequence) -> Any:
        if len(seq) == 0:
            raise IndexError("Cannot choose from an empty sequence")
        return seq[self._below(len(seq))]

    def choices(self, population: Sequence, weights: Sequence | None = None, *, k: int = 1) -> list:
        if weights is None:
            return [population[int(self.random() * len(population))] for _ in range(k)]
        from bisect import bisect
        from itertools import accumulate

        sums = list(accumulate(weights))
        if len(sums) != len(population) or not sums[-1] > 0:
            raise ValueError("choices() needs one weight for each item, with a total above zero")
        return [population[bisect(sums, self.random() * sums[-1], 0, len(sums) - 1)] for _ in range(k)]

    def shuffle(self, x: list) -> None:
        for last in range(len(x) - 1, 0, -1):
            other = self._below(last + 1)
            x[last], x[other] = x[other], x[last]

    def sample(self, population: Sequence, k: int) -> list:
        size = len(population)
        if not 0 <= k <= size:
            raise ValueError("Sample larger than population or is negative")
        if size > 21 + (4 ** _math.ceil(_math.log(3 * k, 4)) if k > 5 else 0):
            positions = set()
            while len(positions) < k:
                positions.add(self._below(size))
            return [population[position] for position in positions]
        pool, taken = list(population), []
        for left in range(size, size - k, -1):
            position = self._below(left)
            taken.append(pool[position])
            pool[position] = pool[left - 1]
        return taken

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.random()

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        normal, self._spare = self._spare, None
        if normal is None:
            angle = self.random() * _math.tau
            radius = _math.sqrt(-2.0 * _math.log(1.0 - self.random()))
            normal, self._spare = _math.cos(angle) * radius, _math.sin(angle) * radius
        return mu + normal * sigma

    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        while True:
            across, up = self.random() - 0.5, 1.0 - self.random()
            normal = 4 * _math.exp(-0.5) / _math.sqrt(2.0) * across / up
            if normal * normal / 4.0 <= -_math.log(up):
                return mu + normal * sigma

    def expovariate(self, lambd: float = 1.0) -> float:
        return -_math.log(1.0 - self.random()) / lambd


_shared = Random()
seed, random, getrandbits, uniform = _shared.seed, _shared.random, _shared.getrandbits, _shared.uniform
randrange, randint, choice, choices = _shared.randrange, _shared.randint, _shared.choice, _shared.choices
shuffle, sample, expovariate = _shared.shuffle, _shared.sample, _shared.expovariate
gauss, normalvariate = _shared.gauss, _shared.normalvariate
