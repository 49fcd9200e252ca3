"""The kernel of dask_blur.py. Each worker imports this module, and so compiles the kernel for itself."""

from typing import Any

import numpy as np

import fajin as ti

# Dask already runs a process on each core.
ti.init(cpu_max_num_threads=1)

RADIUS = 2


@ti.kernel
def _blur(source: ti.types.ndarray(boundary="clamp"), target: ti.types.ndarray()) -> None:
    for i, j in target:
        total = 0.0
        for di, dj in ti.static(ti.ndrange((-RADIUS, RADIUS + 1), (-RADIUS, RADIUS + 1))):
            total += source[i + di, j + dj]
        target[i, j] = total / (2 * RADIUS + 1) ** 2


def blur(block: Any) -> Any:
    """Dask sends this function by its name."""
    blurred = np.empty_like(block)
    _blur(block, blurred)
    return blurred
