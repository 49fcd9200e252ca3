"""A mistake in a layout, or in the life of a tree, names its cause and leaves the engine usable."""
import taichi as ti

ti.init(arch=ti.cpu)


def attempt(action):
    try:
        print("ran:", action())
    except Exception as error:
        print(f"{type(error).__name__}: {error}")


@ti.kernel
def first(f: ti.template()) -> ti.i32:
    return f[0]


@ti.kernel
def demolish():
    tree.destroy()


x = ti.field(ti.i32)
attempt(lambda: first(x))
builder = ti.FieldsBuilder()
node = builder.pointer(ti.i, 4).place(x)
attempt(lambda: x[0])
attempt(lambda: node.place(x))
attempt(lambda: node.dense(ti.ij, (1, 2, 3)))
attempt(lambda: node.dense(ti.j, 0))
attempt(lambda: node.dense(0, 4))
attempt(lambda: node.dynamic(ti.i, 4))
attempt(lambda: node.dynamic([], 4))
attempt(lambda: x.snode.dense(ti.j, 2))
uneven = ti.Vector.field(2, ti.i32, name="velocity")
for k in range(2):
    builder.dense(ti.i, 3 + k).place(uneven.get_scalar_field(k))
tree = builder.finalize()
attempt(lambda: uneven[0])
attempt(lambda: ti.length(node, 0))
attempt(lambda: ti.activate(node, []))
attempt(demolish)
attempt(lambda: first(x))
tree.destroy()
for use in (lambda: first(x), lambda: x[0], lambda: x[99], lambda: ti.is_active(node, 0), node.deactivate_all):
    attempt(use)

used = ti.Vector.field(2, ti.i32)
top = ti.root.dense(ti.i, 2).place(used)
used[0] = [1, 2]
attempt(lambda: top.dense(ti.j, 2))
pending = ti.field(ti.i32)
ti.root.dense(ti.i, 2).place(pending)
shaped = ti.field(ti.i32, shape=2)
ti.init(arch=ti.cpu)
for field in (used, pending, shaped):
    attempt(lambda: field[0])
print(ti.memory_usage())
