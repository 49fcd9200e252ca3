"""Each sparse operation does the same at module scope as in a kernel."""
import taichi as ti

ti.init(arch=ti.cpu)

builder = ti.FieldsBuilder()
x, pairs, tags = ti.field(ti.i32), ti.Vector.field(2, ti.i32), ti.field(ti.i32)
blocks = builder.pointer(ti.i, 4)
blocks.dense(ti.i, 3).place(x)
rows = builder.dense(ti.j, 3)
columns = rows.dynamic(ti.i, 5)
columns.place(pairs)
builder.dense(ti.i, 2).dynamic(ti.j, 9).place(tags, offset=(-2, 10))
builder.finalize()


@ti.pyfunc
def exercise():
    ti.activate(blocks, 1)
    ti.activate(blocks, ti.rescale_index(x, blocks, [10]))
    ti.deactivate(blocks, [1])
    print(int(ti.is_active(blocks, 1)), int(ti.is_active(blocks, 3)), ti.rescale_index(blocks, x, [2])[0])
    print(pairs[2].append([1, 2]), ti.append(columns, 2, ti.Vector([3, 4])), pairs[1].length())
    print(ti.length(columns, 2), pairs[0, 2][1], pairs[1, 2][0])
    print(tags[-1].append(8), tags[-1].length(), tags[-1, 10], ti.length(tags.parent(), 1))
    tags[-1].deactivate()
    print(tags[-1].length(), tags[-1, 10])
    rows.deactivate_all()
    print(pairs[2].length(), int(ti.is_active(blocks, 3)))
    builder.deactivate_all()
    print(int(ti.is_active(blocks, 3)))


@ti.kernel
def in_a_kernel():
    exercise()


exercise()
in_a_kernel()
