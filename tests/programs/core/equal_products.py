"""Two equal products cancel exactly, however they reach their difference. Other sums are still rounded once."""
import taichi as ti

ti.init(arch=ti.cpu)
areas = ti.field(float, 200)


@ti.kernel
def residues(step: float) -> ti.types.vector(8, int):
    found = ti.Vector.zero(int, 8)
    for i in areas:
        areas[i] = (i * step) * 1.7
    for i in areas:
        w, h = i * step, 1.7
        found[0] += ti.Matrix([[w, h], [w, h]]).determinant() != 0
        found[1] += ti.Vector([w, h]).dot(ti.Vector([-h, w])) != 0
        found[2] += areas[i] - w * h != 0
        left = w * h
        left -= h * w
        found[3] += left != 0
        previous = 0.0
        for trip in range(3):
            found[4] += trip > 0 and w * h - previous != 0
            previous = w * h
        found[5] += -w * h + (h * w if i >= 0 else 0.0) != 0
        area = 0.0
        area += w * h
        area -= h * w
        found[6] += area != 0
        found[7] += 0 - w * h + h * w != 0
    return found


@ti.kernel
def rounded_once(x: float) -> float:
    return x * x - 1.0


print(residues(0.37).to_list(), rounded_once(1 + 2**-13) == 2**-12 + 2**-26)
