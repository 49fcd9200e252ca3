"""`taichi.sparse`: a struct field whose cells are active one by one."""

from typing import Any as _Any

import taichi as _ti


def grid(field_dict: dict, shape: tuple) -> _Any:
    cells = _ti.Struct.field(field_dict)
    _ti.root.bitmasked(_ti.axes(*range(len(shape))), shape).place(cells)
    return cells


@_ti.kernel
def usage(x: _ti.template()) -> _ti.f32:
    """The share of its cells that are active."""
    active = 0
    for _ in _ti.grouped(x):
        active += 1
    share = _ti.f32(active)
    for extent in _ti.static(x.shape):
        share /= extent
    return share
