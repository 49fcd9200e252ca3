import numpy as np

a, out = np.arange(6.0).reshape(2, 3), np.zeros((2, 3), np.float32)
print(np.multiply(a, 2, out=out) is out, np.sqrt(out, out) is out, out)
print(np.divide(1, a, out=np.full((2, 3), -1.0), where=a > 0), np.add(a, 0.6, out=np.zeros((2, 3), int), casting="unsafe"))
print(np.clip(a, 1, 4, out=a) is a, a.sum(1, out=np.zeros(2, np.float32)), np.matmul(a, a.T, out=np.zeros((2, 2))))
np.subtract(a[:, 1:], a[:, :-1], out=a[:, 1:])
a[::-1] += a
print(a, np.add(1, 2, dtype=np.int8).dtype, np.add(np.arange(3), 1, out=np.zeros((2, 3))))
print(np.add.reduce(a), np.maximum.accumulate([1, 3, 2, 5]), np.subtract.outer([1, 2], [5, 7]), np.max([], initial=-1))

counts = np.zeros((3, 2), int)
np.add.at(counts, [0, 2, 0, 0], [1, 10])
print(counts)

for mistake in [
    lambda: np.add(a, 1, out=counts),
    lambda: np.add(counts, 0.5, out=counts),
    lambda: np.abs(a, out=[0]),
    lambda: np.add(a, 1, dtype=int),
    lambda: np.copyto(counts, a.T),
    lambda: np.concatenate([a], dtype=int),
    lambda: np.mean(a, out=np.zeros((2, 3))),
]:
    try:
        mistake()
    except (TypeError, ValueError) as error:
        print(isinstance(error, TypeError) or "shape")
print(all(hasattr(np, name) for name in dir(np)), {"ndindex", "savez", "iinfo"} <= set(dir(np)))
