"""Each mistake raises the class of error that NumPy raises."""
import numpy as np

a = np.arange(6).reshape(2, 3)
endless = []
endless.append(endless)


def add_in_place(array, value):
    array += value


def assign(array, index, value):
    array[index] = value


for number, mistake in enumerate((
    lambda: a[2],
    lambda: a[0, 0, 0],
    lambda: a[[0, 5]],
    lambda: a[np.array([0.5])],
    lambda: a[[True, False, True]],
    lambda: a[..., ...],
    lambda: a[1.5],
    lambda: a[[0, 1], [0, 1, 2]],
    lambda: a + [1, 2],
    lambda: a @ a,
    lambda: a**-1,
    lambda: a * 0.5 & 1,
    lambda: a.astype(np.uint8) + 300,
    lambda: add_in_place(a, 0.5),
    lambda: assign(a, 0, [1, 2]),
    lambda: assign(np.broadcast_to(a, (2, 2, 3)), 0, 1),
    lambda: bool(a),
    lambda: float(a),
    lambda: a.reshape(4, -1),
    lambda: a.sum(axis=2),
    lambda: a.transpose(0, 0),
    lambda: np.zeros(0).max(),
    lambda: np.zeros(-1),
    lambda: np.zeros(1, "float7"),
    lambda: np.array([[1], [2, 3]]),
    lambda: np.array([1, [2]]),
    lambda: np.array(endless),
    lambda: np.concatenate([a, a.T]),
    lambda: np.linalg.inv(np.zeros((2, 2))),
    lambda: np.testing.assert_array_equal(a, a + 1),
)):
    try:
        print(number, "gave", mistake())
    except Exception as error:
        classes = (ValueError, IndexError, TypeError, OverflowError, AssertionError)
        print(number, next(known.__name__ for known in classes if isinstance(error, known)))
