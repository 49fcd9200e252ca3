"""Saves a picture of each scene as NAME.png. It runs on Taichi too, for `tools/taichi-scenes`."""
import math

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)


def field(rows, dtype=ti.f32):
    cells = np.array(rows, dtype=np.float32 if dtype == ti.f32 else np.int32)
    if cells.ndim == 1:
        made = ti.field(dtype, len(cells))
    elif cells.ndim == 2:
        made = ti.Vector.field(cells.shape[1], dtype, len(cells))
    else:
        made = ti.Matrix.field(4, 4, dtype, len(cells))
    made.from_numpy(cells)
    return made


def grid(n, m, place):
    """The vertices and the indices of a surface with two parameters from 0 to 1."""
    vertices = [place(i / (n - 1), j / (m - 1)) for i in range(n) for j in range(m)]
    steps = 0, 1, m, 1, m + 1, m
    return vertices, [i * m + j + step for i in range(n - 1) for j in range(m - 1) for step in steps]


def torus(u, v):
    around, ring = math.tau * u, 0.7 + 0.3 * math.cos(math.tau * v)
    return ring * math.cos(around), 0.3 * math.sin(math.tau * v), ring * math.sin(around)


def rainbow(count):
    return [[0.55 + 0.45 * math.sin(0.05 * n + shift) for shift in (0, 2, 4)] for n in range(count)]


def helix(count):
    return [(math.cos(0.21 * n) * n / count, 1.4 * n / count - 0.7, math.sin(0.21 * n) * n / count) for n in range(count)]


CUBE = [(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)]
CUBE_FACES = [0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3]


def particles(scene, camera, canvas):
    radii = field([0.02 + 0.0004 * n for n in range(300)])
    scene.particles(field(helix(300)), 1, per_vertex_color=field(rainbow(300)), per_vertex_radius=radii)
    scene.particles(field([(0.3 * n - 1.5, -0.5, 1) for n in range(10)]), 0.1, (1, 0.6, 0.1), index_offset=2, index_count=5)


def smooth_mesh(scene, camera, canvas):
    vertices, indices = grid(40, 20, torus)
    scene.point_light((-3, 0, 0), (0.1, 0.2, 0.7))
    scene.mesh(field(vertices), field(indices, ti.i32), per_vertex_color=field(rainbow(800)))


def two_sided(scene, camera, canvas):
    for shift, is_two_sided in (-1.1, False), (0.1, True):
        vertices, indices = grid(30, 30, lambda u, v: (u + shift, 1.4 * v - 0.7, 0.3 * math.sin(9 * u) * v))
        scene.mesh(field(vertices), field(indices, ti.i32), color=(0.9, 0.5, 0.4), two_sided=is_two_sided)


def parts_and_normals(scene, camera, canvas):
    vertices, indices = grid(24, 12, torus)
    upward = field([(x, 1, z) for x, _, z in vertices])
    scene.mesh(field(vertices), field(indices, ti.i32), upward, (0.3, 0.9, 0.5), vertex_offset=24, index_offset=60, index_count=900)
    faces = field([[0.7 * part for part in CUBE[corner]] for corner in CUBE_FACES])
    scene.mesh(faces, color=(1, 0.9, 0.3), two_sided=True, vertex_offset=6, vertex_count=24)


def instances(scene, camera, canvas):
    def placed(n):
        cos, sin = 0.3 * math.cos(n), 0.3 * math.sin(n)
        return [[cos, 0, sin, 0.5 * (n % 5) - 1], [0, 0.1 + 0.02 * n, 0, 0], [-sin, 0, cos, 0.5 * (n // 5) - 1], [0, 0, 0, 1]]

    transforms = field([placed(n) for n in range(25)])
    cube = field(CUBE), field(CUBE_FACES, ti.i32)
    scene.mesh_instance(*cube, color=(0.5, 0.7, 1), transforms=transforms, instance_offset=3, instance_count=20)


def wireframe_and_lines(scene, camera, canvas):
    vertices, indices = grid(12, 7, torus)
    scene.mesh(field(vertices), field(indices, ti.i32), color=(1, 1, 1), show_wireframe=True)
    chain = field([n + step for n in range(119) for step in (0, 1)], ti.i32)
    scene.lines(field(helix(120)), 4, chain, per_vertex_color=field(rainbow(120)))
    scene.lines(field([(-1, -0.6, 1), (1, -0.6, 1), (1, -0.6, 1), (1, 0.8, -1)]), 7, color=(1, 0, 0.2))


def orthogonal(scene, camera, canvas):
    camera.projection_mode(ti.ui.ProjectionMode.Orthogonal)
    camera.left(-1.6), camera.right(1.6), camera.top(-1.2), camera.bottom(1.2), camera.z_near(1), camera.z_far(3.4)
    vertices, indices = grid(40, 20, torus)
    scene.mesh(field(vertices), field(indices, ti.i32), color=(0.8, 0.8, 0.2))
    scene.particles(field(helix(60)), 0.07, (0.9, 0.2, 0.9))


def near_plane_and_glass(scene, camera, canvas):
    camera.position(0.2, 0.25, 1.2), camera.fov(75), camera.z_near(0.45)
    corners = [(-500, -0.3, -500), (-500, -0.3, 500), (500, -0.3, 500), (500, -0.3, -500)]
    scene.mesh(field(corners), field([0, 1, 2, 0, 2, 3], ti.i32), color=(0.4, 0.6, 0.4))
    vertices, indices = grid(40, 20, torus)
    scene.mesh(field(vertices), field(indices, ti.i32), color=(0.9, 0.4, 0.2), two_sided=True)
    pane = field([(-0.5, 0.1, 0.5), (0.7, 0.1, 0.5), (0, 0.7, 0.3)])
    scene.mesh(pane, per_vertex_color=field([(0, 0, 1, 0.2), (0, 1, 1, 0.9), (1, 1, 1, 0.5)]), two_sided=True)
    scene.particles(field([(0.5, 0.3, 0.4)]), 0.1, per_vertex_color=field([(1, 1, 0, 0.5)]))


def flat(scene, camera, canvas):
    canvas.set_image(np.array([[[x / 4, y / 2, (x + y) % 2] for y in range(3)] for x in range(5)], dtype=np.float32))
    points, colours = field([(0.1, 0.15), (0.9, 0.3), (0.4, 0.9)]), field([(1, 0, 0), (0, 1, 0), (0, 0, 1)])
    canvas.triangles(points, per_vertex_color=colours)
    canvas.lines(points, 0.05, field([0, 1, 2, 1], ti.i32), per_vertex_color=field([(1, 1, 1), (0, 0, 0), (1, 1, 0)]))
    scene.particles(field(helix(20)), 0.1, (0.9, 0.9, 0.9))
    canvas.circles(points, 0.1, per_vertex_color=colours, per_vertex_radius=field([0.03, 0.06, 0.2]))


window = ti.ui.Window("", (320, 240), show_window=False)
for draw in particles, smooth_mesh, two_sided, parts_and_normals, instances, wireframe_and_lines, orthogonal, near_plane_and_glass, flat:
    canvas, scene, camera = window.get_canvas(), window.get_scene(), ti.ui.Camera()
    camera.position(0.8, 1.2, 2.6), camera.lookat(0, 0, 0)
    scene.ambient_light((0.2, 0.2, 0.25))
    scene.point_light((1, 2, 2), (0.9, 0.85, 0.8))
    draw(scene, camera, canvas)
    scene.set_camera(camera)
    canvas.scene(scene)
    canvas.set_background_color((0.1, 0.1, 0.15))
    window.save_image(f"{draw.__name__}.png")
