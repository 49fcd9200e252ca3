"""Elements with more than two axes can be indexed, sliced, combined and reduced, and refuse linear algebra."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


@ti.kernel
def double_and_sum(a: ti.types.ndarray(dtype=ti.types.tensor(), ndim=1)) -> ti.i32:
    total = 0
    for i in a:
        a[i] = a[i] * 2
        total += a[i].sum()
    return total


@ti.kernel
def show(a: ti.types.ndarray(dtype=ti.types.tensor(ndim=3)), k: ti.i32):
    a[1][1, k, 0] += 1000
    print(a[1][1, k, 0], a[0][1, :, :], a[0])


@ti.kernel
def transpose(a: ti.types.ndarray(dtype=ti.types.tensor((2, 3, 2), ti.i32))):
    print(a[0].transpose())


numbers = np.arange(24).astype(np.int32)
cubes = numbers.reshape(2, 2, 3, 2)
print(double_and_sum(cubes), double_and_sum(numbers.reshape(1, 2, 2, 3, 2)), double_and_sum(cubes.T))
show(cubes, 2)
for argument in (cubes, numbers.reshape(2, 2, 2, 3)):
    try:
        transpose(argument)
    except (TypeError, ValueError) as error:
        print(str(error).splitlines()[0])
owned = ti.ndarray(ti.types.tensor((2, 1, 2), ti.i32), shape=3)
owned.fill(7)
print(owned.element_shape, owned.to_numpy().shape, double_and_sum(owned))
owned[2][1, 0, 0] = 5
print(owned[2])
