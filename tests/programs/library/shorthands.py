import numpy as np
import taichi as ti

ti.init()

numbers, edges = ti.field(ti.i32), ti.Struct.field({"start": ti.i32, "length": ti.f32})
ti.root.dynamic(ti.i, 16).place(numbers)
ti.root.dynamic(ti.j, 16).place(edges)


@ti.func
def halves(vector) -> ti.f32:
    return vector // 2


@ti.kernel
def refill():
    numbers.deactivate()
    numbers.append(5)
    numbers.append(6)
    print(numbers.length(), numbers[1], halves(ti.Vector([3, 5])))


refill()
refill()
print(edges.length.dtype, ti.rgb_to_hex((1, 0.5, -1)), ti.rgb_to_hex([np.array([0.0, 2.0]), 0, 1]))
print(ti._lib.core.with_vulkan())
print(ti.experimental.real_func is ti.real_func)
