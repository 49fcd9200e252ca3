import taichi as ti

ti.init()

n = 8192
x = ti.field(ti.u32)
ti.root.pointer(ti.i, n).place(x)


@ti.kernel
def draw():
    for i in range(n):
        x[i] = ti.random(ti.u32)
    for i in x:
        x[i] = ti.random(ti.u32)


@ti.kernel
def repeats() -> ti.i32:
    count = 0
    for i in range(n // 2):
        count += x[i] == x[i + n // 2]
    return count


draw()
print(repeats())
