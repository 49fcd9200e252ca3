"""Draws as NumPy's `RandomState` draws, so that a seed gives the same sequence."""

import numpy as _np
import random as _random
from typing import Any


def _size_for(size: Any, *parameters: Any) -> Any:
    return (_np.broadcast_shapes(*map(_np.shape, parameters)) or None) if size is None else size


def _as_double(parameter: Any) -> Any:
    return _np.asarray(parameter, float) if _np.ndim(parameter) else float(parameter)


class RandomState:
    def __init__(self, seed: int | None = None) -> None:
        self._twister = _random._twister()
        self.seed(seed)

    def seed(self, seed: int | None = None) -> None:
        (self._twister.seed if seed is None else self._twister.seed_as_numpy)(seed)

    def random(self, size: Any = None) -> Any:
        return _fractions(self._twister, size)

    random_sample = random

    def rand(self, *shape: int) -> Any:
        return _fractions(self._twister, shape or None)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        low, high = _as_double(low), _as_double(high)
        return low + (high - low) * self.random(_size_for(size, low, high))

    def randint(self, low: int, high: int | None = None, size: Any = None, dtype: Any = int) -> Any:
        if not isinstance(low, int) and _np.ndim(low) or not isinstance(high, (int, type(None))) and _np.ndim(high):
            raise NotImplementedError("fajin does not support arrays as the bounds of `randint`")
        low, high = (0, int(low)) if high is None else (int(low), int(high))
        limits = None if _np.dtype(dtype) == _np.bool_ else _np.iinfo(dtype)
        least, most = (limits.min, limits.max) if limits else (0, 1)
        if low < least or high - 1 > most:
            raise ValueError(f"{'low' if low < least else 'high'} is out of bounds for {_np.dtype(dtype)}")
        if low >= high:
            raise ValueError("low >= high")
        drawn = _integers(self._twister, size, low, high - 1, dtype)
        return drawn if size is not None or dtype in (int, bool) else _np.dtype(dtype).type(drawn)

    def standard_normal(self, size: Any = None) -> Any:
        return _normals(self._twister, size)

    def randn(self, *shape: int) -> Any:
        return _normals(self._twister, shape or None)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        loc, scale = _as_double(loc), _as_double(scale)
        if _np.any(scale < 0):
            raise ValueError("scale < 0")
        return loc + scale * self.standard_normal(_size_for(size, loc, scale))

    def permutation(self, x: Any) -> _np.ndarray:
        return _np.take(x, _permutation(self._twister, len(x)), 0) if _np.ndim(x) else _permutation(self._twister, x)

    def choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        if _np.ndim(a) > 1:
            raise ValueError("a must be 1-dimensional")
        count, shape = len(a) if _np.ndim(a) else a, () if size is None else size
        if p is not None:
            if not replace:
                raise NotImplementedError("fajin does not support `p` without replacement")
            bounds = _np.cumsum(_np.asarray(p, float))
            if len(bounds) != count or _np.any(_np.asarray(p) < 0) or not abs(bounds[-1] - 1) < 1e-6:
                raise ValueError("`p` must have a probability for each item, and they must add up to 1")
            chosen = _np.searchsorted(bounds / bounds[-1], self.random(shape), "right")
        elif replace:
            chosen = self.randint(count, size=shape)[()]
        elif (wanted := _np.prod(shape, dtype=int)) > count:
            raise ValueError("cannot take a larger sample than the population without replacement")
        else:
            chosen = self.permutation(count)[:wanted].reshape(shape)[()]
        return _np.asarray(a)[chosen] if _np.ndim(a) else chosen.item() if size is None else chosen

    def shuffle(self, x: Any) -> None:
        order = self.permutation(len(x))
        x[:] = x[order] if isinstance(x, _np.ndarray) else [x[at] for at in order]


_shared = RandomState()
_random._add_to_snapshots(_shared._twister, "numpy.random")
seed, random, random_sample, rand, uniform = _shared.seed, _shared.random, _shared.random, _shared.rand, _shared.uniform
randn, normal, standard_normal = _shared.randn, _shared.normal, _shared.standard_normal
randint, choice, permutation, shuffle = _shared.randint, _shared.choice, _shared.permutation, _shared.shuffle
