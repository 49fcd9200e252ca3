"""The canvas of `ti.ui`. Positions run from 0 to 1, and sizes are shares of the window's height."""

from typing import Any

import _pictures
import _screen
import numpy as np
from taichi.ui.gui import arrow_strokes, heat_map, sampled_arrows
from taichi.ui.scene import GREY, Scene

# A program that draws at every step and seldom shows a frame must not grow.
_MOST_WAITING = 64


class Canvas:
    def __init__(self, screen: _screen.Screen) -> None:
        self._screen, self._background = screen, [0.0, 0.0, 0.0]
        # Shapes wait for the end of the frame, since the background, the camera and the lights may be given after them.
        # Each comes with whether it is of a scene.
        self._shapes: list[tuple[Any, bool]] = []
        self._stage = None
        self._has_background = self._has_depths = False
        # A hidden window needs no `show`. Once its frame has been read, a change or the same picture again starts the next.
        self._reads: set[str] = set()

    def set_background_color(self, color: Any) -> None:
        self._background = [float(color[channel]) for channel in range(3)]

    def set_image(self, img: Any) -> None:
        self._screen.canvas.set_image(img, True)
        self._note_change()
        self._shapes.clear()
        self._has_background = True

    def contour(self, scalar_field: Any, cmap_name: str = "plasma", normalize: bool = False) -> None:
        self.set_image(heat_map(scalar_field, cmap_name, normalize))

    def circles(
        self,
        centers: Any,
        radius: float,
        color: Any = GREY,
        per_vertex_color: Any = None,
        per_vertex_radius: Any = None,
    ) -> None:
        self._add(_pictures.spheres(centers, radius, per_vertex_radius, color, per_vertex_color))

    def lines(
        self, vertices: Any, width: float, indices: Any = None, color: Any = GREY, per_vertex_color: Any = None
    ) -> None:
        self._add(_pictures.mesh(vertices, indices, color, per_vertex_color, line_width=width * self._screen.height))

    def triangles(self, vertices: Any, color: Any = GREY, indices: Any = None, per_vertex_color: Any = None) -> None:
        self._add(_pictures.mesh(vertices, indices, color, per_vertex_color))

    def vector_field(
        self,
        vector_field: Any,
        arrow_spacing: int = 5,
        scale: float = 0.1,
        width: float = 0.002,
        color: Any = (0, 0, 0),
    ) -> None:
        for ends in arrow_strokes(*sampled_arrows(vector_field, arrow_spacing, scale), 0.2, 30):
            self.lines(np.stack(ends, axis=1).reshape(-1, 2), width, color=color)

    def scene(self, scene: Scene) -> None:
        """Draws its shapes, and uses up those and its point lights. The last camera and lights of a frame serve all of it."""
        self._note_change()
        self._stage = scene._take_stage()
        if scene._shapes is not self._shapes:
            self._shapes.extend(scene._shapes)
            scene._shapes.clear()

    def _add(self, shape: Any) -> None:
        self._note_change()
        self._shapes.append((shape, False))
        if len(self._shapes) % _MOST_WAITING == 0 and not any(is_of_scene for _, is_of_scene in self._shapes):
            self._draw_shapes()

    def _note_change(self) -> None:
        if self._reads:
            self._end_frame()

    def _read(self, way: str) -> Any:
        if way in self._reads and way != "depths":
            self._end_frame()
        self._draw_shapes()
        if self._screen.is_hidden:
            self._reads.add(way)
        return self._screen.canvas

    def _draw_shapes(self) -> None:
        surface, shapes = self._screen.canvas, self._shapes[:]
        self._shapes.clear()
        if not self._has_background:
            surface.clear(self._background)
        if not self._has_depths:
            surface.clear_depths()
        self._has_background = self._has_depths = True
        for shape, is_of_scene in shapes:
            if self._stage is not None or not is_of_scene:
                surface.draw(shape, self._stage if is_of_scene else None)

    def _end_frame(self) -> None:
        self._stage, self._has_background, self._has_depths, self._reads = None, False, False, set()
