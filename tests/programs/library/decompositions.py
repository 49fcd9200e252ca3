"""Each decomposition reproduces its input, on seeded random matrices of every awkward kind, in f32 and f64."""

import taichi as ti

ti.init(arch=ti.cpu, random_seed=11)

KINDS = ("dense", "diagonal", "rank one", "zero", "repeated", "nearly repeated", "small integers", "graded", "huge", "tiny")
SAMPLES = 60
worst = ti.field(ti.f64, shape=len(KINDS))


@ti.func
def sample(kind: int, n: ti.template(), dt: ti.template()):
    a = ti.Matrix([[ti.randn(ti.f64) for _ in range(n)] for _ in range(n)])
    eye, axis = ti.Matrix.identity(ti.f64, n), a[0, :].normalized()
    mirror = eye - 2 * axis.outer_product(axis)
    if kind == 1:
        a = ti.round(a) * eye
    elif kind == 2:
        a = a[0, :].outer_product(a[1, :])
    elif kind == 3:
        a = 0 * eye
    elif kind == 4:
        a = mirror * a[1, 0]
    elif kind == 5:
        a = mirror + a * 10 ** (-12 * ti.random(ti.f64))
    elif kind == 6:
        a = ti.round(a)
    elif kind == 7:
        a = a * ti.Matrix([[10 ** (-20 * ti.random(ti.f64)) for _ in range(n)] for _ in range(n)])
    elif kind == 8:
        a *= ti.f64(1e30 if ti.static(dt == ti.f32) else 1e300)
    elif kind == 9:
        a *= ti.f64(1e-30 if ti.static(dt == ti.f32) else 1e-290)
    return a.cast(dt)


@ti.func
def size(a):
    """The sum keeps a NaN, where a maximum could drop it."""
    return abs(ti.cast(a, ti.f64)).sum()


@ti.func
def relative(error, a):
    return size(error) / ti.select(size(a) == 0, 1, size(a))


@ti.func
def skew(q):
    return size(q.transpose() @ q - ti.Matrix.identity(ti.f64, q.n))


@ti.func
def svd(a, dt: ti.template()):
    u, s, v = ti.svd(a, dt)
    error = relative(u @ s @ v.transpose() - a, a) + skew(u) + skew(v) + abs(v.determinant() - 1)
    for i in ti.static(range(a.n - 1)):
        error += s[i, i] < abs(s[i + 1, i + 1])
    return error + (s[1, 1] < 0 if ti.static(a.n == 2) else abs(u.determinant() - 1))


@ti.func
def polar_decompose(a, dt: ti.template()):
    r, p = ti.polar_decompose(a, dt)
    return relative(r @ p - a, a) + skew(r) + relative(p - p.transpose(), a)


@ti.func
def sym_eig(half, dt: ti.template()):
    a = half + half.transpose()
    values, q = ti.sym_eig(a, dt)
    return relative(a @ q - q * ti.Matrix.rows([values] * a.n), a) + skew(q)


@ti.func
def eig(a, dt: ti.template()):
    values, vectors = ti.eig(a, dt)
    error = relative(values[0, 0] + values[1, 0] - ti.Vector([a.trace()]), a)
    for k in ti.static(range(2)):
        re, im = ti.Vector([vectors[0, k], vectors[2, k]]), ti.Vector([vectors[1, k], vectors[3, k]])
        error += relative(a @ re - values[k, 0] * re + values[k, 1] * im, a)
        error += relative(a @ im - values[k, 0] * im - values[k, 1] * re, a) + abs(vectors[:, k].norm() - 1)
    return error


@ti.func
def solve(a, dt: ti.template()):
    b = a @ ti.Vector([ti.randn(dt) for _ in range(a.n)])
    x = ti.solve(a, b, dt)
    is_singular = not abs((a / size(a)).determinant()) > 1e-6
    return 0 if is_singular else relative(a @ x - b, a) / size(x)


@ti.kernel
def measure(check: ti.template(), n: ti.template(), dt: ti.template()):
    for kind, _ in ti.ndrange(len(KINDS), SAMPLES):
        error = check(sample(kind, n, dt), dt)
        ti.atomic_max(worst[kind], 1 if ti.math.isnan(error) else error)


for dt, epsilon in ((ti.f32, 2.0**-23), (ti.f64, 2.0**-52)):
    for check in (svd, polar_decompose, sym_eig, eig, solve):
        for n in (2,) if check is eig else (2, 3):
            worst.fill(0)
            measure(check, n, dt)
            failures = {kind: worst[i] / epsilon for i, kind in enumerate(KINDS) if worst[i] > 100 * epsilon}
            print(dt, check.__name__, n, failures or "ok")
