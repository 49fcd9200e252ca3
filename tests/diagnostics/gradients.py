import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)
x = ti.field(float, shape=4, needs_grad=True)
loss = ti.field(float, shape=(), needs_grad=True)

@ti.kernel
def squares(of: ti.template()):
    for i in of:
        loss[None] += of[i] * of[i]

# case: a gradient of integers
ti.field(ti.i32, shape=4, needs_grad=True)

# case: a gradient that was asked for and never placed
y = ti.field(float, needs_grad=True)
ti.root.dense(ti.i, 4).place(y)
with ti.ad.Tape(loss):
    squares(y)

# case: a gradient of another shape
y = ti.field(float, shape=4)
ti.root.dense(ti.i, 5).place(y.grad)
squares.grad(y)

# case: a gradient that was destroyed
y = ti.field(float, shape=4)
builder = ti.FieldsBuilder()
builder.dense(ti.i, 4).place(y.grad)
builder.finalize().destroy()
squares.grad(y)

# case: a loss with an axis
with ti.ad.Tape(x):
    pass

# case: a tape in a tape
with ti.ad.Tape(loss):
    with ti.ad.Tape(loss):
        pass

# case: a kernel that overwrites its input
@ti.kernel
def in_place():
    for i in x:
        old = x[i]
        x[i] = ti.sin(old)

in_place.grad()

# case: validation names the write and the read
@ti.kernel
def bump():
    x[2] += 1.0

with ti.ad.Tape(loss, validation=True):
    squares(x)
    bump()

# case: validation finds a write of the host
with ti.ad.Tape(loss, validation=True):
    squares(x)
    x[3] = 1.0

# case: a custom gradient that is wrong
@ti.ad.grad_replaced
def forward():
    squares(x)

@ti.ad.grad_for(forward)
def backward():
    x.grad.fill(1.0)

x.fill(3.0)
with ti.ad.Tape(loss, grad_check=[x]):
    forward()

# case: a custom gradient that is missing
@ti.ad.grad_replaced
def forward():
    squares(x)

with ti.ad.Tape(loss):
    forward()

# case: a float made from bits
@ti.func
def truncated(value):
    return ti.bit_cast(ti.bit_cast(value, ti.i64) & -256, float)

@ti.kernel
def rough():
    loss[None] = truncated(x[0])

rough.grad()

# case: the gradient of an array's gradient
@ti.kernel
def second(a: ti.types.ndarray()):
    loss[None] = a[0] * a.grad[0]

second.grad(ti.ndarray(float, 1, needs_grad=True))

# case: an array with no gradient
@ti.kernel
def first(a: ti.types.ndarray(needs_grad=True)):
    pass

first(ti.ndarray(float, 1))

# case: a sort on a tape
with ti.ad.Tape(loss):
    ti.algorithms.parallel_sort(x)

# case: deactivating what a tape has used
y = ti.field(float)
blocks = ti.root.pointer(ti.i, 4).place(y, y.grad)
with ti.ad.Tape(loss):
    squares(y)
    blocks.deactivate_all()

# case: a seed of the wrong size
ti.root.lazy_dual()
with ti.ad.FwdMode(loss, x, seed=[1.0, 0.0]):
    pass
