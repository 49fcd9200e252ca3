"""Slices are views; index arrays and masks are copies; all can be assigned to."""
import numpy as np

a = np.arange(24).reshape(2, 3, 4)
print(a[1, -1, 2], a[1][0], a[:, 1, ::2], a[..., ::-1][0, 0], a[0, 5:].shape, a[None, 0, :, None].shape, sep="\n")
print(a[[1, 0], 0], a[0, [0, 2], [1, 3]], a[:, [0, 2], 1], a[[0, 1], :, [1, 3]], a[0, :, [1, 3]], sep="\n")
print(a[0][np.array([[0], [2]]), [0, -1]], a[a % 7 == 0], a[:, [True, False, True], 0], a[a[..., 0] > 12], sep="\n")
print(a[..., [1]].shape, a[[]].shape, np.nonzero(a[0] % 5 == 0), np.argwhere(a > 21), 5 in a, 50 in a)

b = np.zeros((3, 4), np.int32)
b[0] = 1
b[1:, ::2] = [[2], [3]]
b[2, 3] = 4.9
b[b == 0] = -1
b[[0, 1], [0, 1]] = [7, 8]
b[:, 2] += 10
b[[2]] *= 2
print(b)

c = np.arange(6)
c[1:] = c[:-1]
print(c)
c[::-1] = c
c[[0, 1]] = c[[1, 0]]
print(c)
c[2:4].fill(9)
first, second, *rest = c
print(c, first, second, len(rest))
