"""Where derivatives live: struct fields, `shape` fields under lazy_grad, late placement, views and array members."""
import taichi as ti

ti.init(arch=ti.cpu)

loss = ti.field(ti.f32, shape=(), needs_grad=True, needs_dual=True)
Body = ti.types.struct(mass=ti.f32, velocity=ti.math.vec2, copies=ti.i32)
bodies = Body.field(shape=3, needs_grad=True, layout=ti.Layout.SOA)


@ti.kernel
def kinetic():
    for i in bodies:
        body = bodies[i]
        loss[None] += 0.5 * body.copies * body.mass * body.velocity.norm_sqr()


bodies[1] = Body(2.0, [3.0, -1.0], 4)
with ti.ad.Tape(loss):
    kinetic()
print("struct", loss[None], bodies.grad[1].mass, bodies.mass.grad[1], bodies.velocity.grad[1][0], bodies.copies.grad)
print("identity", bodies.grad is bodies.grad, loss.grad.grad)

weight, offset = ti.field(ti.f32, shape=2), ti.field(ti.f32, shape=2)


@ti.kernel
def product():
    for i in weight:
        loss[None] += weight[i] * offset[i]


weight.fill(3)
offset.fill(5)
with ti.ad.Tape(loss):
    product()
builder = ti.FieldsBuilder()
builder.dense(ti.i, 2).place(weight.grad)
tree = builder.finalize()
with ti.ad.Tape(loss):
    product()
print("placed late", weight.grad[1])
ti.root.lazy_grad()
with ti.ad.Tape(loss):
    product()
print("lazily", weight.grad[1], offset.grad[1])
tree.destroy()
ti.ad.clear_all_gradients()
print("cleared", offset.grad[1])


@ti.kernel
def squares(a: ti.types.ndarray(ndim=1)):
    for i in a:
        loss[None] += a[i] ** 2


@ti.kernel
def descend(a: ti.types.ndarray()):
    for i in a:
        a[i] -= 0.25 * a.grad[i]


line = ti.field(ti.f32, shape=4, needs_grad=True, needs_dual=True)
array = ti.ndarray(ti.f32, 4, needs_grad=True)
for i in range(4):
    line[i] = array[i] = i + 1
with ti.ad.Tape(loss):
    squares(line[1::2])
    squares(array[:3])
descend(array)
print("views", [line.grad[i] for i in range(4)], [array[i] for i in range(4)])
with ti.ad.FwdMode(loss, line, seed=[1, 1, 0, 0]):
    squares(line)
print("forward", loss.dual[None])

frames = ti.Matrix.ndarray(2, 2, ti.f32, shape=2, needs_grad=True)


@ti.kernel
def areas():
    for i in range(2):
        loss[None] += frames[i].determinant()


frames[1] = [[1, 2], [3, 4]]
with ti.ad.Tape(loss):
    areas()
print("captured", frames.grad.to_numpy()[1].tolist())
