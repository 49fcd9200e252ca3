"""The gradient of code with many exits, among them some between loops that use the tape."""
import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)
x, y = ti.field(float, 24, needs_grad=True, needs_dual=True), ti.field(float, 24, needs_grad=True, needs_dual=True)


@ti.func
def climb(start, exits: ti.template()):
    s = start
    for k in ti.static(range(exits)):
        if k % 4 == 1 and s > 1:
            s = s + 0.1 * ti.sin(s)
        for _ in range(k % 3):
            s = s + 0.05 * ti.cos(s * start)
        s = s * 1.02 + 0.1
        if s > 3:
            break
    return s


@ti.kernel
def run(exits: ti.template()):
    for i in x:
        s = climb(x[i], exits)
        for j in range(3):
            s = s * 0.9
            if s < 1.5:
                break
            s = s + 0.01 * ti.sin(s)
            if j == i % 4:
                continue
            s = s * x[i]
        y[i] = s


for i in range(24):
    x[i] = i / 8
for exits in 2, 14:
    x.grad.fill(0)
    y.grad.fill(1)
    run.grad(exits)
    with ti.ad.FwdMode(loss=y, param=x, seed=[1.0] * 24):
        run(exits)
    print(all(abs(x.grad[i] - y.dual[i]) < 1e-9 < abs(y.dual[i]) for i in range(24)))
