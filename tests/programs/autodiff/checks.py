"""Validation reports only the writes that matter, in any storage, and grad_check leaves the results as they were."""
import taichi as ti

ti.init(arch=ti.cpu, default_fp=ti.f64)

loss = ti.field(float, shape=(), needs_grad=True)
dense = ti.Vector.field(2, float, shape=12, needs_grad=True)
array = ti.Vector.ndarray(2, float, shape=12, needs_grad=True)
sparse = ti.Vector.field(2, float)
ti.root.pointer(ti.i, 4).dense(ti.i, 3).place(sparse, sparse.grad)


@ti.kernel
def square(v: ti.template(), k: int):
    for i in range(3, 9):
        loss[None] += v[i][k] ** 2


@ti.kernel
def add_up(v: ti.template()):
    for i in range(12):
        loss[None] += v[i].sum()


@ti.kernel
def poke(v: ti.template(), i: int, k: int):
    v[i][k] = 9.0


def verdict(*calls):
    try:
        with ti.ad.Tape(loss, validation=True):
            for call in calls:
                call()
        return "fine"
    except ti.TaichiAssertionError as error:
        return " ".join(str(error).split()[:4])


def assign(v):
    v[5][1] = -1.0


for v in (dense, array, sparse):
    for i in range(3, 9):
        v[i] = [i, 0.5 * i]
    read = lambda: square(v, 1)
    print(verdict(read, lambda: poke(v, 4, 1)), "/", verdict(read, lambda: assign(v)))
    print(verdict(read, lambda: poke(v, 4, 0)), verdict(read, lambda: poke(v, 9, 1)), end=" ")
    print(verdict(lambda: poke(v, 4, 1), read), verdict(lambda: add_up(v), lambda: poke(v, 4, 1)))


@ti.ad.grad_replaced
def borrow():
    poke(dense, 3, 1)


@ti.ad.grad_for(borrow)
def give_back():
    dense[3][1] = 1.5


print("restored", verdict(lambda: square(dense, 1), borrow), dense.grad[3][1])

with ti.ad.Tape(loss, grad_check=[dense, sparse, array]):
    square(dense, 0)
    square(sparse, 1)
    square(array, 1)
print(loss[None], dense[3][0], dense.grad[3][0], sparse.grad[8][1])
