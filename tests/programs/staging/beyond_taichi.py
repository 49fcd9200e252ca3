"""What Taichi refuses or rounds: `in`, text built from run-time values, a wide fill, and subscripts of rows."""
import taichi as ti

ti.init(arch=ti.cpu)

wide = ti.Vector.field(2, ti.f64, shape=3)


@ti.kernel
def run(n: ti.i32):
    print(n in (1, 2), n in [3, 4], n not in (3, 4), 2 in ti.Vector([n, 5]), n in ())
    wide.fill(0.1)
    m = ti.Matrix.zero(ti.i32, 3, 2)
    m[n, :][n - 1] = 5
    m[n - 2, :][n] = 6
    print(m, m[ti.i64(1) << n + 30, 0])
    print("n is " + str(n) + f", half {n / 2:.1f}" + ".", {"next": n + 1})
    ti.loop_config(serialize=True)
    for _ in range(n):
        for _ in range(n):
            print("*", end="")
    print()


run(2)
print(wide[2][1])
