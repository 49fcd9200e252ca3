"""`ti.tools.PLYWriter`"""

import sys
from typing import Any

import _pictures
import numpy as np

_TYPES = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", float="f4", double="f8")


def _properties(count: int, key: str, data_type: str, data: Any) -> list:
    """The line in the header and the numbers, for each column of a channel."""
    if data_type not in _TYPES:
        # Taichi's programs count on this not being an error.
        sys.stderr.write(f"warning: {key!r} is left out, as {data_type!r} is none of {', '.join(_TYPES)}\n")
        return []
    data = np.array(data).astype(_TYPES[data_type])
    if data.ndim == 1 and data.size == count:
        return [(f"property {data_type} {key}", data)]
    if data.ndim != 2 or count == 0 or data.size % count:
        raise ValueError(f"the channel {key!r} needs a row for each of {count} items, but has the shape {data.shape}")
    return [(f"property {data_type} {key}_{n}", column) for n, column in enumerate(data.reshape(count, -1).T, 1)]


class PLYWriter:
    def __init__(
        self, num_vertices: int, num_faces: int = 0, face_type: str = "tri", comment: str = "created by PLYWriter"
    ) -> None:
        if num_vertices <= 0 or num_faces < 0 or face_type not in ("tri", "quad"):
            raise ValueError("a mesh needs at least one vertex, and faces of the type 'tri' or 'quad'")
        self.num_vertices, self.num_faces, self.face_type, self.comment = num_vertices, num_faces, face_type, comment
        self.face_indices = np.full((num_faces, 3 if face_type == "tri" else 4), -1, np.int32)
        self._of_vertices: list = []
        self._of_faces: list = []

    def add_vertex_channel(self, key: str, data_type: str, data: Any) -> None:
        self._of_vertices += _properties(self.num_vertices, key, data_type, data)

    def add_face_channel(self, key: str, data_type: str, data: Any) -> None:
        self._of_faces += _properties(self.num_faces, key, data_type, data)

    def _add_floats(self, **channels: Any) -> None:
        for key, data in channels.items():
            self.add_vertex_channel(key, "float", data)

    def add_vertex_pos(self, x: Any, y: Any, z: Any) -> None:
        self._add_floats(x=x, y=y, z=z)

    def add_vertex_normal(self, nx: Any, ny: Any, nz: Any) -> None:
        self._add_floats(nx=nx, ny=ny, nz=nz)

    def add_vertex_vel(self, vx: Any, vy: Any, vz: Any) -> None:
        self._add_floats(vx=vx, vy=vy, vz=vz)

    def add_vertex_color(self, r: Any, g: Any, b: Any) -> None:
        self._add_floats(red=r, green=g, blue=b)

    def add_vertex_alpha(self, alpha: Any) -> None:
        self._add_floats(Alpha=alpha)

    def add_vertex_rgba(self, r: Any, g: Any, b: Any, a: Any) -> None:
        self._add_floats(red=r, green=g, blue=b, Alpha=a)

    def add_vertex_id(self) -> None:
        self.add_vertex_channel("id", "int", np.arange(self.num_vertices))

    def add_vertex_piece(self, piece: Any) -> None:
        self.add_vertex_channel("piece", "int", piece)

    def add_face_id(self) -> None:
        self.add_face_channel("id", "int", np.arange(self.num_faces))

    def add_face_piece(self, piece: Any) -> None:
        self.add_face_channel("piece", "int", piece)

    def add_faces(self, indices: Any) -> None:
        self.face_indices = np.array(indices).astype(np.int32).reshape(self.face_indices.shape)

    def export(self, path: str) -> None:
        self._write(path, "binary_little_endian")

    def export_ascii(self, path: str) -> None:
        self._write(path, "ascii")

    def export_frame(self, series_num: int, path: str) -> None:
        self.export(f"{path.removesuffix('.ply')}_{series_num:06d}.ply")

    def export_frame_ascii(self, series_num: int, path: str) -> None:
        self.export_ascii(f"{path.removesuffix('.ply')}_{series_num:06d}.ply")

    def _write(self, path: str, encoding: str) -> None:
        vertex_lines = [line for line, _ in self._of_vertices]
        if not {"x", "y", "z"} <= {line.split()[-1] for line in vertex_lines}:
            raise ValueError("the vertices have no positions: call `add_vertex_pos` first")
        lines = ["ply", f"format {encoding} 1.0", *(f"comment {line}" for line in self.comment.splitlines())]
        lines += [f"element vertex {self.num_vertices}", *vertex_lines]
        tables = [[column for _, column in self._of_vertices]]
        if self.num_faces:
            if self.face_indices.min() < 0 or self.face_indices.max() >= self.num_vertices:
                raise ValueError(f"each face needs vertices from 0 to {self.num_vertices - 1}: see `add_faces`")
            lines += [f"element face {self.num_faces}", "property list uchar int vertex_indices"]
            lines += [line for line, _ in self._of_faces]
            corners = np.full(self.num_faces, self.face_indices.shape[1], np.uint8)
            tables.append([corners, *self.face_indices.T, *(column for _, column in self._of_faces)])
        _pictures.write_ply(str(path), "\n".join([*lines, "end_header\n"]), tables, encoding == "ascii")
