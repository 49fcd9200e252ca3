"""What fajin does in Jupyter: it draws frames below the cell, and shows a field as a picture or a table."""

import html
import importlib
import sys
import time
from typing import Any

from fajin import _native

# A browser cannot take frames as fast as a kernel makes them.
_SECONDS_BETWEEN_FRAMES = 1 / 20
# Along each axis. Of more, a table has the first and the last.
_MOST_CELLS = 16
_LONGEST_SIDE = 1024


def _shell() -> Any:
    """None unless this is a notebook's kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def _png(image: Any) -> bytes:
    return bytes(_native.member("_pictures", "encode_png")(image))


class _Viewer:
    """Shows one window's frames, each in the place of the one before. A later cell gets a place of its own."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.shown_at = shell, 0.0
        self.handle: Any = None
        self.waiting: Any = None

    def __call__(self, pixels: Any) -> None:
        self.waiting = pixels
        if self.handle is None or time.perf_counter() - self.shown_at > _SECONDS_BETWEEN_FRAMES:
            self._show()

    def _show(self) -> None:
        display = importlib.import_module("IPython.display")
        picture, self.waiting = display.Image(_png(self.waiting[:, :, :3])), None
        if self.handle is None:
            self.handle = display.display(picture, display_id=True)
            self.shell.events.register("post_execute", self._end_cell)
        else:
            self.handle.update(picture)
        self.shown_at = time.perf_counter()

    def _end_cell(self) -> None:
        if self.waiting is not None:
            self._show()
        self.handle = None
        self.shell.events.unregister("post_execute", self._end_cell)


def viewer() -> _Viewer | None:
    shell = _shell()
    return shell and _Viewer(shell)


def picture_or_table(data: Any, include: Any = None, exclude: Any = None) -> dict[str, Any]:
    """Of a field or an ndarray. One that has no memory, or has more than two axes, is shown as its text."""
    try:
        shape, cells = data.shape, data.to_numpy() if len(data.shape) <= 2 else None
    except RuntimeError:
        return {}
    if cells is None:
        return {}
    is_picture = len(shape) == 2 and min(shape) > _MOST_CELLS and not isinstance(cells, dict)
    if is_picture and cells.shape[2:] in [(), (3,), (4,)]:
        return {"image/png": _png(_as_picture(cells))}
    return {"text/html": _table(data, shape)}


def _as_picture(cells: Any) -> Any:
    """Colours are as `imshow` takes them. Scalars go from black at the least to white at the greatest."""
    numpy, step = importlib.import_module("numpy"), -(-max(cells.shape[:2]) // _LONGEST_SIDE)
    cells = cells[::step, ::step]
    if cells.ndim == 3:
        return cells if cells.dtype in (numpy.uint8, numpy.uint16) else cells.astype(numpy.float32)
    cells = cells.astype(numpy.float64)
    finite = cells[numpy.isfinite(cells)]
    least, greatest = (finite.min(), finite.max()) if finite.size else (0, 0)
    return numpy.nan_to_num((cells - least) / ((greatest - least) or 1)).clip(0, 1)


def _table(data: Any, shape: tuple[int, ...]) -> str:
    def shown(extent: int) -> list[int | None]:
        half = _MOST_CELLS // 2
        return [*range(extent)] if extent <= _MOST_CELLS else [*range(half), None, *range(extent - half, extent)]

    def text(cells: Any, index: tuple[int, ...]) -> str:
        if isinstance(cells, dict):
            return "{" + ", ".join(f"{name}: {text(member, index)}" for name, member in cells.items()) + "}"
        return str(cells[index])

    cells, (rows, columns) = data.to_numpy(), map(shown, (*shape, 1, 1)[:2])
    lines = []
    for row in rows:
        texts = ["…" if row is None or at is None else text(cells, (row, at)[: len(shape)]) for at in columns]
        lines.append("<tr>" + "".join(f"<td>{html.escape(cell)}</td>" for cell in texts) + "</tr>")
    return f"<table><caption>{html.escape(repr(data))}</caption>{''.join(lines)}</table>"
