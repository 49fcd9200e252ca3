import taichi as ti

x = ti.field(ti.f32, shape=64, needs_grad=True)
y = ti.field(ti.f32, shape=64, needs_grad=True)
calls = ti.field(ti.i32, shape=())


@ti.func
def square(v):
    return v * v


@ti.kernel
def orbit(steps: ti.i32):
    for i in x:
        z = x[i]
        for _ in range(steps):
            z = square(z)
            z = ti.sqrt(z)
        y[i] = z
        if z > 2:
            calls[None] = 1


@ti.real_func
def factorial(n: ti.i32) -> ti.i32:
    if n < 2:
        return 1
    return n * factorial(n - 1)


@ti.kernel
def count(n: ti.i32) -> ti.i32:
    calls[None] += 1
    return factorial(n)


@ti.kernel
def scale(field: ti.template(), factor: ti.template()):
    for i in field:
        field[i] *= factor


@ti.kernel
def clear(array: ti.types.ndarray()):
    array[0] = 0


@ti.data_oriented
class Cloth:
    def __init__(self, size):
        self.height = ti.field(ti.f32, shape=size)

    @ti.kernel
    def step(self):
        for i in self.height:
            self.height[i] -= 1


small, large = Cloth(100), Cloth(200)


def frame():
    for _ in range(3):
        small.step()
        orbit(1)
