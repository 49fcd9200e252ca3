"""Only a field and its own node take its offset; `ti.root` begins a new tree once the last one has been used."""
import taichi as ti

ti.init(arch=ti.cpu)

x = ti.field(ti.i32)
blocks = ti.root.pointer(ti.i, 6)
cells = blocks.dense(ti.i, 2)
cells.place(x, offset=-4)
print(x.shape, x.snode.shape, x.parent(2).shape, x.parent() == cells, x.parent(3) is ti.root, x.parent(4))
sibling = ti.field(ti.i32)
blocks.place(sibling)
x[-4] = x[3] = 1


@ti.kernel
def visit(node: ti.template()):
    ti.loop_config(serialize=True)
    for i in node:
        print(i, end=" ")
    print()


for node in (blocks, cells, x.snode, x, sibling):
    visit(node)

Link = ti.types.struct(parent=ti.i32, weight=ti.f32)
links, single, deep = Link.field(), ti.field(ti.i32), ti.field(ti.i32)
ti.root.dense(ti.i, 3).place(links.parent)
ti.root.bitmasked(ti.i, 3).place([links.weight])
ti.root.place(single)
plain = ti.root.dense(ti.axes(5, 0), (2, 3))
plain.place(deep)


@ti.kernel
def write() -> ti.i32:
    ti.no_activate(blocks)
    links[1] = Link(7, 0.5)
    single[None] = x[3] + 1
    ti.activate(plain, [2, 1])
    return ti.is_active(plain, [2, 1])


print(write(), links[1].parent, links.parent[1], links[1].weight, single[None], deep.shape)
print([tree["fields"] for tree in ti.memory_usage()])
