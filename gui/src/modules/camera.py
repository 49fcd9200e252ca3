"""The camera of `ti.ui`."""

import math
import time
from typing import Any

import _pictures
import taichi as ti

# Looking straight up or down would leave the picture's turn undefined.
_STEEPEST = 0.99 * math.pi / 2
# Speeds are given for one frame at this rate.
_FRAMES_PER_SECOND = 60


class ProjectionMode:
    Perspective, Orthogonal = 0, 1


class Camera:
    def __init__(self) -> None:
        self.position(0.0, 0.0, 0.0)
        self.lookat(0.0, 0.0, 1.0)
        self.up(0.0, 1.0, 0.0)
        self._is_orthogonal, self._fov, self._near, self._far = False, 45.0, 0.1, 1000.0
        self._left, self._right, self._top, self._bottom = -1.0, 1.0, -1.0, 1.0
        self.last_mouse_x: float | None = None
        self.last_mouse_y: float | None = None
        self._last_time: float | None = None

    def position(self, x: float, y: float, z: float) -> None:
        self.curr_position, self._position = ti.Vector([x, y, z]), (x, y, z)

    def lookat(self, x: float, y: float, z: float) -> None:
        self.curr_lookat, self._lookat = ti.Vector([x, y, z]), (x, y, z)

    def up(self, x: float, y: float, z: float) -> None:
        self.curr_up, self._up = ti.Vector([x, y, z]), (x, y, z)

    def projection_mode(self, mode: int) -> None:
        if mode not in (ProjectionMode.Perspective, ProjectionMode.Orthogonal):
            raise ValueError(f"a projection is ti.ui.ProjectionMode.Perspective or Orthogonal, not {mode!r}")
        self._is_orthogonal = mode == ProjectionMode.Orthogonal

    def fov(self, fov: float) -> None:
        """In degrees, from the bottom of the picture to its top."""
        self._fov = fov

    def left(self, left: float) -> None:
        self._left = left

    def right(self, right: float) -> None:
        self._right = right

    def top(self, top: float) -> None:
        """As in Taichi, this is what lies at the picture's lower side."""
        self._top = top

    def bottom(self, bottom: float) -> None:
        self._bottom = bottom

    def z_near(self, z_near: float) -> None:
        self._near = z_near

    def z_far(self, z_far: float) -> None:
        self._far = z_far

    def get_view_matrix(self) -> Any:
        """It multiplies a row vector from the right, and so does the projection's."""
        return _pictures.view_matrix(self._frozen())

    def get_projection_matrix(self, aspect: float) -> Any:
        return _pictures.projection_matrix(self._frozen(), aspect)

    def track_user_inputs(
        self,
        window: Any,
        movement_speed: float = 1.0,
        yaw_speed: float = 2.0,
        pitch_speed: float = 2.0,
        hold_key: str | None = None,
    ) -> None:
        """W, A, S, D, E and Q move it, and the mouse turns it while `hold_key` is down."""
        now = time.perf_counter()
        frames = 0.0 if self._last_time is None else (now - self._last_time) * _FRAMES_PER_SECOND
        front, self._last_time = (self.curr_lookat - self.curr_position).normalized(), now
        position = self.curr_position
        for forward, backward, way in (
            ("w", "s", front),
            ("a", "d", self.curr_up.cross(front)),
            ("e", "q", self.curr_up),
        ):
            position = position + way * (
                (window.is_pressed(forward) - window.is_pressed(backward)) * movement_speed * frames
            )

        x, y = window.get_cursor_pos()
        is_held = hold_key is None or window.is_pressed(hold_key)
        if is_held and self.last_mouse_x is not None and self.last_mouse_y is not None:
            yaw = math.atan2(front[0], front[2]) - (x - self.last_mouse_x) * yaw_speed
            pitch = math.atan2(front[1], math.hypot(front[0], front[2])) + (y - self.last_mouse_y) * pitch_speed
            pitch = min(max(pitch, -_STEEPEST), _STEEPEST)
            front = ti.Vector([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
        # Where the mouse goes before the key is pressed must not count.
        self.last_mouse_x, self.last_mouse_y = (x, y) if is_held else (None, None)
        self.position(*position)
        self.lookat(*(position + front))

    def _frozen(self) -> Any:
        sides = (self._left, self._right, self._top, self._bottom) if self._is_orthogonal else None
        return _pictures.camera(self._position, self._lookat, self._up, sides, (self._fov, self._near, self._far))
