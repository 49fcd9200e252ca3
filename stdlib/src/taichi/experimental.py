"""`taichi.experimental`: where older programs find `real_func`."""

import taichi as _ti

real_func = _ti.real_func
