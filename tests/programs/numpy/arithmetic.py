"""Broadcasting, promotion, functions and reductions."""
import numpy as np

names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
for name in names:
    one = np.ones(1, name)
    print(*[(one + np.ones(1, other)).dtype for other in names])
    print(*[result.dtype for result in (one * 2, 2.0 * one, one / 2, one // one, np.sqrt(one), one[None].sum(0))])

a, b = np.array([[7, -7, 0], [1, 2, 3]]), np.array([2, -2, 5])
for result in (a + b, 1 - a, a * [[1], [2]], a / b, a // b, a % b, a**2, 2 ** abs(b), a << 1, a >> 1, a & 3, ~a, -a):
    print(result.tolist())
for result in (a * 1.0 // b, a * 1.0 % b, a > b, 0 >= a, a == [7, 2, 3], (a > 0) & ~(a > 2), a == None):
    print(result.tolist())
print(np.array([250], np.uint8) + 10, np.array([1], np.uint8) < 1000, np.array([0.1], np.float32) == 0.1)

x = np.arange(4, dtype=np.float32)
alias = x
x += np.ones(4)
x /= 2
x[::2] **= 2
print(repr(alias))

y = x.astype(float)
print(np.sqrt(x), np.sin(y), np.exp(y), np.log([1, np.e]), np.radians([180]), np.arctan2(y, 1), np.sqrt(16), sep="\n")
print(np.floor(x), np.round(x, 1), np.sign(a), np.abs(b), np.clip(b, 0, 3), np.maximum(x, 1), np.where(b > 0, b, 0.5))
print(np.isnan([1, np.nan]), np.max([1, np.nan, 2]), np.allclose(x, x + 1e-9), np.allclose(x, 1), np.array_equal(a, a.T))

print(a.sum(), a.sum(0), a.sum(axis=-1, keepdims=True), np.prod(b), a.mean(), a.mean(axis=0), a.sum((0, 1)))
print(a.max(), a.min(1), a.argmax(), a.argmin(axis=0), a.any(), a.all(), a.all(axis=1), np.count_nonzero(a))
print(a.cumsum(), a.cumsum(0), np.diff(b), round(a.std(), 9), a.var(axis=0), np.zeros(0).sum(), np.sum([0.5, 1]))
print(np.sort(a), np.argsort(b), np.unique([3, 1, 3]), np.trace(a))
tenths = np.arange(1000, dtype=np.float32) * 0.1
print(float(tenths.sum()), float(tenths.mean()), tenths.reshape(500, 2).sum(0).tolist())

print(a @ b, b @ a.T, a @ a.T, b.dot(b), np.stack([a, -a]) @ b, np.outer(b, [1, 2]), np.cross(a, b), sep="\n")
square = np.array([[0, 2.0], [4, 1]])
print(np.linalg.norm([3, 4]), np.linalg.norm(a, axis=1), np.linalg.norm(b, 1), np.linalg.norm(b, np.inf))
print(round(np.linalg.det(square), 9), np.linalg.solve(square, [2, 5]), np.linalg.inv(square) @ square)
np.testing.assert_allclose(np.sqrt(x) ** 2, x, rtol=1e-6)
