"""`dir`, `help` and `isinstance` read one descriptor for each type."""
import numpy as np
import taichi as ti

ti.init()


class Vector:
    """Not Taichi's."""

    def norm(self): ...


@ti.kernel
def scale(by: ti.f32 = 2.0, *, on: ti.template()):
    """Multiplies
    each cell."""


x = ti.field(ti.f32, 4)
print(isinstance(Vector(), ti.Matrix), isinstance(ti.Vector([1]), Vector), isinstance(ti.Vector([1]), ti.Matrix))
print(type(x) is ti.ScalarField, isinstance(x, ti.Field), type(np.zeros(1)) is np.ndarray, ti.Layout.SOA is ti.Layout.SOA)
print("astype" in dir(np.zeros(1)), "shape" in dir(x), "math" in dir(ti), "norm" in dir(ti.Vector([1])))
for subject in (x, ti.ndrange, scale, Vector, 1.5, np.dtype):
    help(subject)

# Whatever a descriptor lists is there.
values = [x, ti.Vector.field(2, float, 1), ti.ndarray(float, 1), np.zeros(1), ti.Vector([1, 2, 3, 4]), range(1), 1j, scale]
print([name for value in values for name in dir(value) if not hasattr(value, name)])
