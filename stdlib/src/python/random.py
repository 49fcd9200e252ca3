"""Draws as CPython draws, so that a seed gives the same sequence."""

import math as _math
from typing import Any, Iterable, Sequence


class Random:
    def __init__(self, x: int | None = None) -> None:
        self._twister = _twister()
        self.seed(x)

    def __copy__(self) -> Any:
        from copy import deepcopy

        return deepcopy(self)

    def __init_subclass__(cls) -> None:
        # The native methods would go on drawing from the built-in generator.
        if "random" in vars(cls) or "getrandbits" in vars(cls):
            raise NotImplementedError("fajin does not support replacing the generator of `random.Random`")

    random, getrandbits, uniform, gauss = _native.random, _native.getrandbits, _native.uniform, _native.gauss
    randrange, randint, choice = _native.randrange, _native.randint, _native.choice

    def seed(self, a: float | None = None) -> None:
        if isinstance(a, (str, bytes)):
            raise NotImplementedError("fajin does not support text or bytes as a seed")
        self._twister.seed(hash(a) % 2**64 if isinstance(a, float) else a)

    def choices(
        self, population: Sequence, weights: Iterable | None = None, *, cum_weights: Any = None, k: int = 1
    ) -> list:
        if weights is None and cum_weights is None:
            return [population[int(self.random() * len(population))] for _ in range(k)]
        from bisect import bisect
        from itertools import accumulate

        if weights is not None and cum_weights is not None:
            raise TypeError("choices() takes weights or cum_weights, not both")
        sums = cum_weights if weights is None else list(accumulate(weights))
        if len(sums) != len(population) or not 0 < sums[-1] < _math.inf:
            raise ValueError("choices() needs one weight for each item, with a finite total above zero")
        return [population[bisect(sums, self.random() * sums[-1], 0, len(sums) - 1)] for _ in range(k)]

    def shuffle(self, x: list) -> None:
        below = self._twister.randrange
        for last in range(len(x) - 1, 0, -1):
            other = below(last + 1)
            x[last], x[other] = x[other], x[last]

    def sample(self, population: Sequence, k: int) -> list:
        if isinstance(population, (set, frozenset, dict)):
            raise TypeError("sample() needs a sequence: sort a set or a dict first")
        size, below = len(population), self._twister.randrange
        if not 0 <= k <= size:
            raise ValueError("Sample larger than population or is negative")
        if size > 21 + (4 ** _math.ceil(_math.log(3 * k, 4)) if k > 5 else 0):
            positions: dict[int, None] = {}
            while len(positions) < k:
                positions[below(size)] = None
            return [population[position] for position in positions]
        pool, taken = list(population), []
        for left in range(size, size - k, -1):
            position = below(left)
            taken.append(pool[position])
            pool[position] = pool[left - 1]
        return taken

    def normalvariate(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        while True:
            across, up = self.random() - 0.5, 1.0 - self.random()
            normal = 4 * _math.exp(-0.5) / _math.sqrt(2.0) * across / up
            if normal * normal / 4.0 <= -_math.log(up):
                return mu + normal * sigma

    def expovariate(self, lambd: float = 1.0) -> float:
        return -_math.log(1.0 - self.random()) / lambd


_shared = Random()
_direct = _shared._twister
_add_to_snapshots(_direct, "random")
random, getrandbits, uniform, gauss = _direct.random, _direct.getrandbits, _direct.uniform, _direct.gauss
randrange, randint, choice = _direct.randrange, _direct.randint, _direct.choice
seed, choices, shuffle, sample = _shared.seed, _shared.choices, _shared.shuffle, _shared.sample
normalvariate, expovariate = _shared.normalvariate, _shared.expovariate
