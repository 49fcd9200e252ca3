"""Kernels among PyTorch's own functions."""

import copy
import pickle
import weakref

import numpy
import pytest
import torch

import fajin as ti
from fajin.torch import differentiable

Array = ti.types.ndarray()


@ti.kernel
def blend(a: Array, total: Array, b: Array, mixed: Array, power: int = 2):
    for i, j in a:
        mixed[i, j] = a[i, j] ** power * ti.sin(b[j])
        total[None] += a[i, j] * b[j]


@ti.kernel
def drop(x: Array, y: Array):
    for i in x:
        y[i] = x[i] * ti.random()


@ti.kernel
def double(cells: Array):
    for i in cells:
        cells[i] *= 2


def test_gradcheck_passes_on_views_and_several_outputs():
    function = differentiable(blend, mixed="a", total=lambda b: b.new_zeros(()))
    a, b = (torch.rand(shape, dtype=torch.float64, requires_grad=True) for shape in [(4, 6), (1,)])
    assert torch.autograd.gradcheck(lambda a, b: function(a.T[::2], b.expand(4), power=3), (a, b))
    mixed, total = function(a, a[0])
    (mixed.sum() + total).backward()
    expected = torch.autograd.grad((a**2 * a[0].sin()).sum() + (a * a[0]).sum(), a)[0]
    assert torch.allclose(a.grad, expected)
    with torch.no_grad():
        assert not function(a, a[0])[0].requires_grad
    with torch.inference_mode():
        assert function(torch.ones(1, 1), torch.ones(1))[1] == 1


def test_each_call_keeps_its_own_random_numbers():
    x, function = torch.ones(5, requires_grad=True), differentiable(drop, y="x")
    first, second = function(x), function(x)
    first.sum().backward()
    assert x.grad.tolist() == first.tolist() != second.tolist()


def test_a_write_spoils_a_gradient_and_a_read_does_not():
    x = torch.ones(3, requires_grad=True)
    y = x.exp()
    drop(y.detach(), torch.zeros(3))
    y.sum().backward(retain_graph=True)
    double(y.detach()[1:])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()

    held = x * 1
    result = differentiable(drop, y="x")(held)
    double(held.detach())
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_wrong_uses_say_why():
    for outputs, words in [({}, "at least one"), ({"z": "x"}, "no parameter `z`"), ({"y": "w"}, "`w`, which is not")]:
        with pytest.raises(TypeError, match=words):
            differentiable(drop, **outputs)
    with pytest.raises(RuntimeError, match="has written to `y`"):
        differentiable(drop, x="y")(torch.ones(2))


def test_a_tensor_as_a_loss_a_value_and_an_expanded_gradient():
    a, b, mixed, total = (torch.ones(shape, requires_grad=True) for shape in [(1, 2), (2,), (1, 2), ()])
    with ti.ad.Tape(total):
        blend(a, total, b, mixed)
    assert (total.item(), a.grad.tolist()) == (2, [[1, 1]])
    total.grad, mixed.grad = None, torch.ones(()).expand(1, 2)
    blend.grad(a, total, b, mixed, 1)
    assert a.grad[0].tolist() == pytest.approx([1.84147] * 2)

    heat, frames = ti.field(ti.f32, 1), ti.Matrix.field(2, 2, ti.i32, 1)
    heat[0], frames[0] = torch.tensor(2.5), torch.arange(4).reshape(2, 2).T
    assert (heat[0], frames[0].to_list(), ti.Vector(torch.ones(2)).sum()) == (2.5, [[0, 2], [1, 3]], 2)


def test_forked_workers_draw_their_own_repeatable_numbers(python):
    program = """
import fajin as ti, torch
ti.init()
@ti.kernel
def draw() -> float:
    return ti.random()
draw()
print([own for _ in range(2) for own in torch.utils.data.DataLoader(range(4), None, num_workers=2, collate_fn=lambda _: draw())])
"""
    first, second = (python("load.py", load=program).stdout for _ in range(2))
    assert first == second and len(set(eval(first))) == 8


def test_memory_that_has_moved_is_not_read():
    x = torch.ones(1000, requires_grad=True)
    y = differentiable(drop, y="x")(x)
    x.share_memory_()
    with pytest.raises(RuntimeError, match="memory has moved"):
        y.sum().backward()


class Gain(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = ti.field(ti.f32, ())
        self.forward = differentiable(self.amplify, y="x")

    @ti.kernel
    def amplify(self, x: Array, y: Array):
        for i in x:
            y[i] = self.gain[None] * x[i]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda module: pickle.loads(pickle.dumps(module))])
def test_a_modules_copy_uses_its_own_fields(duplicate):
    first = Gain()
    second = duplicate(first)
    first.gain[None], second.gain[None] = 2, 5
    assert [module(torch.ones(1)).item() for module in (first, second)] == [2, 5]


def test_a_gradient_that_would_be_lost_is_refused():
    @ti.kernel
    def scale(x: Array, by: ti.math.vec2, y: Array):
        for i in x:
            y[i] += x[i] * by[i]

    x = torch.ones(2, requires_grad=True)
    with pytest.raises(TypeError, match="`by` is passed by value"):
        differentiable(scale, y="x")(x, x)
    with pytest.raises(TypeError, match="`y` starts from an input"):
        differentiable(scale, y=lambda x: x.clone())(x, [1, 2])
    with pytest.raises(RuntimeError, match="first derivatives only"):
        torch.autograd.grad(differentiable(scale, y="x")(x, [1, 2]).sum(), x, create_graph=True)


def test_a_loss_that_is_kept_keeps_no_buffers():
    cells = numpy.ones(4, "f4")
    is_alive = weakref.ref(cells)
    x = torch.ones(4, requires_grad=True)
    loss = differentiable(blend, mixed="a", total=lambda a: a.new_zeros(()))(x[None], cells)[1]
    del cells
    loss.backward(retain_graph=True)
    assert is_alive() is not None
    loss.backward()
    assert is_alive() is None and x.grad.tolist() == [2] * 4
