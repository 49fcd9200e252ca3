"""Making arrays, and giving them other shapes."""
import copy

import numpy as np


def show(*arrays):
    for array in arrays:
        print(repr(array))


show(np.array([1, 2]), np.array([1, 2.5]), np.array([True, False]), np.array([(1, 2), range(2)], dtype="uint8"))
show(np.array([np.zeros(2, np.float32), np.ones(2, np.int8)]), np.array([]), np.array(3), np.array([1.9, -1.9], int))
show(np.zeros((2, 1), np.int32), np.ones(2), np.full((1, 2), 7), np.full_like([1, 2], 2.5), np.zeros_like([1.0]))
show(np.arange(4), np.arange(5, 0, -2), np.arange(0, 1, 0.3), np.arange(3, dtype=np.float32), np.arange(2, 2))
show(np.linspace(0, 1, 4), np.linspace(0, 1, 4, endpoint=False), np.linspace(-3, 3, 5, dtype=int), np.linspace(2, 3, 1))
show(np.eye(2, 3, 1), np.identity(2, int), np.diag([1, 2]), np.diag([[1, 2], [3, 4]]))
show(*np.meshgrid([1, 2, 3], [4, 5]), *np.meshgrid([1, 2], [4], indexing="ij"))

a = np.arange(6).reshape(2, 3)
print(a.shape, a.ndim, a.size, a.strides, a.T.strides, a.dtype, a.dtype.itemsize, len(a), a.tolist())
print(a.dtype == np.int64, a.dtype != np.float32, a.dtype == int, {np.dtype("f4"): 1}[np.ones(1, "f4").dtype])
print(isinstance(a, np.ndarray), isinstance([], np.ndarray), np.asarray(a) is a, [row.tolist() for row in a])
print(a.flags.c_contiguous, a.T.flags["C_CONTIGUOUS"], np.asfortranarray(a).strides, np.zeros((2, 3), order="F").strides)
show(a.reshape(-1, 2), a.T.reshape(6), a.flatten(), a[None].transpose(2, 0, 1), a[None].squeeze(), np.flip(a, 1))
show(np.roll(a, 1), np.roll(a, -1, axis=1), np.roll(a, (1, 1), (0, 1)), np.repeat(a, 2), a.repeat([1, 2], axis=0))
show(np.tile([1, 2], (2, 2)), np.concatenate([a, a * 0.5], 1), np.stack([a[0], a[1]], axis=-1), np.append(a, 9))
show(np.vstack([a, [7, 8, 9]]), np.hstack([a[0], [4]]), np.column_stack([a[0], a[1]]), np.broadcast_to(a[0], (2, 3)))
print(np.moveaxis(np.zeros((2, 3, 4)), 0, -1).shape, np.expand_dims(a, 1).shape)
show(np.array([300, -1]).astype(np.uint8), np.array([0.0, 0.5]).astype(bool))
show(np.float32([1, 2]), np.int8(a))
print(np.int32(2.7), np.bool_(2), np.iinfo(np.int16).min, np.iinfo("u1").max, isinstance(a[0, 0], np.integer))
print([float(limit) for info in map(np.finfo, ("f2", "f4", "f8")) for limit in (info.eps, info.tiny, info.max)])

view, copies = a.reshape(6), [a.copy(), np.array(a), a.astype(int), copy.copy(a), copy.deepcopy([a])[0]]
view[0] = 9
print(a[0, 0].item(), [int(one[0, 0]) for one in copies])
