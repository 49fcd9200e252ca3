"""The 3-D scene of `ti.ui`. Each shape is read from its fields when it is added, so they may change afterwards."""

from typing import Any

import _pictures
from taichi.ui.camera import Camera

GREY = (0.5, 0.5, 0.5)


class Scene:
    def __init__(self) -> None:
        self._shapes: list[tuple[Any, bool]] = []
        self._lights: list[tuple] = []
        self._camera, self._ambient = Camera()._frozen(), (0.1, 0.1, 0.1)

    def set_camera(self, camera: Camera) -> None:
        self._camera = camera._frozen()

    def ambient_light(self, color: Any) -> None:
        self._ambient = tuple(color)

    def point_light(self, pos: Any, color: Any) -> None:
        """It shines for one frame."""
        self._lights.append((tuple(pos), tuple(color)))

    def particles(
        self,
        centers: Any,
        radius: float,
        color: Any = GREY,
        per_vertex_color: Any = None,
        per_vertex_radius: Any = None,
        index_offset: int = 0,
        index_count: int | None = None,
    ) -> None:
        spheres = _pictures.spheres(
            centers, radius, per_vertex_radius, color, per_vertex_color, first=index_offset, count=index_count
        )
        self._shapes.append((spheres, True))

    def lines(
        self,
        vertices: Any,
        width: float,
        indices: Any = None,
        color: Any = GREY,
        per_vertex_color: Any = None,
        vertex_offset: int = 0,
        vertex_count: int | None = None,
        index_offset: int = 0,
        index_count: int | None = None,
    ) -> None:
        """`width` is in pixels. Lines are not lit."""
        part = _part(indices, vertex_offset, vertex_count, index_offset, index_count)
        self._shapes.append(
            (_pictures.mesh(vertices, indices, color, per_vertex_color, line_width=width, **part), True)
        )

    def mesh(
        self,
        vertices: Any,
        indices: Any = None,
        normals: Any = None,
        color: Any = GREY,
        per_vertex_color: Any = None,
        two_sided: bool = False,
        vertex_offset: int = 0,
        vertex_count: int | None = None,
        index_offset: int = 0,
        index_count: int | None = None,
        show_wireframe: bool = False,
    ) -> None:
        part = vertex_offset, vertex_count, index_offset, index_count
        self.mesh_instance(
            vertices, indices, normals, color, per_vertex_color, two_sided, None, 0, None, *part, show_wireframe
        )

    def mesh_instance(
        self,
        vertices: Any,
        indices: Any = None,
        normals: Any = None,
        color: Any = GREY,
        per_vertex_color: Any = None,
        two_sided: bool = False,
        transforms: Any = None,
        instance_offset: int = 0,
        instance_count: int | None = None,
        vertex_offset: int = 0,
        vertex_count: int | None = None,
        index_offset: int = 0,
        index_count: int | None = None,
        show_wireframe: bool = False,
    ) -> None:
        part = _part(indices, vertex_offset, vertex_count, index_offset, index_count)
        instances = None if transforms is None else (transforms, instance_offset, instance_count)
        surface = normals, two_sided, show_wireframe
        mesh = _pictures.mesh(vertices, indices, color, per_vertex_color, surface=surface, instances=instances, **part)
        self._shapes.append((mesh, True))

    def _take_stage(self) -> Any:
        lights, self._lights = self._lights, []
        return _pictures.stage(self._camera, self._ambient, lights)


def _part(indices: Any, vertex_offset: int, vertex_count: Any, index_offset: int, index_count: Any) -> dict:
    """With indices, the vertex offset is added to each, and the vertex count has no use."""
    if indices is None:
        return {"first": vertex_offset, "count": vertex_count}
    return {"first": index_offset, "count": index_count, "base": vertex_offset}
