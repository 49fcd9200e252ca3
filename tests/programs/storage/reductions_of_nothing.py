import taichi as ti

ti.init(debug=True)

sparse = ti.field(ti.i32)
cells = ti.root.pointer(ti.i, 4)
cells.place(sparse)
dense = ti.field(ti.i32, shape=4)


@ti.kernel
def add(index: ti.i32, amount: ti.i32, count: ti.i32):
    for i in range(40):
        if i < count:
            sparse[index] += amount


@ti.kernel
def is_active(index: ti.i32) -> ti.i32:
    return ti.is_active(cells, [index])


@ti.kernel
def add_to_dense(index: ti.i32, amount: ti.i32):
    for i in range(40):
        dense[index] += amount


add(1, 0, 0)
add(2, 0, 3)
print(is_active(1), is_active(2))
try:
    add_to_dense(4, 0)
except Exception:
    print("out of range")

ti.init()
total = ti.field(ti.f32, shape=())


@ti.kernel
def add_to_total(amount: ti.f32):
    for i in range(40):
        total[None] += amount


total[None] = -0.0
add_to_total(0.0)
print(total[None])
