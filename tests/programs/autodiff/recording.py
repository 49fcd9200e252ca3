"""What a tape keeps: arguments by value, the globals of the primal, random numbers, methods, and the host's copies."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)

N = 40
x, y = (ti.field(ti.f32, shape=N, needs_grad=True, needs_dual=True) for _ in range(2))
loss = ti.field(ti.f32, shape=(), needs_grad=True, needs_dual=True)
x.fill(2)
scale = 3.0


@ti.kernel
def weigh(by: ti.math.vec2):
    loss[None] += scale * (by.x * x[0] + by.y * x[1])


with ti.ad.Tape(loss):
    weights = ti.Vector([1.0, 2.0])
    weigh(weights)
    weights[0], scale = 100.0, 0.0
print("by value", x.grad[0], x.grad[1])


@ti.kernel
def shake():
    for i in x:
        y[i] = x[i] * ti.random()


@ti.kernel
def total():
    for i in y:
        loss[None] += y[i]


with ti.ad.Tape(loss):
    shake()
    total()
print("random", all(2 * x.grad[i] == y[i] for i in range(N)), y[0] != y[1])
ti.ad.clear_all_gradients()
shake()
total()
y.grad.fill(1)
shake.grad()
print("random, by hand", all(2 * x.grad[i] == y[i] for i in range(N)))


@ti.kernel
def partly():
    for i in x:
        ti.stop_grad(y)
        loss[None] += x[i] * y[i]


y.fill(5)
with ti.ad.Tape(loss):
    partly()
print("stop_grad", x.grad[3], y.grad[3])

with ti.ad.Tape(loss):
    y.copy_from(x)
    total()
    y.from_numpy(np.ones(N))
    total()
    y.fill(7)
    total()
print("host copies", loss[None], x.grad[3], y.grad[3])
with ti.ad.FwdMode(loss, x, seed=[1.0] * N):
    y[:] = x
    total()
    y.fill(7)
    total()
print("forward", loss.dual[None], x.dual[0])


@ti.data_oriented
class Spring:
    def __init__(self, stiffness):
        self.stiffness = stiffness

    @ti.kernel
    def energy(self, of: ti.template()):
        loss[None] += 0.5 * self.stiffness * of[0] ** 2

    @ti.ad.grad_replaced
    def doubled(self, of):
        self.energy(of)

    @ti.ad.grad_for(doubled)
    def doubled_grad(self, of):
        self.energy.grad(of)
        self.energy.grad(of)


with ti.ad.Tape(loss):
    Spring(4).energy(x)
    Spring(10).doubled(of=x)
print("methods", loss[None], x.grad[0])

try:
    with ti.ad.Tape(loss):
        weigh(weights)
        raise KeyError
except KeyError:
    print("not replayed", x.grad[0])
with ti.ad.Tape(loss):
    weigh(weights)
print("usable", x.grad[0])
