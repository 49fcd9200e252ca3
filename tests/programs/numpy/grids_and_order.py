import numpy as np

heights = np.array([[1, 4, 9, 16], [0, 2, 8, 5], [3, 3, 1, 7]])
print(*np.gradient(heights), np.gradient(heights[0], [0, 1, 3, 7], edge_order=2), np.gradient(heights, 0.5, axis=1), sep="\n")
print(np.kron(np.eye(2, dtype=int), heights[:2, :2]), np.kron([1, 10], [[1], [2]]), np.tensordot(heights, heights))
print(np.mgrid[0:2, 1:4], np.mgrid[0:1:3j, :2].shape, np.ogrid[:2, 0:1:0.5], np.indices((1, 2)), list(np.ndindex(2, 1, 2)))
print(np.r_[1, 2:5, [7.5]], np.c_[[1, 2], [3, 4]], np.c_[heights[:, :1], np.ones(3)], np.r_[np.int8([1]), 2].dtype)
for mode in "constant", "edge", "wrap", "reflect", "symmetric":
    print(np.pad([1, 2, 3], (4, 5), mode))
print(np.pad(heights[:1, :2], ((1, 0), (0, 2)), constant_values=((7, 8), (5, 6))))
print(np.interp([-1, 0, 0.5, 2, 9], [0, 1, 3], [10, 20, 0], right=-5), repr(np.interp(370, [0, 180], [0, 1], period=360)))

print(np.lexsort(([2, 1, 2, 0], [5, 5, 1, 5])), np.argsort([0.0, np.nan, -0.0, -1.0], kind="stable"), np.sort(heights, 0))
print(*np.unique([[1, 2], [0, 5], [1, 2]], True, True, True, 0), np.unique([np.nan, 1, np.nan]), np.median(heights, 1))
print(np.searchsorted([1, 3, 3, 8], [3, 9, 0]), np.searchsorted(np.arange(9000), 77, "right"), np.isin(heights[1], [2, 5]))
print(np.bincount([1, 3, 1]), np.bincount([0, 2, 0], [0.5, 1, 2], 4), np.repeat([1, 2, 3], [2, 0, 1]), np.delete(heights, 1, 1))
print(np.unravel_index(heights.argmax(), heights.shape), np.triu(heights, 1), np.split(heights[0], 2), np.average(heights, 0, [1, 2, 1]))

system = np.random.RandomState(4).rand(2, 70, 70)
print(np.allclose(system @ np.linalg.inv(system), np.eye(70)), np.round(np.linalg.det(system / 2), 9), np.linalg.det(np.ones((2, 2))))

state = np.random.RandomState(5)
print(state.randint(-3, 90, 5, np.int8), state.randint(0, 999, 3, np.uint16), state.randint(0, 2, 4, bool), state.choice(4, 5, p=[0.1, 0, 0.6, 0.3]))

print(np.mgrid[0.0:2].dtype, np.median(heights, (0, 1), keepdims=True), np.diff([3, 5], prepend=0), heights.T.ravel("K")[:3])
print(np.interp(0.5, [0, 1], [np.inf, np.inf]), np.array([2049.0000001]).astype(np.float16), np.float16(2049.0000001))
heights.T.flat[1] = 50
print(heights.flat[3:6], np.cumsum(np.float32([1e8, 1, 1]), out=np.zeros(3)).tolist(), bytes(np.int16([3])))
