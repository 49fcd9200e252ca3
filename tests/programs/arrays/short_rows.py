"""Arrays with a short last axis, which a hot kernel compiles in, share it with those that have a long one."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


@ti.kernel
def mix(a: ti.types.ndarray(), b: ti.types.ndarray()) -> int:
    total = 0
    for i, j in a:
        if a[i, j] % 5 == 0:
            continue
        b[i, j] = a[i, j] * 2 + a[i, a.shape[1] - 1 - j]
    for i in range(a.shape[0]):
        b[i, 1] += a[i, 0]
        total += b[i, 1] - b[i, 0]
    return total


for columns in 2, 3, 4, 7, 16, 17:
    a = np.arange(41 * columns, dtype=np.int32).reshape(41, columns) % 23
    b = np.zeros((41, columns), dtype=np.int32)
    print(mix(a, b), int(b.sum()), b[40].tolist()[:3])
