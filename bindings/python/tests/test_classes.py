"""The engine's values are instances of real classes, and Python's own tools work on them."""

import functools
import inspect
import pydoc
import typing
import weakref
from collections import abc

import numpy as np
import pytest

import fajin as ti


def test_each_value_has_its_class_and_only_its_own_abilities():
    @ti.kernel
    def step():
        pass

    heat, flow, cells = ti.field(ti.f32, 2), ti.Vector.field(2, ti.f32, 2), ti.ndarray(ti.i32, 2)
    vector, matrix, ray = ti.Vector([1, 2]), ti.Matrix([[1], [2]]), ti.Struct(depth=1)
    values = [heat, flow, cells, vector, matrix, ray, ti.root, ti.FieldsBuilder()]
    classes = [ti.ScalarField, ti.MatrixField, ti.ScalarNdarray, ti.Vector, ti.Matrix, ti.Struct, ti.SNode]
    assert [type(value) for value in values] == [*classes, ti.FieldsBuilder]
    assert issubclass(ti.MatrixField, ti.Field) and isinstance(vector, ti.Matrix) and not isinstance(cells, ti.Field)
    assert not any(map(callable, values)) and all(map(callable, [step, step.grad, ti.f32, ti.math.vec3, heat.fill]))
    assert [isinstance(value, abc.Sized) for value in (vector, heat, step)] == [True, False, False]
    assert not any(isinstance(value, abc.Iterator) or hasattr(value, "__enter__") for value in values)
    assert all(weakref.ref(value)() is value for value in values)

    describe = functools.singledispatch(lambda _: "other")
    describe.register(ti.Field | ti.Ndarray, lambda _: "cells")
    assert [describe(value) for value in (heat, cells, vector)] == ["cells", "cells", "other"]
    assert typing.get_args(ti.f32 | None) == (ti.f32, type(None))
    assert typing.get_args(None | ti.math.vec3)[1] == ti.math.vec3


def test_a_subclass_is_one_of_ours_too():
    class Wind(ti.Vector):
        def __init__(self, speed):
            super().__init__([speed, 0.0])
            self.gusts = []

        @property
        def knots(self):
            return round(self.x * 1.944)

        @knots.setter
        def knots(self, knots):
            self.x = knots / 1.944

    class Chart(ti.GUI):
        def __init__(self):
            super().__init__("chart", res=(4, 4), show_gui=False)

        def clear(self, color=0xFF0000):
            super().clear(color)

    @ti.kernel
    def ahead(wind: ti.math.vec2) -> float:
        return wind.x

    wind, chart = Wind(10.0), Chart()
    wind.knots = 39
    chart.clear()
    assert (wind.knots, wind.gusts, round(ahead(wind)), type(wind + wind)) == (39, [], 20, ti.Vector)
    assert chart.get_image()[0, 0].tolist() == [1, 0, 0, 1] and chart.res == (4, 4)


def test_a_programs_attributes_come_back_and_kernels_see_them():
    heat = ti.field(ti.f32, 3, needs_grad=True)
    heat.scale, heat.weights, heat.grad.units = 4, [], "K/s"
    heat.weights.append(10)

    @ti.kernel
    def scaled() -> int:
        return heat.scale * heat.weights[0]

    assert (scaled(), heat.grad.units, vars(heat)) == (40, "K/s", {"scale": 4, "weights": [10]})
    del heat.scale
    assert not hasattr(heat, "scale")
    for owner in ti.ndarray(int, 1), ti.Vector([1]), ti.Struct(a=1), ti.root.dense(ti.i, 1), ti.math.vec2, scaled:
        owner.tag = mine = object()
        assert owner.tag is mine
    bodies = ti.Struct.field({"mass": float}, shape=1)
    for owner, name in (heat, "shape"), (heat, "fill"), (bodies, "mass"), (bodies[0], "mas"):
        with pytest.raises(AttributeError, match=name):
            setattr(owner, name, 1)


def test_help_signatures_and_printing():
    @ti.data_oriented
    class Solver:
        @ti.kernel
        def step(self, dt: float = 0.5):
            """Moves on."""

    heat = ti.Vector.field(2, ti.i32, 2)
    heat[1] = [3, 4]
    assert str(heat) == str(np.array([[0, 0], [3, 4]]))
    assert (Solver.step.__doc__, Solver.step.__qualname__[-11:], Solver.step.__module__) == (
        "Moves on.",
        "Solver.step",
        __name__,
    )
    signatures = [Solver.step, Solver().step, ti.cast, heat.fill, ti.tools.imresize, ti.math.clamp]
    assert [list(inspect.signature(function).parameters) for function in signatures] == [
        ["self", "dt"],
        ["dt"],
        ["obj", "dtype"],
        ["val"],
        ["img", "w", "h"],
        ["x", "xmin", "xmax"],
    ]
    assert {"shape", "grad", "fill", "to_torch", "n"} <= set(dir(heat))
    assert "Sets every element" in pydoc.render_doc(ti.Field) and "Makes a field." in pydoc.render_doc(ti)
    assert "A field of scalars" in pydoc.render_doc(ti.field(ti.f32))
    natives = [own for own in vars(ti).values() if type(own) is type(ti.sin)]
    assert len(natives) > 50 and [own.__name__ for own in natives if not own.__doc__] == []


def test_the_paths_by_which_libraries_know_taichi():
    from fajin._lib.core.taichi_python import DataType
    from fajin._snode.snode_tree import SNodeTree
    from fajin.lang import impl
    from fajin.lang.kernel_impl import Kernel
    from fajin.lang.matrix import Matrix

    @ti.kernel
    def step():
        pass

    builder, heat = ti.FieldsBuilder(), ti.field(ti.f32, needs_grad=True)
    builder.dense(impl.axes(0), 2).place(heat, heat.grad)
    assert (builder.finalized, type(builder.finalize()), builder.finalized) == (False, SNodeTree, True)
    assert (Matrix, type(ti.u8), type(step._adjoint)) == (ti.Matrix, DataType, Kernel)
    assert (heat.snode.ptr.has_adjoint(), heat.snode.ptr.has_dual()) == (True, False)
    assert impl.current_cfg().arch == ti.cpu and impl.get_runtime().prog is not None
    ti.reset()
    assert impl.get_runtime().prog is None
    with pytest.raises(NotImplementedError, match="Taichi's internals"):
        impl.get_runtime().materialize()
