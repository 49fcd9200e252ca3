"""The canvas of `ti.ui`. Positions run from 0 to 1, and sizes are shares of the window's height."""

from typing import Any

import _pictures
import _screen
import numpy as np
from taichi.ui.gui import arrow_strokes, heat_map, sampled_arrows
from taichi.ui.scene import GREY, Scene


class Canvas:
    def __init__(self, screen: _screen.Screen) -> None:
        self._screen, self._background = screen, [0.0, 0.0, 0.0]
        # Shapes wait for the end of the frame, since the background, the camera and the lights may be given after them.
        # Each comes with whether it is of a scene.
        self._shapes: list[tuple[Any, bool]] = []
        self._stage = None
        self._has_background = self._has_depths = self._ends_at_next_shape = False

    def set_background_color(self, color: Any) -> None:
        self._background = [float(color[channel]) for channel in range(3)]

    def set_image(self, img: Any) -> None:
        self._screen.canvas.set_image(img, True)
        self._shapes.clear()
        self._has_background, self._ends_at_next_shape = True, False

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
        self._shapes.append((_pictures.spheres(centers, radius, per_vertex_radius, color, per_vertex_color), False))

    def lines(
        self, vertices: Any, width: float, indices: Any = None, color: Any = GREY, per_vertex_color: Any = None
    ) -> None:
        lines = _pictures.mesh(vertices, indices, color, per_vertex_color, line_width=width * self._screen.height)
        self._shapes.append((lines, False))

    def triangles(self, vertices: Any, color: Any = GREY, indices: Any = None, per_vertex_color: Any = None) -> None:
        self._shapes.append((_pictures.mesh(vertices, indices, color, per_vertex_color), False))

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
        self._stage = scene._take_stage()
        if scene._shapes is not self._shapes:
            self._shapes.extend(scene._shapes)
            scene._shapes.clear()

    def _finish(self) -> Any:
        surface, shapes = self._screen.canvas, self._shapes[:]
        self._shapes.clear()
        if shapes and self._ends_at_next_shape:
            self._has_background = self._has_depths = self._ends_at_next_shape = False
        if not self._has_background:
            surface.clear(self._background)
        if not self._has_depths:
            surface.clear_depths()
        self._has_background = self._has_depths = True
        for shape, is_of_scene in shapes:
            if self._stage is not None or not is_of_scene:
                surface.draw(shape, self._stage if is_of_scene else None)
        return surface

    def _end_frame(self) -> None:
        self._stage, self._has_background, self._has_depths, self._ends_at_next_shape = None, False, False, False
