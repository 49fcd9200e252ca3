"""Both modes agree with finite differences on the library's functions, also where their formulas change over."""
import numpy as np
import taichi as ti
import taichi.math as tm

ti.init(arch=ti.cpu, default_fp=ti.f64)

m = ti.Matrix.field(3, 3, float, shape=(), needs_grad=True, needs_dual=True)
loss = ti.field(float, shape=(), needs_grad=True, needs_dual=True)


@ti.func
def blend(values):
    """A sum with another slope for every entry."""
    return (values * ti.cos(3.0 * values + 1.0)).sum() + values[ti.static((0,) * len(values.get_shape()))]


@ti.func
def matrices(a):
    v = a[0, :].normalized().cross(a[1, :]) + ti.solve(a, a[2, :]) + a[:, 1] * a[:, 2].norm_inv()
    return blend(a.inverse()) + blend(a[:2, :2].inverse()) + a.determinant() * a.trace() + a.norm() * a.max() + blend(v)


@ti.func
def shading(a):
    u, n = a[0, :], tm.normalize(a[1, :])
    rays = tm.reflect(u, n) + tm.refract(tm.normalize(u), n, 0.5) + tm.refract(tm.normalize(u), n, 50.0)
    steps = tm.smoothstep(-3.0, 3.0, u) + tm.mix(u, n, a[2, 2]) + tm.fract(u) * tm.sign(u) + tm.mod(u, a[2, 2])
    return blend(rays) + blend(steps) + tm.distance(u, n) + tm.log2(u.norm()) + tm.degrees(u.x) + tm.clamp(u.y, -1, 1)


@ti.func
def rotations(a):
    return blend(tm.rot_by_axis(a[0, :], a[1, 1]) @ tm.rotation3d(a[2, 0], a[2, 1], a[2, 2])) + blend(tm.rotation2d(a[1, 0]))


@ti.func
def complex_numbers(a):
    z, w = a[0, :2], a[1, :2]
    return blend(tm.cdiv(z, w) + tm.cexp(z) + tm.clog(w) + tm.cpow(z, 2.5) + tm.cinv(w) + tm.csqrt(z) + tm.csqrt(-w))


@ti.func
def complex_root(a):
    return blend(tm.csqrt(a[0, :2]))


@ti.func
def fractions(a):
    fraction, exponent = ti.frexp(a[0, 0] * 37.0)
    return fraction * exponent


def polar(n):
    @ti.func
    def factors(a):
        r, s = ti.polar_decompose(a[:n, :n])
        return blend(r) + 2.0 * blend(s)

    return factors


def svd(n):
    @ti.func
    def factors(a):
        u, sigma, v = ti.svd(a[:n, :n])
        return blend(sigma) + blend(u @ (sigma @ sigma) @ v.transpose()) + blend(u * u)

    return factors


def rotation_and_volume(n):
    @ti.func
    def factors(a):
        u, sigma, v = ti.svd(a[:n, :n])
        return blend(u @ v.transpose()) + sigma.determinant()

    return factors


def sym_eig(n):
    @ti.func
    def factors(a):
        values, vectors = ti.sym_eig(a[:n, :n] + a[:n, :n].transpose())
        return blend(values) + blend(vectors * vectors)

    return factors


@ti.func
def eig(a):
    values, vectors = ti.eig(a[:2, :2])
    return blend(values) + blend(vectors * vectors)


@ti.kernel
def measure(function: ti.template()):
    loss[None] = function(m[None])


def loss_at(function, point):
    m.from_numpy(point)
    measure(function)
    return loss[None]


DIRECTION = np.array([[0.3, -0.8, 0.5], [0.9, 0.2, -0.4], [-0.6, 0.7, 0.1]])
POINTS = {
    "general": np.array([[1.3, 0.4, -0.7], [0.25, 0.9, 0.6], [-0.45, 0.15, 1.7]]),
    "turning": np.array([[0.3, -1.4, 0.2], [1.1, 0.6, -0.35], [0.5, 0.8, 0.9]]),
    "diagonal": np.array([[0.7, 0.0, 0.0], [0.0, 1.9, 0.0], [0.0, 0.0, 1.2]]),
    "identity": np.eye(3),
}
ANYWHERE, DISTINCT, GENERAL = list(POINTS), list(POINTS)[:3], list(POINTS)[:2]
CASES = [
    ("matrices", matrices, GENERAL),
    ("shading", shading, GENERAL),
    ("rotations", rotations, ANYWHERE),
    ("complex numbers", complex_numbers, GENERAL),
    ("complex root", complex_root, ANYWHERE),
    ("frexp", fractions, ANYWHERE),
    ("eig", eig, DISTINCT),
]
for n in (2, 3):
    CASES += [(f"polar {n}", polar(n), ANYWHERE), (f"svd {n}", svd(n), DISTINCT), (f"sym_eig {n}", sym_eig(n), DISTINCT)]
    CASES += [(f"rotation and volume {n}", rotation_and_volume(n), ANYWHERE)]

for name, function, points in CASES:
    wrong = []
    for where in points:
        point = POINTS[where]
        slope = (loss_at(function, point + 1e-6 * DIRECTION) - loss_at(function, point - 1e-6 * DIRECTION)) / 2e-6
        m.from_numpy(point)
        with ti.ad.Tape(loss):
            measure(function)
        with ti.ad.FwdMode(loss, m, seed=DIRECTION):
            measure(function)
        found = [float((m.grad.to_numpy() * DIRECTION).sum()), loss.dual[None]]
        if not all(abs(one - slope) < 1e-5 * max(1.0, abs(slope)) for one in found):
            wrong.append((where, slope, found))
    print(name, wrong or "agrees")
