"""Frames of both kinds of window, for `tools/breadth`. Taichi draws `ti.ui` on one thread of Mesa's software Vulkan."""

import os

os.environ["LP_NUM_THREADS"] = "1"

import numpy as np
import taichi as ti

ti.init(arch=ti.cpu)
RANDOM = np.random.RandomState(3)


def vectors(*shape):
    made = ti.Vector.field(shape[-1], ti.f32, shape[:-1])
    made.from_numpy(RANDOM.rand(*shape).astype(np.float32))
    return made


def integers(numbers):
    made = ti.field(ti.i32, len(numbers))
    made.from_numpy(np.array(numbers, np.int32))
    return made


def frames(draw, size=(800, 800)):
    window, camera = ti.ui.Window("", size, show_window=False), ti.ui.Camera()
    camera.position(1.6, 1.3, 1.9)
    camera.lookat(0.5, 0.4, 0.5)

    def frame():
        canvas, scene = window.get_canvas(), window.get_scene()
        scene.set_camera(camera)
        scene.point_light((2, 3, 1), (0.7, 0.7, 0.6))
        scene.point_light((-1, 1, 3), (0.3, 0.3, 0.5))
        draw(canvas, scene)
        canvas.scene(scene)
        return window.get_image_buffer_as_numpy()[::4, ::4, :3].mean()

    return frame


def case_large_balls():
    centres, colours = vectors(2000, 3), vectors(2000, 3)
    return frames(lambda canvas, scene: scene.particles(centres, 0.04, per_vertex_color=colours))


def case_instances():
    corners, places = vectors(12, 3), np.tile(np.diag([0.05, 0.05, 0.05, 1]), (4000, 1, 1))
    places[:, :3, 3] = RANDOM.rand(4000, 3)
    transforms, faces = ti.Matrix.field(4, 4, ti.f32, 4000), integers(list(range(12)))
    transforms.from_numpy(places.astype(np.float32))
    return frames(lambda canvas, scene: scene.mesh_instance(corners, faces, two_sided=True, transforms=transforms))


def case_large_triangles():
    corners, colours = vectors(300, 3), vectors(300, 3)
    return frames(lambda canvas, scene: scene.mesh(corners, per_vertex_color=colours, two_sided=True))


def case_long_lines():
    ends = vectors(6000, 3)
    return frames(lambda canvas, scene: scene.lines(ends, 1.5, color=(0.9, 0.8, 0.2)))


def case_stretched_image_and_dots():
    image, centres = vectors(200, 150, 3), vectors(30_000, 2)
    return frames(lambda canvas, scene: canvas.set_image(image) or canvas.circles(centres, 0.002), (1280, 720))


def drawing(draw):
    gui = ti.GUI("", (640, 480), show_gui=False)
    return lambda: draw(gui) or 1


def case_grey_bytes():
    image = RANDOM.randint(0, 256, (640, 480)).astype(np.uint8)
    return drawing(lambda gui: gui.set_image(image))


def case_coloured_strokes():
    starts, colours = RANDOM.rand(5000, 2), RANDOM.randint(0, 1 << 24, 5000)
    ends = starts + 0.04 * RANDOM.rand(5000, 2)
    return drawing(lambda gui: gui.lines(starts, ends, 1.5, colours))


def case_triangles():
    first, colours = RANDOM.rand(8000, 2), RANDOM.randint(0, 1 << 24, 8000)
    second, third = (first + 0.03 * RANDOM.rand(8000, 2) for _ in range(2))
    return drawing(lambda gui: gui.triangles(first, second, third, colours))


def case_shapes_one_by_one():
    places = RANDOM.rand(400, 2).astype(np.float32)

    def draw(gui):
        for place in places:
            gui.circle(place, 0xFF8800, 4)
            gui.triangle(place, (place[0] + 0.02, place[1]), (place[0], place[1] + 0.02), color=0x0088FF)

    return drawing(draw)
