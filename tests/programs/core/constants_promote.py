"""Constants promote as run-time values do, and `ti.min` and `ti.max` skip a NaN among them."""
import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu)
FLAG, NOTHING, PAIR = True, None, ti.Vector([1, 4])


def pythons(a, b):
    return list(range(min(a, b)))


@ti.kernel
def show(x: float, n: int):
    print(min(0, 0.5), max(2, 1.5), ti.max(PAIR, 2.5), ti.select(FLAG, 1, 0.5), ti.max(1, 2), len(pythons(2, 2.5)))
    print(1 if FLAG else 0.5, n if FLAG else x, 0.5 if not FLAG else 1, 1 if FLAG else ti.sqrt(x), n if FLAG else 2)
    print(1 if ti.static(FLAG) else 0.5, 1 if NOTHING is None else NOTHING.size)
    print(min(tm.nan, 1), ti.max(tm.nan, 2.0), ti.max(3.0, tm.nan), tm.clamp(x, 2.0, 1.0))


show(0.25, 3)
holed = ti.Vector([tm.nan, 2.0, 5.0])
print(ti.min(tm.nan, 1), ti.max(holed, 3).to_list(), holed.min(), tm.clamp(tm.nan, 0, 1), tm.clamp(5, 2, 1))
print(min(0, 0.5), min(tm.nan, 1))
