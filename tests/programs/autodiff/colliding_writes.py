"""Where iterations write one cell or variable, the gradient goes to one whose value lasted."""
import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

N = 40
x = ti.field(float, shape=N, needs_grad=True, needs_dual=True)
best = ti.field(float, shape=(), needs_grad=True, needs_dual=True)
loss = ti.field(float, shape=(), needs_grad=True, needs_dual=True)


@ti.kernel
def greatest_in_a_field():
    best[None] = x[0]
    for i in x:
        ti.atomic_max(best[None], 2 * x[i])
    loss[None] += best[None] ** 2


@ti.kernel
def least_in_a_variable():
    least = 100.0
    for i in x:
        ti.atomic_min(least, x[i] * x[i])
    loss[None] += 3 * least


@ti.kernel
def first_value_lasts():
    least = x[1] - 100
    for i in x:
        ti.atomic_min(least, x[i])
    loss[None] += 5 * least


@ti.kernel
def all_write_the_same():
    for i in x:
        best[None] = 7 * x[2]
    loss[None] += best[None]


@ti.kernel
def scaled_in_place():
    best[None] = x[3]
    for i in range(3):
        ti.atomic_mul(best[None], 2)
    loss[None] += best[None]


@ti.kernel
def mean_then_spread():
    total = 0.0
    for i in x:
        total += x[i]
    for i in range(2):
        loss[None] += x[i] * total


for i in range(N):
    x[i] = 1 + i % 5
extremes = (greatest_in_a_field, least_in_a_variable, first_value_lasts)
for kernel in (*extremes, all_write_the_same, scaled_in_place, mean_then_spread):
    with ti.ad.Tape(loss):
        kernel()
    gradient = [x.grad[i] for i in range(N)]
    with ti.ad.FwdMode(loss=loss, param=x, seed=[1.0] * N):
        kernel()
    print(sum(gradient), sum(g != 0 for g in gradient), loss.dual[None])


@ti.kernel
def raise_to_greatest():
    for i in x:
        ti.atomic_max(best[None], 3 * x[i])


@ti.kernel
def shift():
    best[None] += 1


for second in (raise_to_greatest, shift):
    best[None] = 0
    try:
        with ti.ad.Tape(best, validation=True):
            raise_to_greatest()
            second()
        print(sum(x.grad[i] for i in range(N)))
    except ti.TaichiAssertionError:
        print("the maximum was overwritten")
