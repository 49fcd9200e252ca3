"""Fills and copies on each kind of layout. `CELLS` in the environment sets the size of the fields."""

import os

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)

BLOCK = 5 if int(os.environ.get("CELLS", 250_000)) < 1000 else 16
BLOCKS = max(1, round(int(os.environ.get("CELLS", 250_000)) ** 0.5 / BLOCK))
SIDE = BLOCK * BLOCKS


def dense():
    return ti.field(ti.f32, shape=(SIDE, SIDE))


def ndarray():
    return ti.ndarray(ti.f32, shape=(SIDE, SIDE))


def transposed():
    return ti.field(ti.f32, shape=(SIDE, SIDE), order="ji")


def split():
    return ti.Vector.field(3, ti.f32, shape=(SIDE, SIDE // 3), layout=ti.Layout.SOA)


def interleaved():
    x, other = ti.field(ti.f32), ti.Vector.field(2, ti.f32)
    ti.root.dense(ti.ij, SIDE).place(x, other)
    return x


def blocked():
    x = ti.field(ti.f32)
    ti.root.dense(ti.ij, BLOCKS).dense(ti.ij, BLOCK).place(x)
    return x


def activated(x, share):
    @ti.kernel
    def activate():
        for i, j in ti.ndrange(SIDE, SIDE):
            if i + j < SIDE and (i * 31 + j * j) % 8 < share:
                x[i, j] = 1

    activate()
    return x


def pointer():
    x = ti.field(ti.f32)
    ti.root.pointer(ti.ij, BLOCKS).dense(ti.ij, BLOCK).place(x)
    return activated(x, 8)


def bitmasked():
    x = ti.field(ti.f32)
    ti.root.dense(ti.ij, BLOCKS).bitmasked(ti.ij, BLOCK).place(x)
    return activated(x, 4)


def lists():
    x = ti.field(ti.f32)
    ti.root.dense(ti.i, SIDE).dynamic(ti.j, SIDE, chunk_size=32).place(x)
    return activated(x, 8)


def struct():
    return ti.Struct.field({"mass": ti.f32, "kind": ti.i32, "at": ti.math.vec2}, shape=(SIDE, SIDE // 4))


def first(x):
    cell = x[0, 0]
    return cell.mass if hasattr(cell, "mass") else cell[0] if hasattr(cell, "n") else cell


def filling(make):
    x = make()
    return lambda: x.fill(2) or first(x)


def reading(make):
    x = make()
    return lambda: len(x.to_numpy())


def writing(make):
    x = make()
    cells = x.to_numpy()
    if isinstance(cells, dict):
        cells = {name: np.ones(part.shape, part.dtype) for name, part in cells.items()}
    else:
        cells = np.ones(cells.shape, np.float32 if make is ndarray else np.float64)
    return lambda: x.from_numpy(cells) or first(x)


def copying(make):
    x, y = make(), make()
    x.fill(3)
    return lambda: y.copy_from(x) or first(y)


def case_fill_dense():
    return filling(dense)


def case_read_dense():
    return reading(dense)


def case_write_dense():
    return writing(dense)


def case_copy_dense():
    return copying(dense)


def case_fill_ndarray():
    return filling(ndarray)


def case_read_ndarray():
    return reading(ndarray)


def case_write_ndarray():
    return writing(ndarray)


def case_copy_ndarray():
    return copying(ndarray)


def case_fill_transposed():
    return filling(transposed)


def case_read_transposed():
    return reading(transposed)


def case_write_transposed():
    return writing(transposed)


def case_copy_transposed():
    return copying(transposed)


def case_fill_split():
    return filling(split)


def case_read_split():
    return reading(split)


def case_write_split():
    return writing(split)


def case_copy_split():
    return copying(split)


def case_fill_interleaved():
    return filling(interleaved)


def case_read_interleaved():
    return reading(interleaved)


def case_write_interleaved():
    return writing(interleaved)


def case_copy_interleaved():
    return copying(interleaved)


def case_fill_blocked():
    return filling(blocked)


def case_read_blocked():
    return reading(blocked)


def case_write_blocked():
    return writing(blocked)


def case_copy_blocked():
    return copying(blocked)


def case_fill_pointer():
    return filling(pointer)


def case_read_pointer():
    return reading(pointer)


def case_write_pointer():
    return writing(pointer)


def case_copy_pointer():
    return copying(pointer)


def case_fill_bitmasked():
    return filling(bitmasked)


def case_read_bitmasked():
    return reading(bitmasked)


def case_write_bitmasked():
    return writing(bitmasked)


def case_copy_bitmasked():
    return copying(bitmasked)


def case_fill_lists():
    return filling(lists)


def case_read_lists():
    return reading(lists)


def case_write_lists():
    return writing(lists)


def case_copy_lists():
    return copying(lists)


def case_fill_struct():
    return filling(struct)


def case_read_struct():
    return reading(struct)


def case_write_struct():
    return writing(struct)


def case_copy_struct():
    return copying(struct)
