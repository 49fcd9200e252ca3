"""Snapshots in CPython: their names come from `__main__`, and their files are NumPy's."""

import numpy as np
import pytest

import fajin as ti


def test_a_rollback_has_the_cells_that_were_active_and_the_same_random_numbers():
    x, weights = ti.field(ti.i32), ti.ndarray(ti.f32, 3)
    blocks = ti.root.pointer(ti.i, 8)
    blocks.dense(ti.i, 2).place(x, offset=-4)

    @ti.kernel
    def step() -> ti.i32:
        x[9] += 1
        return ti.random(ti.i32)

    x[-3], shared = 5, np.asarray(weights)
    start, checksum = ti.snapshot(), ti.checksum(x, weights)
    drawn, shared[1] = step(), 2
    assert isinstance(start, ti.Snapshot) and ti.checksum(x, weights) != checksum
    ti.restore(start)
    assert (x[-3], x[9], ti.is_active(blocks, [6]), shared[1]) == (5, 0, False, 0)
    assert ti.checksum(x, weights) == checksum and step() == drawn


def test_a_wrong_file_is_a_value_error(tmp_path):
    np.savez(tmp_path / "other.npz", x=np.ones(3))
    with pytest.raises(ValueError, match="it is not a snapshot"):
        ti.restore(tmp_path / "other.npz")


def test_a_file_has_the_names_of_the_globals_and_loads_into_other_layouts(python, tmp_path):
    first = """
import fajin as ti
ti.init()
class Level:
    def __init__(self):
        self.rock = ti.field(ti.u8)
        ti.root.pointer(ti.i, 4).dense(ti.i, 2).place(self.rock, offset=-2)
levels, wind = [Level(), Level()], ti.Vector.ndarray(2, ti.f32, 3)
for level in levels:
    level.rock[5], wind[1] = 7, [3, 4]
ti.snapshot().save("game.npz")
"""
    second = """
import types, fajin as ti
ti.init()
wind = ti.Vector.field(2, ti.f64, 4)
levels = [types.SimpleNamespace(rock=ti.field(ti.i32, 6)) for _ in range(2)]
ti.restore("game.npz")
print(wind[1].to_list(), levels[1].rock[5])
"""
    assert python("first.py", first=first).stderr == ""
    with np.load(tmp_path / "game.npz") as saved:
        assert saved["values/wind"].tolist() == [[0, 0], [3, 4], [0, 0]]
        assert (saved["active0/levels[1].rock"].tolist(), saved["values/levels[1].rock"].tolist()) == ([[4]], [[0, 7]])
        np.savez_compressed(tmp_path / "edited.npz", **dict(saved) | {"values/wind": 2 * saved["values/wind"]})
    assert python("second.py", second=second).stdout == "[3.0, 4.0] 7\n"
    (tmp_path / "edited.npz").replace(tmp_path / "game.npz")
    assert python("second.py").stdout == "[6.0, 8.0] 7\n"
