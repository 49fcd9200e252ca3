import numpy as np
import taichi as ti

ti.init()

RATE, IS_ON, START = 0.25, True, np.array(2, np.int32)
calls = ti.field(ti.i32, ())


@ti.func
def counted() -> ti.i32:
    calls[None] += 1
    return 0


@ti.kernel
def show() -> ti.i32:
    print(RATE, IS_ON, f"{RATE} {IS_ON} {RATE:.1} {[1.5]}", "{:.3} {:8.3}".format(1.5, RATE))
    assert counted() == 0
    total = START
    for i in range(START, 4):
        total += i
    return total


show.note = "an attribute"
print(show(), calls[None], show.note)

Line = ti.types.struct(direction=ti.math.vec2, length=ti.f32)
outer = ti.types.struct(line=Line, number=ti.i32)(1)
print(outer.line.direction[1], outer.line.length)

rows = ti.Vector.field(2, ti.i32, 2)
rows.from_numpy(np.arange(4, dtype=np.int32).reshape(2, 1, 2))
grid = ti.sparse.grid({"mass": ti.f32}, (4, 2))
grid[1, 1].mass = 1
print(rows[1][0], ti.sparse.usage(grid), len(ti.types.primitive_types.all_types))

for order in "iji", "ij":
    try:
        ti.field(ti.f32, (2, 2, 2), order=order)
    except ti.TaichiCompilationError:
        print("refused", order)
