"""What is refused says why, and nothing runs first."""
import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)
types = ti.types
runs = ti.field(ti.i32, ())


def attempt(action):
    try:
        action()
        print("accepted")
    except (TypeError, ValueError, IndexError, RuntimeError, OverflowError) as error:
        print(f"{type(error).__name__}: {error}")


def call(argument, **options):
    @ti.kernel
    def clear(points: types.ndarray(**options)):
        runs[None] += 1
        points.fill(0)

    attempt(lambda: clear(argument))


sparse = ti.field(ti.f32)
ti.root.pointer(ti.i, 4).place(sparse)
named = ti.ndarray(ti.f32, (2, 3), names=("N", "C"))
call(ti.ndarray(ti.i32, 4), dtype=ti.f32)
call(named, ndim=1)
call(named, names=("N", "D"))
call(ti.Vector.ndarray(2, ti.f32, 4), dtype=types.vector(3))
call(ti.Matrix.ndarray(2, 2, ti.f32, 4), dtype=types.matrix(m=3), field_dim=1)
call(ti.Vector.ndarray(2, ti.f64, 4), dtype=ti.math.vec2)
call(np.zeros(4), dtype=types.matrix())
call(np.zeros((4, 2)), dtype=types.tensor())
call(np.zeros((4,) + (2,) * 7), dtype=types.tensor(), ndim=1)
call(np.zeros((4, 0)), element_dim=1)
call([1, 2])
call(sparse)
call(np.broadcast_to(np.zeros(3), (2, 3)))
print(runs[None])

attempt(lambda: types.ndarray(dtype=ti.math.vec3, element_dim=2))
attempt(lambda: types.ndarray(ndim=1, field_dim=2))
attempt(lambda: ti.ndarray(ti.f32, (2, -1)))
attempt(lambda: ti.tensor([1 << 40]))
attempt(lambda: ti.field(ti.f32, 3, names=("A", "B")))
attempt(lambda: named.rename(X="Y"))
attempt(lambda: named.rename(N="C"))
attempt(lambda: named.align_to("C", None))
attempt(lambda: named[2, 0])
attempt(lambda: named[0, 0, 0])
attempt(lambda: named.from_numpy(np.zeros((3, 2))))
attempt(lambda: named.copy_from(named.rename(C="D")))

vectors, structs = ti.Vector.field(2, ti.f32, 3), ti.Struct.field({"mass": ti.f32}, shape=3)
attempt(lambda: structs.from_numpy({}))
view, vector, struct = vectors[1:], vectors[0], structs[0]
ti.init(arch=ti.cpu)
for use in (lambda: view[0], lambda: vector[0], lambda: vector + 1, lambda: print(vector), lambda: struct.mass):
    attempt(use)
