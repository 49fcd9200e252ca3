"""`copy_from` writes and activates every cell of its target, and `from_numpy` only sets those that are active."""
import numpy as np
import taichi as ti

ti.init()


@ti.kernel
def active(field: ti.template()) -> ti.i32:
    count = 0
    for index in ti.grouped(field):
        count += 1
    return count


def placed(field, nest, **options):
    builder = ti.FieldsBuilder()
    nest(builder).place(field, **options)
    builder.finalize()
    return field


grid = ti.Vector.field(2, ti.f32, shape=(4, 6), offset=(-2, 10))
grid[-2, 10], grid[1, 15] = [1.5, 2.5], [0, -3]
nested = placed(ti.Vector.field(2, ti.f32), lambda root: root.pointer(ti.ij, 2).bitmasked(ti.ij, (2, 3)), offset=(5, -1))
nested[6, 0] = [9, 9]
nested.copy_from(grid)
print("offsets", active(nested), nested[5, -1][1], nested[8, 4][1], nested[6, 0][0])

whole = placed(ti.Vector.field(2, ti.i32), lambda root: root.pointer(ti.ij, (4, 2)).dense(ti.j, 3))
whole.copy_from(nested)
print("cast", active(whole), whole.to_numpy().sum(axis=(0, 1)).tolist())

short, long = (placed(ti.field(ti.i32), lambda root: root.dense(ti.i, 2).dynamic(ti.j, 4, chunk_size=2)) for _ in "ab")
long[1, 2], short[0, 0] = 5, 8
short.copy_from(long)
print("lists", active(short), short.to_numpy().tolist())

Body = ti.types.struct(mass=ti.f32, at=ti.math.ivec2)
bodies, saved = Body.field(shape=4), placed(Body.field(), lambda root: root.pointer(ti.i, 4))
bodies[2] = Body(0.5, [3, 4])
saved.copy_from(bodies)
print("structs", active(saved.mass), saved.mass.to_numpy().tolist(), saved.at.to_numpy().tolist())

flags = placed(ti.field(ti.i32), lambda root: root.bitmasked(ti.i, 4))
flags[1] = 1
flags.from_numpy(np.array([5, 6, 7, 8], dtype=np.int32))
print("from_numpy", active(flags), flags.to_numpy().tolist())
