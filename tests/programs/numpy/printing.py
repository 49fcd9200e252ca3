"""Alignment, notation, wrapping and summaries."""
import numpy as np

for array in (
    np.array([1.5, -20.25, 300]),
    np.array([0.1, 1 / 3], np.float32),
    np.array([0.1, 2.5], np.float16),
    np.array([1e-5, 1.5, 0]),
    np.array([1e6, 2e6], np.float32),
    np.array([1e-200, 1e8]),
    np.array([np.nan, -np.inf, -0.0, 1.25]),
    np.array([[True], [False]]),
    np.array(0.1, np.float32),
    np.array(True),
    np.zeros((0, 3), np.int32),
    np.arange(12).reshape(2, 2, 3),
    np.arange(60) * 11,
    np.arange(17, dtype=np.int32) + 10,
    np.linspace(0, 1, 24, dtype=np.float32).reshape(2, 12),
    np.arange(2000),
    np.arange(1200, dtype=np.float32).reshape(40, 30) / 7,
    np.arange(1400).reshape(7, 2, 100),
):
    print(array)
    print(repr(array))
print([np.arange(2)], f"{np.ones(2)} {np.ones(2)!r}")
np.set_printoptions(precision=3, suppress=True)
print(np.array([1e-9, 1 / 3, 1234.5678]))
