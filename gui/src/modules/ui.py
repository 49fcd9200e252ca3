"""`ti.ui`: a window with a 2-D canvas. Colours are three floats, and sizes are shares of the window's height."""

from typing import Any

import _screen
import numpy as np
from taichi.ui.gui import GUI, arrow_strokes, heat_map, sampled_arrows
from taichi.ui.imgui import Gui

PRESS, RELEASE = GUI.PRESS, GUI.RELEASE
SHIFT, ALT, CTRL, CAPSLOCK = GUI.SHIFT, GUI.ALT, GUI.CTRL, GUI.CAPSLOCK
ESCAPE, RETURN, TAB, BACKSPACE, SPACE = GUI.ESCAPE, GUI.RETURN, GUI.TAB, GUI.BACKSPACE, GUI.SPACE
UP, DOWN, LEFT, RIGHT = GUI.UP, GUI.DOWN, GUI.LEFT, GUI.RIGHT
LMB, MMB, RMB = GUI.LMB, GUI.MMB, GUI.RMB

_GREY = (0.5, 0.5, 0.5)
# A stroke's last pixel fades, so it looks this much thinner than its radius.
_FADE = 0.5


def _refuse_3d(*args: Any, **keywords: Any) -> None:
    raise NotImplementedError("fajin does not draw 3-D scenes: `ti.ui` has only its 2-D canvas and its widgets")


Camera = Scene = make_camera = _refuse_3d


def _floats(color: Any) -> Any:
    return np.asarray(color, dtype=np.float32)


def _corners(count: int, vertices: Any, indices: Any, color: Any, per_vertex_color: Any) -> tuple:
    """For each of a shape's `count` corners, the positions in all shapes; and then the colours."""
    points = np.asarray(vertices)
    order = np.arange(len(points)) if indices is None else np.asarray(indices).reshape(-1)
    picks = [order[corner : len(order) // count * count : count] for corner in range(count)]
    colours = _floats(color if per_vertex_color is None else per_vertex_color)
    return [points[pick] for pick in picks], [colours if per_vertex_color is None else colours[pick] for pick in picks]


class Canvas:
    def __init__(self, screen: _screen.Screen) -> None:
        self._screen, self._background, self._is_blank = screen, _floats((0, 0, 0)), True

    def _surface(self) -> Any:
        if self._is_blank:
            self._screen.canvas.clear(self._background)
        self._is_blank = False
        return self._screen.canvas

    def set_background_color(self, color: Any) -> None:
        self._background = _floats(color)

    def set_image(self, img: Any) -> None:
        self._surface().set_image(img)

    def contour(self, scalar_field: Any, cmap_name: str = "plasma", normalize: bool = False) -> None:
        self.set_image(heat_map(scalar_field, cmap_name, normalize))

    def circles(
        self,
        centers: Any,
        radius: float,
        color: Any = _GREY,
        per_vertex_color: Any = None,
        per_vertex_radius: Any = None,
    ) -> None:
        centers, radius = np.asarray(centers), radius if per_vertex_radius is None else np.asarray(per_vertex_radius)
        colours = _floats(color if per_vertex_color is None else per_vertex_color)
        self._surface().strokes(centers, centers, radius * self._screen.height + _FADE, colours)

    def lines(
        self, vertices: Any, width: float, indices: Any = None, color: Any = _GREY, per_vertex_color: Any = None
    ) -> None:
        if indices is not None:
            # Programs switch a line off by giving it one index twice.
            pairs = np.asarray(indices).reshape(-1, 2)
            indices = pairs[pairs[:, 0] != pairs[:, 1]]
        ends, colours = _corners(2, vertices, indices, color, per_vertex_color)
        self._surface().strokes(*ends, width * self._screen.height / 2 + _FADE, (colours[0] + colours[1]) / 2)

    def triangles(self, vertices: Any, color: Any = _GREY, indices: Any = None, per_vertex_color: Any = None) -> None:
        corners, colours = _corners(3, vertices, indices, color, per_vertex_color)
        self._surface().triangles(*corners, *colours)

    def vector_field(
        self,
        vector_field: Any,
        arrow_spacing: int = 5,
        scale: float = 0.1,
        width: float = 0.002,
        color: Any = (0, 0, 0),
    ) -> None:
        for ends in arrow_strokes(*sampled_arrows(vector_field, arrow_spacing, scale), 0.2, 30):
            self._surface().strokes(*ends, width * self._screen.height / 2 + _FADE, _floats(color))

    scene = _refuse_3d


class Window:
    def __init__(
        self,
        name: str,
        res: Any,
        vsync: bool = False,
        show_window: bool = True,
        fps_limit: float = 1000,
        pos: tuple = (100, 100),
    ) -> None:
        self._screen = _screen.Screen(name, res, show_window, False, min(fps_limit, 60) if vsync else fps_limit)
        self._canvas, self.GUI, self.event = Canvas(self._screen), Gui(self._screen), None

    @property
    def running(self) -> bool:
        return self._screen.running

    @running.setter
    def running(self, value: bool) -> None:
        self._screen.running = bool(value)

    def get_canvas(self) -> Canvas:
        return self._canvas

    def get_gui(self) -> Gui:
        return self.GUI

    def get_window_shape(self) -> tuple:
        return self._screen.size

    def get_cursor_pos(self) -> tuple:
        return self._screen.cursor

    def is_pressed(self, *keys: str) -> bool:
        return self._screen.is_pressed(keys)

    def get_event(self, tag: Any = None) -> bool:
        if tag not in (None, PRESS, RELEASE):
            raise ValueError(f"an event's tag is ti.ui.PRESS or ti.ui.RELEASE, not {tag!r}")
        while self._screen.events:
            event = self._screen.events.pop(0)
            if event.type in ((tag,) if tag else (PRESS, RELEASE)) and event.key != GUI.EXIT:
                self.event, event.key = event, event.key.removesuffix("_L").removesuffix("_R")
                return True
        return False

    def get_events(self, tag: Any = None) -> list:
        events: list = []
        while self.get_event(tag):
            events.append(self.event)
        return events

    def _finished(self) -> Any:
        surface = self._canvas._surface()
        self.GUI._draw()
        return surface

    def show(self) -> None:
        self._finished()
        self._screen.show()
        self._canvas._is_blank = True

    def save_image(self, filename: str) -> None:
        self._finished().save(str(filename))
        self._canvas._is_blank = self._screen.is_hidden

    def get_image_buffer_as_numpy(self) -> Any:
        pixels = self._finished().pixels()
        self._canvas._is_blank = self._screen.is_hidden
        return pixels.astype(np.float32) / 255

    def destroy(self) -> None:
        self._screen.close()

    get_scene = get_depth_buffer = get_depth_buffer_as_numpy = _refuse_3d
