"""Pickles and deep copies of the engine's values."""

import copy
import pickle
from pathlib import Path

import pytest
import torch
from pickled import Grain, Solver

import fajin as ti

HERE = Path(__file__).parent


def again(value):
    return pickle.loads(pickle.dumps(value))


def check(solver):
    assert (solver.heat[0, 6], solver.heat.grad[-1, 4], solver.heat.units) == (1.1, 7, "K")
    assert (solver.heat.names, solver.heat.dtype, solver.grains[1].at.x) == (("x", "y"), ti.f64, 2)
    assert (solver.flow[-3].to_list(), solver.cells[2, 0], solver.level[1], solver.active()) == (
        [1, 2],
        10,
        200,
        (2, 1, 1),
    )
    assert (solver.colour[1].to_list(), solver.depth[0], solver.bits.to_numpy().nonzero()[0].tolist()) == (
        [0.5, -3],
        2.5,
        [5],
    )
    assert (solver.weights[1].y, solver.weights.grad[0].x, solver.spare[0].mass) == (9, 1, 6)
    arch, number, matrix, axes, layout, row, grain = solver.settings
    assert (arch, number, matrix, layout) == (ti.cpu, ti.f16, ti.math.mat2, ti.Layout.SOA)
    assert (row.to_list(), grain.mass, isinstance(grain, Grain)) == ([[1, 2]], 3, True)
    assert ti.FieldsBuilder().dense(axes, (2, 3)).shape == (2, 3)

    solver.advance()
    solver.slope[0, 5] = 3
    assert (solver.heat[0, 6], solver.heat.grad[0, 5], solver.active()[2]) == (2.1, 3, 2)
    solver.blocks.deactivate_all()
    assert solver.active() == (0, 0, 0)


@pytest.mark.parametrize("copier", [again, copy.deepcopy])
def test_a_whole_solver_is_copied_and_then_lives_apart(copier):
    original = Solver()
    check(copier(original))
    check(original)


@pytest.mark.parametrize("copier", [again, copy.deepcopy])
def test_attributes_of_derivatives_and_members_are_copied(copier):
    heat, grains = ti.field(ti.f32, 2, needs_grad=True), Grain.field(shape=2)
    weights = ti.ndarray(ti.f32, 2, needs_grad=True)
    heat.units, heat.grad.units, heat.grad.readings = "K", "1/K", [1]
    grains.mass.units, weights.grad.owner = "kg", weights
    assert copier(heat.grad).units == "1/K"
    other, grains, weights = copier((heat, grains, weights))
    assert (other.units, other.grad.units, other.grad.readings, grains.mass.units) == ("K", "1/K", [1], "kg")
    assert weights.grad.owner is weights and other.grad.readings is not heat.grad.readings


@pytest.mark.parametrize("copier", [again, copy.deepcopy])
@pytest.mark.parametrize("layout", [ti.Layout.AOS, ti.Layout.SOA])
def test_lazy_grad_reaches_a_copy(copier, layout):
    flow = ti.Vector.field(2, ti.f32, (2, 3), offset=(-1, 4), order="ji", layout=layout)
    flow, loss = copier((flow, ti.field(ti.f32, ())))
    ti.root.lazy_grad()

    @ti.kernel
    def square():
        loss[None] += flow[0, 6].y ** 2

    flow[0, 6] = [1, 3]
    with ti.ad.Tape(loss):
        square()
    assert (flow.grad.shape, flow.grad[0, 6].to_list()) == ((2, 3), [0, 6])


def test_the_sample_of_the_first_release_opens():
    check(pickle.loads((HERE / "sample.pickle").read_bytes()))


def test_a_process_that_has_not_started_the_engine_opens_one(python, tmp_path):
    heat = ti.field(ti.i8, 2)
    heat[1] = -5
    (tmp_path / "heat").write_bytes(pickle.dumps(heat))
    assert python("-c", "import pickle; print(pickle.load(open('heat', 'rb')))").stdout == "[ 0 -5]\n"


class Wind(ti.Vector):
    def __init__(self, speed):
        super().__init__([speed, 0])
        self.name = "breeze"


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain, self.scratch = torch.nn.Parameter(torch.ones(1)), ti.field(ti.f32, 2)


def test_subclasses_modules_and_what_is_copied_by_name(tmp_path):
    for wind in again(Wind(3)), copy.deepcopy(Wind(3)):
        assert (type(wind), wind.x, wind.name) == (Wind, 3, "breeze")
    layer = Layer()
    layer.scratch[1] = 4
    torch.save(layer, tmp_path / "layer.pt")
    layer.scratch[1] = 5
    assert [
        own.scratch[1] for own in (torch.load(tmp_path / "layer.pt", weights_only=False), copy.deepcopy(layer))
    ] == [4, 5]

    for value in Solver.step, ti.sin, ti.math.clamp, ti.root, ti.Field, ti.GUI:
        assert again(value) is value and copy.deepcopy(value) is value
    assert again(Solver.step.grad).__name__ == "step"
    unnamed = ti.types.struct(depth=ti.i32, colour=ti.types.vector(3, ti.u8))
    assert again(unnamed) == unnamed and again(ti.Struct(a=1, b=ti.Vector([2]))).b[0] == 2
    matrix = again(ti.linalg.SparseMatrix.from_triplets((2, 2), [0], [1], [3.0]))
    assert matrix.to_scipy().toarray().tolist() == [[0, 3], [0, 0]]


def test_what_is_not_yet_placed_stays_so_and_what_cannot_be_pickled_says_why():
    builder, heat = ti.FieldsBuilder(), ti.field(ti.f32)
    builder, node, heat = again((builder, builder.dense(ti.i, 3), heat))
    node.place(heat)
    tree = builder.finalize()
    assert heat.shape == (3,)

    @ti.kernel
    def local():
        pass

    tree.destroy()
    for value, error, words in [
        (heat, ti.TaichiRuntimeError, "destroyed"),
        (local, TypeError, "top level of a module"),
        (ti.GUI("a", res=1, show_gui=False), TypeError, "cannot pickle a GUI"),
    ]:
        with pytest.raises(error, match=words):
            pickle.dumps(value)
    with pytest.raises(ValueError, match="later release"):
        ti._native.Group.rebuild((2, (), (), "more"), ti._native.Group(ti.field(int, 1)).recipe()[1])


@ti.dataclass
class Reading:
    level: ti.f64
    sensor: ti.u8


class Tagged(ti.Vector):
    __slots__ = ("tag",)


class Forgetful(ti.Vector):
    def __getstate__(self):
        return "kept"

    def __setstate__(self, state):
        self.state = state


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_keeps_its_class_and_its_state(duplicate):
    @ti.kernel
    def level(reading: Reading) -> ti.f64:
        return reading.level

    reading = duplicate(Reading(0.1, 200))
    assert isinstance(reading, Reading) and level(reading) == 0.1
    tagged = Tagged([1, 2])
    tagged.tag, tagged.other = 3, 4
    tagged = duplicate(tagged)
    assert (type(tagged), tagged.tag, tagged.other, tagged.y) == (Tagged, 3, 4, 2)
    assert duplicate(Forgetful([1])).state == "kept"


def test_a_program_can_pickle_its_objects_as_it_ends(python):
    program = (
        "import atexit, pickle\nclass Solver: pass\natexit.register(lambda: print(len(pickle.dumps(Solver())) > 0))"
    )
    for arguments in ["ends.py"], ["-m", "ends"]:
        assert python("-m", "fajin", *arguments, ends=program).stdout == "True\n"
