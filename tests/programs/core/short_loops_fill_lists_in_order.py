"""A short loop appends and takes numbers in order, even if an iteration does so several times."""
import taichi as ti

ti.init(arch=ti.cpu)
listed, packed, count = ti.field(ti.i32), ti.field(ti.i32, 64), ti.field(ti.i32, ())
ti.root.dynamic(ti.i, 64, chunk_size=8).place(listed)


@ti.kernel
def fill():
    for ring in range(5):
        for spoke in range(ring):
            listed.append(10 * ring + spoke)
    for n in range(6):
        packed[ti.atomic_add(count[None], 1)] = n
        if n % 2:
            packed[ti.atomic_add(count[None], 1)] = -n


fill()
print([listed[n] for n in range(10)], [packed[n] for n in range(count[None])])
