"""Determinants and inverses above 4x4, against NumPy: with pivots, in each type, in both scopes, and differentiated."""
import numpy as np
import taichi as ti

ti.init()
np.random.seed(3)


@ti.kernel
def invert(a: ti.template(), inverses: ti.template(), determinants: ti.template()):
    for i in a:
        inverses[i], determinants[i] = a[i].inverse(), ti.math.determinant(a[i])


for n, dtype, tolerance in (5, ti.f32, 1e-3), (6, ti.f64, 1e-10), (9, ti.f64, 1e-10), (14, ti.f64, 1e-9):
    given = np.random.rand(19, n, n) - 0.5 + 2 * np.eye(n)[::-1]
    given[:, 0, 0] = 0
    a, inverses, determinants = *(ti.Matrix.field(n, n, dtype, 19) for _ in range(2)), ti.field(dtype, 19)
    a.from_numpy(given)
    invert(a, inverses, determinants)
    for i in range(19):
        assert np.allclose(inverses[i].to_numpy() @ given[i], np.eye(n), atol=tolerance)
        assert abs(determinants[i] / np.linalg.det(given[i]) - 1) < tolerance
    assert np.allclose(a[0].inverse().to_numpy(), inverses[0].to_numpy(), atol=tolerance)
    assert abs(a[0].determinant() / determinants[0] - 1) < tolerance
    assert np.allclose(a.to_numpy(), given)
    print(n, dtype)

print("-- integers are exact")
vandermonde = [[(row + 1) ** column for column in range(6)] for row in range(6)]


@ti.kernel
def exact(m: ti.types.matrix(6, 6, ti.i32)):
    print(m.determinant(), m[1:, :5].determinant(), int(ti.round(m.inverse()[0, 1])))


exact(vandermonde)
exact(vandermonde[::-1])
print(ti.Matrix(vandermonde).determinant(), (ti.Matrix(vandermonde) * 10**6).determinant())

print("-- a singular matrix")
singular = ti.Matrix([[float(row * column) for column in range(5)] for row in range(5)])


@ti.kernel
def collapse(m: ti.types.matrix(5, 5, ti.f32)):
    print(m.determinant(), (abs(m.inverse()) < 1e30).any())


collapse(singular)
print(singular.determinant(), np.isfinite(singular.inverse().to_numpy()).any())

print("-- gradients")
m = ti.Matrix.field(5, 5, ti.f64, (), needs_grad=True)
loss = ti.field(ti.f64, (), needs_grad=True)
given = np.random.rand(5, 5) + np.eye(5)[::-1]
m.from_numpy(given)


@ti.kernel
def measure():
    loss[None] = m[None].determinant() + m[None].inverse().trace()


with ti.ad.Tape(loss):
    measure()
inverse = np.linalg.inv(given)
print(np.allclose(m.grad.to_numpy(), (np.linalg.det(given) * inverse - inverse @ inverse).T))

try:
    ti.Matrix.zero(float, 5, 6).inverse()
except TypeError as error:
    print("expected a square matrix" in str(error))
