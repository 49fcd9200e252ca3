"""The widgets of `ti.ui`. Each call is one row of a panel, for one frame, and gives the row's new value."""

from contextlib import contextmanager
from typing import Any, Iterator

import _screen

_ROW, _GAP, _FONT = 18, 3, 14
# The built-in font has one width.
_LETTER = 0.52 * _FONT
_PANEL, _TITLE, _FRAME, _HOVER, _ACCENT, _INK = 0x1C1F26, 0x23566B, 0x333842, 0x4A5160, 0x2A7F9E, 0xFFFFFF


class Gui:
    def __init__(self, screen: _screen.Screen) -> None:
        # What is drawn waits for the end of the frame, so that it lies over the canvas.
        self._screen, self._is_open = screen, False
        self._marks: list = []
        # The top left corner of the slider that is being dragged.
        self._held: tuple[float, float] | None = None

    def begin(self, name: str, x: float, y: float, width: float, height: float) -> None:
        screen = self._screen
        self._left, self._top, self._width = round(x * screen.width), round(y * screen.height), width * screen.width
        self._backdrop = [self._left, self._top, self._width, height * screen.height, _PANEL]
        self._marks.append((screen.canvas.box, self._backdrop))
        self._box(self._left, self._top, self._width, _TITLE)
        self._is_open = True
        self.text(name)

    def end(self) -> None:
        self._is_open = False

    @contextmanager
    def sub_window(self, name: str, x: float, y: float, width: float, height: float) -> Iterator:
        self.begin(name, x, y, width, height)
        try:
            yield self
        finally:
            self.end()

    def text(self, text: str, color: Any = None) -> None:
        for line in str(text).split("\n"):
            self._label(line, *self._next_row(), _INK if color is None else [float(part) for part in color])

    def button(self, text: str) -> bool:
        left, top = self._next_row()
        is_clicked = self._frame(left, top, len(text) * _LETTER + 4 * _GAP)
        self._label(text, left + 2 * _GAP, top)
        return is_clicked

    def checkbox(self, text: str, old_value: bool) -> bool:
        left, top = self._next_row()
        value = bool(old_value) != self._frame(left, top, _ROW)
        if value:
            self._marks.append((self._screen.canvas.box, [left + 4, top + 4, _ROW - 8, _ROW - 8, _INK]))
        self._label(text, left + _ROW + _GAP, top)
        return value

    def slider_float(self, text: str, old_value: float, minimum: float, maximum: float) -> float:
        return self._sliders(text, [old_value], minimum, maximum, float)[0]

    def slider_int(self, text: str, old_value: int, minimum: int, maximum: int) -> int:
        return self._sliders(text, [old_value], minimum, maximum, round)[0]

    def color_edit_3(self, text: str, old_value: Any) -> tuple:
        return tuple(self._sliders(text, list(old_value), 0, 1, float))

    def _sliders(self, text: str, values: list, low: float, high: float, convert: Any) -> list:
        left, top = self._next_row()
        width, results = max(0.6 * self._width / len(values) - _GAP, 2), []
        for value in values:
            if self._frame(left, top, width):
                self._held = (left, top)
            if self._held == (left, top) and self._screen.is_pressed(("LMB",)):
                value = low + (high - low) * _screen.share(self._screen.cursor_in_pixels()[0], left, left + width - 1)
            results.append(convert(value))
            self._box(left, top, width * _screen.share(value, low, high), _ACCENT)
            self._label(f"{results[-1]:.{5 - len(values)}g}", left + _GAP, top)
            left += width + _GAP
        self._label(text, left, top)
        return results

    def _next_row(self) -> tuple[float, float]:
        """A widget outside any panel starts one, and a panel grows to hold its rows."""
        if not self._is_open:
            self.begin("Widgets", 0.05, 0.05, 0.4, 0)
        top, self._top = self._top, self._top + _ROW + _GAP
        self._backdrop[3] = max(self._backdrop[3], self._top - self._backdrop[1])
        return self._left + _GAP, top

    def _frame(self, left: float, top: float, width: float) -> bool:
        """Gives whether it was clicked."""
        x, y = self._screen.cursor_in_pixels()
        is_under_cursor = left <= x < left + width and top <= y < top + _ROW
        self._box(left, top, width, _HOVER if is_under_cursor else _FRAME)
        return self._screen.click_in(left, top, width, _ROW)

    def _box(self, left: float, top: float, width: float, colour: int) -> None:
        self._marks.append((self._screen.canvas.box, [left, top, width, _ROW, colour]))

    def _label(self, text: str, left: float, top: float, colour: Any = _INK) -> None:
        self._marks.append((self._screen.canvas.text, [text, left, top + 2, _FONT, colour]))

    def _draw(self) -> None:
        for draw, arguments in self._marks:
            draw(*arguments)
        self._marks, self._is_open = [], False
        if "LMB" not in self._screen.down:
            self._held = None
