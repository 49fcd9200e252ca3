"""`ti.ui`: a window with a canvas, a 3-D scene and widgets. Colours are three floats."""

from typing import Any

import _screen
import taichi as ti
from taichi.ui.camera import Camera as Camera
from taichi.ui.camera import ProjectionMode as ProjectionMode
from taichi.ui.canvas import Canvas as Canvas
from taichi.ui.gui import GUI
from taichi.ui.imgui import Gui as Gui
from taichi.ui.scene import Scene as Scene

PRESS, RELEASE = GUI.PRESS, GUI.RELEASE
SHIFT, ALT, CTRL, CAPSLOCK = GUI.SHIFT, GUI.ALT, GUI.CTRL, GUI.CAPSLOCK
ESCAPE, RETURN, TAB, BACKSPACE, SPACE = GUI.ESCAPE, GUI.RETURN, GUI.TAB, GUI.BACKSPACE, GUI.SPACE
UP, DOWN, LEFT, RIGHT = GUI.UP, GUI.DOWN, GUI.LEFT, GUI.RIGHT
LMB, MMB, RMB = GUI.LMB, GUI.MMB, GUI.RMB


def make_camera() -> Camera:
    return Camera()


def check_ggui_availability() -> None:
    """It never fails, since drawing needs no GPU."""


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
        self._screen = _screen.Screen(name, res, show_window, False, min(fps_limit, 60) if vsync else fps_limit, pos)
        self._canvas, self.GUI, self.event = Canvas(self._screen), Gui(self._screen), None
        self._scene = Scene()
        # Its shapes take their turns among the canvas's own.
        self._scene._shapes = self._canvas._shapes

    @property
    def running(self) -> bool:
        return self._screen.running

    @running.setter
    def running(self, value: bool) -> None:
        self._screen.running = bool(value)

    def get_canvas(self) -> Canvas:
        return self._canvas

    def get_scene(self) -> Scene:
        return self._scene

    def get_gui(self) -> Gui:
        return self.GUI

    def get_window_shape(self) -> tuple:
        return self._screen.size

    def get_cursor_pos(self) -> tuple:
        return self._screen.cursor

    def is_pressed(self, *keys: str) -> bool:
        return self._screen.is_pressed(keys)

    def get_event(self, tag: Any = None) -> bool:
        return bool(self._take_events(tag, 1))

    def get_events(self, tag: Any = None) -> list:
        return self._take_events(tag, None)

    def _take_events(self, tag: Any, most: int | None) -> list:
        """Those with another tag wait for their turn. The last that is taken becomes `event`."""
        if tag not in (None, PRESS, RELEASE):
            raise ValueError(f"an event's tag is ti.ui.PRESS or ti.ui.RELEASE, not {tag!r}")
        self._screen.poll()
        events = [own for own in self._screen.events if own.type in (PRESS, RELEASE) and own.key != GUI.EXIT]
        taken = [own for own in events if tag in (None, own.type)][:most]
        self._screen.events = [own for own in events if own not in taken]
        for event in taken:
            self.event, event.key = event, event.key.removesuffix("_L").removesuffix("_R")
        return taken

    def _finished(self, way: str) -> Any:
        surface = self._canvas._read(way)
        self.GUI._draw()
        return surface

    def show(self) -> None:
        self._finished("window")
        self._screen.show()
        self._canvas._end_frame()
        self._screen.fit_window()

    def save_image(self, filename: str) -> None:
        self._finished("file").save(str(filename))

    def get_image_buffer_as_numpy(self) -> Any:
        return self._finished("pixels").pixels()

    def get_depth_buffer_as_numpy(self) -> Any:
        """From 1 at the camera's near plane to 0 at its far one, and 0 where nothing was drawn."""
        return self._canvas._read("depths").depths()

    def get_depth_buffer(self, depth: Any) -> None:
        if tuple(depth.shape) != self._screen.size or depth.dtype != ti.f32:
            raise ValueError(f"the depth buffer needs a field or an ndarray of f32 with the shape {self._screen.size}")
        depth.from_numpy(self.get_depth_buffer_as_numpy())

    def destroy(self) -> None:
        self._screen.close()
