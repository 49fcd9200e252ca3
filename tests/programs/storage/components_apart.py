"""An element is active where its first component is, even if the others have sparse nodes of their own."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


def half_active():
    pairs = ti.Vector.field(2, int)
    for component in range(2):
        ti.root.pointer(ti.i, 2).dense(ti.i, 1).place(pairs.get_scalar_field(component))
    pairs.get_scalar_field(0)[0] = 1
    return pairs


copied, filled = half_active(), half_active()
copied.from_numpy(np.array([[5, 6], [7, 8]], np.int32))
filled.fill(4)
print(copied.to_numpy().tolist(), filled.to_numpy().tolist())
