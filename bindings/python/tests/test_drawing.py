"""The short cut for single shapes draws what the engine's own methods do."""

import inspect
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest

import fajin as ti

POINTS = [(0.2, 0.3), (0.8, 0.25), (0.55, 0.9)]
CORNERS = {"circle": 1, "line": 2, "triangle": 3}
FORMS = [tuple, list, np.array, ti.Vector, lambda point: np.float32([*point, 7]), lambda point: dict(enumerate(point))]


def window():
    return ti.GUI("", res=(24, 20), show_gui=False)


def outcome(find, method, *positional, **keywords):
    gui = window()
    try:
        find(gui, method)(*positional, **keywords)
    except Exception as error:
        return type(error), str(error)
    return gui.get_image().tolist()


def in_engine(gui, method):
    return gui._attribute(method)


@pytest.mark.parametrize("method", CORNERS)
@pytest.mark.parametrize("color", [0x20C0F0, np.uint32(0xFF8000), 255.0, (0.5, 1.0, 0.25), -1, 0xAB123456])
def test_each_form_of_an_argument_gives_the_same_picture(method, color):
    blank = window().get_image().tolist()
    for form in FORMS:
        points = [form(point) for point in POINTS[: CORNERS[method]]]
        for style in {}, {"color": color}, {"color": color} | ({} if method == "triangle" else {"radius": 3.5}):
            picture = outcome(getattr, method, *points, **style)
            assert picture == outcome(in_engine, method, *POINTS[: len(points)], **style)
            assert isinstance(picture, list) and picture != blank


@pytest.mark.parametrize("style", [{"color": None}, {"color": "red"}, {"radius": None}, {"radius": "2"}])
@pytest.mark.parametrize("position", [(0.5, 0.5), (0.5,), 0.5, ("a", "b")])
def test_a_wrong_argument_gives_the_engines_error(position, style):
    error = outcome(getattr, "circle", position, **style)
    assert isinstance(error, tuple) and error == outcome(in_engine, "circle", position, **style)


@pytest.mark.parametrize("method", CORNERS)
def test_the_parameters_are_the_engines(method):
    def parameters(find):
        return [(own.name, own.default) for own in inspect.signature(find(window(), method)).parameters.values()]

    assert parameters(getattr) == parameters(in_engine)


def test_an_interrupt_in_an_argument_is_not_swallowed():
    class Impatient(Fraction):
        raised = []

        def __float__(self):
            if not self.raised:
                self.raised.append(True)
                raise KeyboardInterrupt
            return 0.5

    with pytest.raises(KeyboardInterrupt):
        window().circle((Impatient(1, 2), 0.5))


@pytest.mark.parametrize("color", [0xFF0000, (1.0, 0.0, 0.0)])
def test_an_instance_can_hide_a_method_and_still_call_it(color):
    gui = window()
    with mock.patch.object(gui, "circle", wraps=gui.circle) as circle, mock.patch.object(gui, "clear") as clear:
        gui.circle((0.5, 0.5), color, 3)
        gui.show()
    assert (circle.call_count, clear.call_count, gui.get_image()[12, 10].tolist()) == (1, 1, [1, 0, 0, 1])
    gui.circle((0.5, 0.5), color, 3)
    gui.show()
    assert (circle.call_count, clear.call_count, gui.get_image()[12, 10].tolist()) == (1, 1, [0, 0, 0, 1])
