"""A value that no branch used gives a gradient of zero, even if it is NaN or infinite."""
import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

x = ti.field(float, shape=3, needs_grad=True, needs_dual=True)
w = ti.field(float, shape=(), needs_grad=True, needs_dual=True)
loss = ti.field(float, shape=(), needs_grad=True, needs_dual=True)


@ti.kernel
def selected():
    for i in x:
        loss[None] += ti.select(x[i] > 0, w[None] * ti.sqrt(x[i]), x[i])


@ti.kernel
def computed_early():
    for i in x:
        root = w[None] * ti.sqrt(x[i])
        if x[i] > 0:
            loss[None] += root
        else:
            loss[None] += x[i]


@ti.kernel
def replaced():
    for i in x:
        root = w[None] * x[i] / ti.sqrt(x[i])
        if x[i] <= 0:
            root = x[i]
        loss[None] += root


@ti.kernel
def left_over_from_a_loop():
    for i in x:
        value, following = x[i], x[i]
        for _ in range(2):
            value = following
            following = w[None] * ti.sqrt(value)
            if value <= 0:
                break
        loss[None] += value


x[0], x[1], x[2], w[None] = -4, 0, 4, 3
for kernel in (selected, computed_early, replaced, left_over_from_a_loop):
    with ti.ad.Tape(loss):
        kernel()
    with ti.ad.FwdMode(loss=loss, param=x, seed=[1.0, 10.0, 100.0]):
        kernel()
    print([x.grad[i] for i in range(3)], w.grad[None], loss.dual[None])
