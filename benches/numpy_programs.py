"""NumPy as programs use it to set up a scene and to look at results. The peer is CPython with the real NumPy."""

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


def case_heat_stencil():
    u = np.random.RandomState(2).rand(400, 400)

    def work():
        v = u.copy()
        for _ in range(4):
            v[1:-1, 1:-1] += 0.1 * (v[2:, 1:-1] + v[:-2, 1:-1] + v[1:-1, 2:] + v[1:-1, :-2] - 4 * v[1:-1, 1:-1])
        return v[7, 7]

    return work


def case_face_normals():
    state = np.random.RandomState(2)
    points, faces = state.rand(20_000, 3).astype(np.float32), state.randint(0, 20_000, (40_000, 3))

    def work():
        a, b, c = (points[faces[:, k]] for k in range(3))
        normals = np.cross(b - a, c - a)
        return (normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-6))[5, 1]

    return work


def case_unique_edges():
    faces = np.random.RandomState(2).randint(0, 3000, (10_000, 3))
    return lambda: len(np.unique(np.sort(np.vstack([faces[:, [0, 1]], faces[:, [1, 2]], faces[:, [2, 0]]]), 1), axis=0))


def case_gaussian_bump():
    def work():
        x, y = np.meshgrid(np.linspace(-1, 1, 400), np.linspace(-1, 1, 400))
        return (np.exp(-8 * (x**2 + y**2)) * np.cos(9 * np.arctan2(y, x))).max()

    return work


def case_tone_map():
    image = np.random.RandomState(2).rand(300, 400, 3).astype(np.float32)
    return lambda: int(np.flipud((image / (1 + image)) ** (1 / 2.2) * 255).transpose(1, 0, 2).astype(np.uint8).sum())


def case_column_statistics():
    points = np.random.RandomState(2).randn(100_000, 3)
    return lambda: (points.mean(0) + points.std(0) + points.max(0) - points.min(0)).sum() + points[:, 1].argmax()


def case_rotate_points():
    points, turn = np.random.RandomState(2).rand(100_000, 3), np.array([[0.8, -0.6, 0], [0.6, 0.8, 0], [0, 0, 1]])
    return lambda: (points @ turn.T + [1, 2, 3])[9, 0]


def case_cell_lists():
    points = np.random.RandomState(2).rand(100_000, 2)

    def work():
        cells = (points * 64).astype(np.int32)
        keys = cells[:, 0] * 64 + cells[:, 1]
        return np.cumsum(np.bincount(keys))[100] + np.argsort(keys, kind="stable")[5]

    return work


def case_nearest_centres():
    state = np.random.RandomState(2)
    points, centres = state.rand(5000, 2), state.rand(24, 2)
    return lambda: ((points[:, None] - centres) ** 2).sum(-1).argmin(1).sum()


def case_draws():
    def work():
        state = np.random.RandomState(2)
        return state.rand(100_000).sum() + state.normal(0, 2, 50_000).sum() + state.randint(0, 9, 100_000).sum()

    return work


def case_resample_a_curve():
    x, at = np.linspace(0, 9, 2000), np.random.RandomState(2).rand(50_000) * 9
    return lambda: np.interp(at, x, np.gradient(np.sin(x), x)).sum()


def case_camera_matrices():
    def work():
        total = 0.0
        for step in range(200):
            angle = step * 0.01
            turn = np.eye(4)
            turn[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            total += (np.linalg.inv(turn) @ np.array([1.0, 2.0, 3.0, 1.0]))[:3].max()
        return total

    return work


def case_rows_from_lists():
    rows = [[i * 0.5, i, -i] for i in range(20_000)]
    return lambda: sum(row[0] for row in np.array(rows, np.float32)[::10]) + len(np.array(rows).tolist())


def case_waves():
    x = np.linspace(0, 50, 100_000)
    return lambda: abs((np.exp(1j * x) * (x + 2j)).sum())
