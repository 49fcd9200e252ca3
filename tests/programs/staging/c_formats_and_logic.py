"""A precision on an integer pads it as in C, and `and` and `or` on vectors give truth values."""
import taichi as ti

ti.init(arch=ti.cpu)


@ti.kernel
def show(n: ti.i32):
    print(f"{n:.4d} {-n:.3d} {n:.1} {7:.3d} {ti.Vector([n, 1]):.3d}")
    print("{:.5d} {:i}".format(12, n))
    a, b = ti.Vector([n, n, 0, 0]), ti.Vector([3, 0, 3, 0])
    print(a and b, a or b)


show(42)
