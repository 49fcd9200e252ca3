"""`copy_from` takes more kinds of source than Taichi's does, and loses nothing of any in a sparse target."""
import numpy as np
import taichi as ti

ti.init()


def sparse(ty, needs_grad=False):
    field = ti.field(ty)
    ti.root.pointer(ti.i, 2).bitmasked(ti.i, 2).place(field)
    if needs_grad:
        ti.root.lazy_grad()
    return field


numbers = ti.tensor([1, 2, 3, 4, 5, 6, 7, 8])
for source in ([0, 9, 0, 8], np.arange(4), numbers[::-2], numbers[2:6]):
    target = sparse(ti.i32)
    target.copy_from(source)
    print(target.to_numpy().tolist())

members = sparse(ti.types.struct(a=ti.i32, b=ti.f32))
members.copy_from({"a": [1, 0, 0, 2], "b": np.full(4, 0.5)})
print(members.a.to_numpy().tolist(), members.b.to_numpy().tolist())

# Each component has active cells of its own.
apart = ti.Vector.field(2, ti.i32)
ti.root.pointer(ti.i, 3).place(apart.get_scalar_field(0))
ti.root.pointer(ti.i, 3).place(apart.get_scalar_field(1))
apart.get_scalar_field(1)[2] = 7
print(apart.to_numpy().tolist())
apart.copy_from([[1, 2], [3, 4], [5, 6]])
print(apart.to_numpy().tolist())

x, y, loss = ti.field(ti.f32, 4, needs_grad=True), sparse(ti.f32, True), ti.field(ti.f32, (), needs_grad=True)


@ti.kernel
def measure():
    for i in range(4):
        loss[None] += y[i] ** 2


x.copy_from([1, 2, 3, 4])
with ti.ad.Tape(loss):
    y.copy_from(x)
    measure()
print(loss[None], x.grad.to_numpy().tolist())
