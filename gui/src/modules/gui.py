"""`ti.GUI`: a window with a canvas, on which positions run from 0 to 1."""

import math
import os
from numbers import Real
from typing import Any, Iterator

import _pictures
import _screen
import numpy as np

_WHITE = 0xFFFFFF


def heat_map(field: Any, name: str, normalize: bool) -> Any:
    values = np.asarray(field)
    if values.ndim != 2:
        raise ValueError(f"a contour needs a 2-D field of scalars, not the shape {values.shape}")
    if normalize:
        values = (values - values.min()) / ((values.max() - values.min()) or 1)
    return _pictures.colour_map(values, name)


def _barb_turns(tip_scale: float, degrees: float) -> tuple:
    """For each barb, the cosine and the sine that turn and shorten a shaft into it."""
    cos, sin = tip_scale * math.cos(math.radians(degrees)), tip_scale * math.sin(math.radians(degrees))
    return (cos, sin), (cos, -sin)


def arrow_strokes(origins: Any, directions: Any, tip_scale: float, degrees: float) -> list:
    """The beginnings and the ends of the shafts, and of the two barbs."""
    tips = origins + directions
    barbs = [directions @ np.array([[cos, sin], [-sin, cos]]) for cos, sin in _barb_turns(tip_scale, degrees)]
    return [(origins, tips)] + [(tips, tips - barb) for barb in barbs]


def sampled_arrows(field: Any, spacing: int, longest: float) -> tuple[Any, Any]:
    vectors = np.asarray(field)
    if vectors.ndim != 3 or vectors.shape[2] != 2:
        raise ValueError(f"arrows need a 2-D field of 2-vectors, not the shape {vectors.shape}")
    origins = _grid(*(np.arange(0, extent, spacing) / extent for extent in vectors.shape[:2]))
    scale = longest / (np.linalg.norm(vectors, axis=-1).max() or 1)
    return origins, vectors[::spacing, ::spacing].reshape(-1, 2) * scale


def _grid(xs: Any, ys: Any) -> Any:
    return np.stack([np.repeat(xs, len(ys)), np.tile(ys, len(xs))], axis=1)


def _cell_centres(shape: tuple, bound: float) -> Any:
    return _grid(*(np.linspace(bound / extent, 1 - bound / extent, extent) for extent in shape[:2]))


def _hex(color: Any) -> Any:
    return color.astype(np.uint32) if isinstance(color, np.ndarray) else color


class _Widget:
    """A row at the top right. A slider has limits, and a button an event."""

    WIDTH, HEIGHT = 200, 26

    def __init__(self, text: str, value: Any, limits: Any = None, event: Any = None) -> None:
        self.text, self.value, self._limits, self._event, self._is_held = text, value, limits, event, False

    def update(self, screen: _screen.Screen, row: int) -> None:
        left, top = screen.width - self.WIDTH, row * (self.HEIGHT + 1)
        x, y = screen.cursor_in_pixels()
        is_under_cursor = x >= left and top <= y < top + self.HEIGHT
        is_clicked = screen.click_in(left, top, self.WIDTH, self.HEIGHT)
        self._is_held = is_clicked or (self._is_held and "LMB" in screen.down)
        if self._event is not None and is_clicked:
            screen.post(_screen.PRESS, self._event)
        screen.canvas.box(left, top, self.WIDTH, self.HEIGHT, 0x4A5160 if is_under_cursor else 0x333842)
        if self._limits is not None:
            low, high = self._limits
            if self._is_held:
                self.value = low + (high - low) * _screen.share(x, left, left + self.WIDTH - 1)
            screen.canvas.box(left, top, self.WIDTH * _screen.share(self.value, low, high), self.HEIGHT, 0x2A7F9E)
        screen.canvas.text(
            self.text if self._event else f"{self.text}: {self.value:.4g}", left + 6, top + 5, 15, _WHITE
        )


class GUI:
    Event = _screen.Event
    PRESS, RELEASE, MOTION = _screen.PRESS, _screen.RELEASE, _screen.MOTION
    EXIT, WHEEL, MOVE = _screen.EXIT, _screen.WHEEL, _screen.MOVE
    SHIFT, ALT, CTRL = _screen.MODIFIERS
    ESCAPE, RETURN, TAB, BACKSPACE, SPACE, CAPSLOCK = "Escape", "Return", "Tab", "BackSpace", " ", "Caps_Lock"
    UP, DOWN, LEFT, RIGHT = "Up", "Down", "Left", "Right"
    LMB, MMB, RMB = "LMB", "MMB", "RMB"

    def __init__(
        self,
        name: str = "Taichi",
        res: Any = 512,
        background_color: int = 0,
        show_gui: bool = True,
        fullscreen: bool = False,
        fast_gui: bool = False,
    ) -> None:
        res = (res, res) if isinstance(res, Real) else res
        show_gui = bool(int(os.environ.get("TI_GUI_SHOW", show_gui)))
        fullscreen = bool(int(os.environ.get("TI_GUI_FULLSCREEN", fullscreen)))
        self._screen = _screen.Screen(name, res, show_gui, fullscreen, 60)
        self._canvas = self._screen.canvas
        self._widgets: list = []
        self.name, self.res, self.background_color, self.fast_gui = name, self._screen.size, background_color, fast_gui
        self.event, self.frame = None, 0
        self.clear()

    def __enter__(self) -> "GUI":
        return self

    def __exit__(self, *error: Any) -> None:
        self.close()

    def close(self) -> None:
        self._screen.close()

    @property
    def running(self) -> bool:
        return self._screen.running

    @running.setter
    def running(self, value: bool) -> None:
        self._screen.running = bool(value)

    @property
    def fps_limit(self) -> Any:
        return self._screen.fps_limit

    @fps_limit.setter
    def fps_limit(self, value: Any) -> None:
        self._screen.fps_limit = value

    def show(self, file: Any = None) -> None:
        for row, widget in enumerate(self._widgets):
            widget.update(self._screen, row)
        self._screen.show()
        if file:
            self._canvas.save(str(file))
        self.frame += 1
        if not self.fast_gui:
            self.clear()

    def clear(self, color: Any = None) -> None:
        self._canvas.clear(self.background_color if color is None else color)

    def set_image(self, img: Any) -> None:
        if not hasattr(img, "shape"):
            raise ValueError(f"set_image() takes a field or an array, not {type(img).__name__}")
        if tuple(img.shape[:2]) != self.res:
            raise ValueError(f"the image has the shape {img.shape}, but the window has the size {self.res}")
        self._canvas.set_image(img, False)

    def get_image(self) -> Any:
        return self._canvas.pixels()

    def contour(self, scalar_field: Any, normalize: bool = False) -> None:
        self._canvas.set_image(heat_map(scalar_field, "plasma", normalize), False)

    def circle(self, pos: Any, color: int = _WHITE, radius: float = 1) -> None:
        self._canvas.stroke(pos, None, radius, color)

    def circles(
        self, pos: Any, radius: Any = 1, color: Any = _WHITE, palette: Any = None, palette_indices: Any = None
    ) -> None:
        if palette is not None:
            if palette_indices is None:
                raise ValueError("`palette` needs `palette_indices`")
            color = np.array(palette)[np.asarray(palette_indices).astype(np.uint32)]
        self._canvas.strokes(pos, None, radius, _hex(color))

    def line(self, begin: Any, end: Any, radius: float = 1, color: int = _WHITE) -> None:
        self._canvas.stroke(begin, end, radius, color)

    def lines(self, begin: Any, end: Any, radius: Any = 1, color: Any = _WHITE) -> None:
        self._canvas.strokes(begin, end, radius, _hex(color))

    def triangle(self, a: Any, b: Any, c: Any, color: int = _WHITE) -> None:
        self._canvas.triangle(a, b, c, color)

    def triangles(self, a: Any, b: Any, c: Any, color: Any = _WHITE) -> None:
        self._canvas.triangles(a, b, c, _hex(color))

    def rect(self, topleft: Any, bottomright: Any, radius: float = 1, color: int = _WHITE) -> None:
        left, top, right, bottom = topleft[0], topleft[1], bottomright[0], bottomright[1]
        last = left, top
        for corner in (right, top), (right, bottom), (left, bottom), (left, top):
            self._canvas.stroke(last, corner, radius, color)
            last = corner

    def arrow(
        self,
        orig: Any,
        direction: Any,
        radius: float = 1,
        color: int = _WHITE,
        tip_scale: float = 0.2,
        angle: float = 45,
    ) -> None:
        across, up = direction[0], direction[1]
        x, y = tip = orig[0] + across, orig[1] + up
        self._canvas.stroke(orig, tip, radius, color)
        for cos, sin in _barb_turns(tip_scale, angle):
            self._canvas.stroke(tip, (x - (across * cos - up * sin), y - (across * sin + up * cos)), radius, color)

    def arrows(
        self, orig: Any, direction: Any, radius: Any = 1, color: Any = _WHITE, tip_scale: float = 0.2, angle: float = 45
    ) -> None:
        for begin, end in arrow_strokes(np.asarray(orig), np.asarray(direction), tip_scale, angle):
            self.lines(begin, end, radius, color)

    def point_field(self, radius: Any, color: Any = _WHITE, bound: float = 0.5) -> None:
        self.circles(_cell_centres(radius.shape, bound), radius, color)

    def arrow_field(
        self, direction: Any, radius: Any = 1, color: Any = _WHITE, bound: float = 0.5, **tip: float
    ) -> None:
        self.arrows(_cell_centres(direction.shape, bound), np.asarray(direction).reshape(-1, 2), radius, color, **tip)

    def vector_field(self, vector_field: Any, arrow_spacing: int = 5, color: int = _WHITE) -> None:
        self.arrows(*sampled_arrows(vector_field, arrow_spacing, 0.1), color=color)

    def text(self, content: str, pos: Any, font_size: float = 15, color: int = _WHITE) -> None:
        self._canvas.text(content, pos[0] * self.res[0], (1 - pos[1]) * self.res[1], font_size, color)

    def slider(self, text: str, minimum: float, maximum: float, step: float = 1) -> _Widget:
        return self._add(_Widget(text, float(minimum), limits=(minimum, maximum)))

    def label(self, text: str) -> _Widget:
        return self._add(_Widget(text, 0.0))

    def button(self, text: str, event_name: Any = None) -> str:
        return self._add(_Widget(text, None, event=event_name or f"WidgetButton_{text}"))._event

    def _add(self, widget: _Widget) -> _Widget:
        self._widgets.append(widget)
        return widget

    def has_key_event(self) -> bool:
        return bool(self._screen.events)

    def get_key_event(self) -> _screen.Event:
        """Keeps showing the canvas until there is one."""
        while not self._screen.events:
            self._screen.show()
        return self._screen.events.pop(0)

    def get_events(self, *e_filter: Any) -> Iterator:
        """A filter is a type, a key, or a pair of those. An event that matches none is dropped."""
        wanted = [tuple(choice) if isinstance(choice, list) else choice for choice in e_filter]
        while self._screen.events:
            event = self._screen.events.pop(0)
            if not wanted or event.type in wanted or event.key in wanted or (event.type, event.key) in wanted:
                yield event

    def get_event(self, *e_filter: Any) -> bool:
        event = next(self.get_events(*e_filter), None)
        self.event = event or self.event
        return event is not None

    def is_pressed(self, *keys: str) -> bool:
        return self._screen.is_pressed(keys)

    def get_cursor_pos(self) -> tuple:
        return self._screen.cursor
