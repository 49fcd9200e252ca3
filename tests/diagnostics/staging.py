import taichi as ti

ti.init(arch=ti.cpu)
x = ti.field(ti.f32, shape=(4, 4))

# case: an error inside funcs shows each call
@ti.func
def at(t):
    return x[t, 0]

@ti.func
def halfway(i):
    return at(i / 2)

@ti.kernel
def sample():
    x[0, 0] = halfway(3)

sample()

# case: an error inside the library points at its caller
@ti.kernel
def blend():
    v = ti.math.mix(ti.math.vec2(0), ti.math.vec3(1), 0.5)

blend()

# case: a variable after its block
@ti.kernel
def escape() -> ti.i32:
    if x[0, 0] > 0:
        inner = 1
    return inner

escape()

# case: break in a parallel loop
@ti.kernel
def search():
    for i, j in x:
        break

search()

# case: return under a run-time condition
@ti.kernel
def sign(n: ti.i32) -> ti.i32:
    if n < 0:
        return -1
    return 1

sign(1)

# case: a result without a type
@ti.kernel
def answer():
    return 42

answer()

# case: a float as a condition
@ti.kernel
def test():
    if x[0, 0]:
        pass

test()

# case: too few indices
@ti.kernel
def clear():
    x[0] = 0

clear()

# case: too few loop variables
@ti.kernel
def clear():
    for i in x:
        pass

clear()

# case: a literal that does not fit
@ti.kernel
def large() -> ti.i64:
    return 3000000000

large()

# case: a list of fields with a run-time index
LAYERS = [x, x]

@ti.kernel
def weigh():
    for i in range(2):
        x[i, 0] = LAYERS[i][0, 0]

weigh()

# case: assigning an argument
@ti.kernel
def halve(n: ti.i32):
    n //= 2

halve(4)

# case: Python's math on a run-time value
import math

@ti.kernel
def wave(t: ti.f32):
    x[0, 0] = math.sin(t)

wave(1)

# case: a func that always calls itself
@ti.func
def descend(n):
    return descend(n - 1)

@ti.kernel
def dive():
    descend(3)

dive()

# case: a value that outlives its kernel
kept = []

@ti.kernel
def leak(n: ti.i32):
    kept.append(n + 1)

leak(1)
kept[0] * 2

# case: a parameter without a type
@ti.kernel
def scale(factor):
    pass

# case: a func called from module scope
@ti.func
def twice(n):
    return 2 * n

twice(1)

# case: a part of Taichi that fajin lacks
texture = ti.Texture(None, (4, 4))

# case: a misspelt variable
@ti.kernel
def drift():
    velocity = 1.5
    x[0, 0] = velocty

drift()

# case: a misspelt member
@ti.dataclass
class Ball:
    radius: ti.f32

@ti.kernel
def grow():
    ball = Ball(1)
    ball.raduis *= 2

grow()

# case: a misspelt name of the library
ti.feild(ti.f32, shape=2)

# case: a misspelt keyword
@ti.kernel
def scale(factor: ti.f32):
    x[0, 0] *= factor

scale(factr=2)

# case: a format that does not suit the type
@ti.kernel
def show():
    print(f"{x[0, 0]:d}")

show()

# case: a negative power of an integer in debug mode
ti.init(debug=True)

@ti.kernel
def inverse(n: ti.i32) -> ti.i32:
    return 2**n

inverse(-1)

# case: a negative constant power of an integer
@ti.kernel
def inverse(n: ti.i32) -> ti.f32:
    return n**-2

inverse(2)

# case: a list that changes under a run-time branch
@ti.kernel
def gather():
    found = []
    if x[0, 0] > 0:
        found.append(1)

gather()

# case: a forgotten decorator
def relu(t):
    if t < 0:
        return 0
    return t

@ti.kernel
def rectify():
    x[0, 0] = relu(x[0, 1])

rectify()

# case: NumPy on a run-time value
import numpy as np

@ti.kernel
def angle():
    x[0, 0] = np.arccos(x[0, 1])

angle()

# case: a run-time range that one loop cannot cover
@ti.kernel
def sweep(n: ti.i64):
    for i in range(n):
        x[0, 0] += 1

sweep(10**10)

# case: an argument of format that is never printed
@ti.kernel
def report(step: ti.i32):
    print("step {}".format(step, x[0, 0]))

report(1)

# case: a fraction as a bound of ndrange
@ti.kernel
def half():
    for i, j in ti.ndrange(5 / 2, 4):
        x[i, j] = 1

half()

# case: assigning an entry that a vector lacks
v = ti.Vector([1, 2])
v.z = 3
