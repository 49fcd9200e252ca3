import taichi as ti

ti.init(arch=ti.cpu, debug=True)
x = ti.field(ti.i32, shape=8)

# case: an argument of the wrong type
@ti.kernel
def repeat(times: ti.i32):
    pass

repeat(2.5)

# case: division by zero shows each call
@ti.func
def share(total, among):
    return total // among

@ti.kernel
def split():
    for i in x:
        x[i] = share(100, i - 5)

def frame():
    split()

frame()

# case: a failed assertion
@ti.kernel
def check():
    for i in x:
        assert i != 6, f"cell {i} holds {x[i] + 0.5:.1f}"

check()

# case: an index out of range in a kernel
@ti.kernel
def shift():
    for i in x:
        x[i] = x[i + 1]

shift()

# case: an index out of range at module scope
x[-1] = 3
