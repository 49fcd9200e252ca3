"""What `ti.GUI` and `ti.ui.Window` share: a canvas, perhaps a window, and its input."""

import time
from typing import Any

import _pictures

PRESS, RELEASE, MOTION = "Press", "Release", "Move"
EXIT, WHEEL, MOVE = "WMClose", "Wheel", "Motion"
MODIFIERS = ("Shift", "Alt", "Control")

# A program that never reads its events must not grow.
_MOST_EVENTS = 256
# A program that never looks at `running` is ended so many frames after its window was closed.
_FRAMES_OF_GRACE = 5
# What Taichi reports for one notch.
_WHEEL_STEP = 120


def _has_any(pressed: Any, keys: tuple) -> bool:
    return bool(pressed) and any(key in pressed or f"{key}_L" in pressed or f"{key}_R" in pressed for key in keys)


def share(value: float, low: float, high: float) -> float:
    """How far a value is from `low` to `high`, kept within 0 and 1."""
    return min(max((value - low) / ((high - low) or 1), 0), 1)


class Event:
    def __init__(self, type: str, key: str, pos: tuple, modifier: list, delta: tuple = (0, 0)) -> None:
        self.type, self.key, self.pos, self.modifier, self.delta = type, key, pos, modifier, delta

    def __repr__(self) -> str:
        return f"<{self.type} {self.key!r}>"


class Screen:
    def __init__(
        self, title: str, res: Any, is_shown: bool, fills_screen: bool, fps_limit: Any, pos: Any = None
    ) -> None:
        self.width, self.height = self.size = self.window_size = (int(res[0]), int(res[1]))
        self.canvas = _pictures.Canvas(self.width, self.height)
        self.fps_limit, self.running, self.frame, self.is_hidden = fps_limit, True, 0, not is_shown
        self.cursor = (0.0, 0.0)
        self.down: set[str] = set()
        self.events: list = []
        # Where each key and button went down in the latest frame. It counts as pressed even if it has come up again.
        self._taps: dict[str, tuple] = {}
        self._coming_taps: dict[str, tuple] = {}
        # In a notebook, a function that takes the place of a window.
        self.viewer = __display__.viewer() if is_shown else None  # noqa: F821
        has_window = is_shown and self.viewer is None
        self._window = __display__.open(title, self.canvas, fills_screen, pos) if has_window else None  # noqa: F821
        self._last_frame = __display__.limit  # noqa: F821
        self._due = time.perf_counter()

    def show(self) -> None:
        if self._last_frame is not None and self.frame >= self._last_frame:
            raise SystemExit(0)
        __display__.record(self.canvas, self.frame, self.fps_limit or 60)  # noqa: F821
        self.frame += 1
        if self._window is not None:
            self._wait()
            self._window.present(self.canvas)
            self.poll()
            self._taps, self._coming_taps = self._coming_taps, {}
        elif self.viewer is not None:
            self._wait()
            self.viewer(self.canvas.pixels())
        if self.frame == self._last_frame:
            self._end()

    def poll(self) -> None:
        if self._window is not None:
            self._take_input(*self._window.poll())

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
        self._window, self.running = None, False

    def fit_window(self) -> None:
        """Until then, the canvas is stretched over a window that has been resized."""
        if self.size != self.window_size:
            self.canvas.resize(*self.window_size)
            self.width, self.height = self.size = self.window_size

    def is_pressed(self, keys: tuple) -> bool:
        return _has_any(self.down, keys) or _has_any(self._taps, keys)

    def cursor_in_pixels(self) -> tuple:
        """From the top left corner."""
        return self._in_pixels(self.cursor)

    def click_in(self, left: float, top: float, width: float, height: float) -> bool:
        """Whether the left button went down in that box in the latest frame."""
        if "LMB" not in self._taps:
            return False
        x, y = self._in_pixels(self._taps["LMB"])
        return left <= x < left + width and top <= y < top + height

    def _in_pixels(self, position: tuple) -> tuple:
        return position[0] * self.width, (1 - position[1]) * self.height

    def post(self, type: str, key: str, delta: tuple = (0, 0)) -> None:
        held = [modifier for modifier in MODIFIERS if _has_any(self.down, (modifier,))]
        self.events.append(Event(type, key, self.cursor, held, delta))
        if len(self.events) > _MOST_EVENTS:
            self.events.pop(0)

    def _end(self) -> None:
        self.running = False
        self.post(PRESS, EXIT)

    def _wait(self) -> None:
        now = time.perf_counter()
        self._due = max(now, self._due + 1 / self.fps_limit) if self.fps_limit else now
        time.sleep(self._due - now)

    def _take_input(self, is_open: bool, window_size: tuple, inputs: list) -> None:
        self.window_size = window_size
        for key, state in inputs:
            if key == MOVE:
                self.cursor = state
                self.post(MOTION, MOVE)
            elif key == WHEEL:
                self.post(MOTION, WHEEL, tuple(round(_WHEEL_STEP * notches) for notches in state))
            elif state:
                self.down.add(key)
                self._coming_taps[key] = self.cursor
                self.post(PRESS, key)
            else:
                self.down.discard(key)
                self.post(RELEASE, key)
        if not is_open:
            self.close()
            self._end()
            self._last_frame = self.frame + _FRAMES_OF_GRACE
