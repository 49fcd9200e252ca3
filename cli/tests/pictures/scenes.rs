//! 3-D scenes. `tools/taichi-scenes` holds the same pictures to Taichi's.

use std::path::Path;

use insta::assert_snapshot;

use crate::Project;

const SET_UP: &str = "
window = ti.ui.Window('', (64, 48), show_window=False)
canvas, scene, camera = window.get_canvas(), window.get_scene(), ti.ui.Camera()
camera.position(0, 0, 2), camera.lookat(0, 0, 0), camera.z_near(1), camera.z_far(5)
square = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32) / 2
halves = np.array([0, 1, 2, 0, 2, 3])
def picture():
    scene.set_camera(camera), scene.ambient_light((1, 1, 1)), canvas.scene(scene)
    return window.get_image_buffer_as_numpy()[:, :, :3]
";

fn printed(source: &str) -> String {
    Project::new(&format!("{SET_UP}{source}")).printed()
}

/// To renew the pictures, run the program in its folder.
#[test]
fn each_scene_has_its_picture_on_any_count_of_threads() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pictures/scenes");
    let project = Project::new(&std::fs::read_to_string(folder.join("scenes.py")).unwrap());
    let names = folder.read_dir().unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
    let names = Vec::from_iter(names.filter(|name| name.ends_with(".png")));
    assert_eq!(names.len(), 9);
    for threads in ["1", "3"] {
        assert_eq!(project.run(&["--threads", threads]), (0, String::new()));
        for name in &names {
            let (ours, kept) = (project.image(name), image::open(folder.join(name)).unwrap().into_rgb8());
            // The camera's tangent comes from the system's maths library, so an edge may move by a pixel.
            let differing = ours.iter().zip(kept.iter()).filter(|(one, other)| one.abs_diff(**other) > 1).count();
            assert!(ours.dimensions() == kept.dimensions() && differing < 30, "{differing} bytes of {name} differ");
        }
    }
}

#[test]
fn the_matrices_and_the_depths_are_taichis() {
    assert_snapshot!(printed(
        "
camera.position(3, 0, 4), camera.fov(90)
print(camera.get_view_matrix().round(4) + 0, camera.get_projection_matrix(2).round(4) + 0, sep='\\n')
camera.projection_mode(ti.ui.ProjectionMode.Orthogonal), camera.left(0), camera.bottom(3)
print(camera.get_projection_matrix(2) + 0)

camera.projection_mode(ti.ui.ProjectionMode.Perspective), camera.position(0, 0, 2), scene.set_camera(camera)
depths = ti.field(ti.f32, (64, 48))
for shift in 0, -2:
    scene.mesh(square + [0, 0.5, shift], halves), canvas.scene(scene)
    window.get_depth_buffer(depths)
    print(round(depths[32, 26], 4), depths[32, 20], (depths.to_numpy() == window.get_depth_buffer_as_numpy()).all())
"
    ));
}

#[test]
fn a_shape_is_read_when_it_is_added_and_lights_last_for_a_frame() {
    let source = "
moving = ti.Vector.field(3, ti.f32, 1)
for x in -0.5, 0.5:
    moving[0] = [x, 0, 0]
    scene.particles(moving, 0.2, (0.2, 0.2, 0.2))
moving[0] = [0, 0, 0]
scene.point_light((0, 0, 100), (2, 0, 0))
print(picture()[[17, 32, 46], 24, 0].round(1))

separate = ti.ui.Scene()
separate.set_camera(camera), separate.mesh(square, halves, color=(1, 1, 1))
for _ in range(2):
    canvas.scene(separate)
    print(window.get_image_buffer_as_numpy()[32, 24].round(1))
scene.particles(moving, 0.2, (0.2, 0.2, 0.2))
print(picture()[32, 24].round(1))
";
    assert_eq!(printed(source), "[0.6 0.  0.6]\n[0.1 0.1 0.1 1. ]\n[0. 0. 0. 1.]\n[0.2 0.2 0.2]\n");
}

#[test]
fn shapes_that_make_no_sense_are_left_out() {
    let source = "
scene.mesh(square, halves)
sound = picture()
nan, inf = float('nan'), float('inf')
odd = np.array([[nan, 0, 1], [0, inf, 1], [0, 0, -inf], [3e38, 3e38, 3e38]], np.float32)
for options in {}, {'show_wireframe': True}:
    scene.mesh(square + [0, 0, 0.1], np.array([0, 1, 4, -1, 1, 2, 0, 2**31 - 1, 1, 3, 3, 3, 0]), **options)
    scene.mesh(square, halves, vertex_offset=2**40, **options), scene.mesh(square, vertex_offset=9, **options)
scene.mesh(np.concatenate([square, odd]), np.array([0, 1, 4, 0, 1, 5, 0, 1, 6, 7, 7, 4]), normals=np.zeros((8, 3)))
scene.particles(odd, 0.1), scene.particles(square, nan), scene.particles(square, -1), scene.particles(square + [0, 0, 3], 1)
scene.lines(odd, 2), scene.lines(square, nan), scene.lines(np.zeros((0, 3)), 1), canvas.circles(odd, 0.1 * nan)
scene.mesh_instance(square, halves, transforms=np.full((2, 4, 4), nan))
scene.mesh(square, halves)
print((picture() == sound).all(), sound[32, 24, 0] > 0, sound[0, 0, 0])
";
    assert_eq!(printed(source), "True True 0.0\n");
}

#[test]
fn what_is_wrong_with_a_scene_is_said() {
    assert_snapshot!(printed(
        "
for attempt in [
    lambda: scene.mesh(np.zeros(6)),
    lambda: scene.mesh(square, halves / 2),
    lambda: scene.mesh(square, halves, normals=square[:2]),
    lambda: scene.mesh(square, halves, per_vertex_color=square[:, :2]),
    lambda: scene.mesh(square, halves, index_offset=-3),
    lambda: scene.mesh_instance(square, halves, transforms=np.zeros((2, 3, 3))),
    lambda: scene.particles(square, 1, per_vertex_radius=square),
    lambda: scene.particles(square, 1, color=0xFF0000),
    lambda: scene.point_light((0, 0), (1, 1, 1)) or picture(),
    lambda: camera.projection_mode('flat'),
    lambda: window.get_depth_buffer(ti.field(ti.f32, (48, 64))),
]:
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__, error)
"
    ));
}

#[test]
fn a_hidden_windows_frame_lasts_until_it_is_changed_or_read_again() {
    let source = "
scene.set_camera(camera)
for shift in 0, -2, None:
    canvas.set_image(np.zeros((2, 2)))
    if shift is not None:
        scene.mesh(square + [0, 0, shift], halves, color=(1, 0, 0))
        scene.mesh(square + [0, 0, shift], halves, color=(0, 1, 0))
    canvas.scene(scene)
    print(window.get_depth_buffer_as_numpy()[32, 24], window.get_image_buffer_as_numpy()[32, 24, :2] > 0)
for count in 1, 200:
    for n in range(count):
        canvas.circles(np.array([[(n + 0.5) / count, 0.5]]), 0.1)
    print([int(window.get_image_buffer_as_numpy()[:, 24, 0].astype(bool).sum()) for _ in range(2)])
canvas.circles(np.array([[0.5, 0.5]]), 0.1), window.save_image('saved.png'), window.show()
";
    let project = Project::new(&format!("{SET_UP}{source}"));
    let wanted = "0.375 [False  True]\n0.0625 [False  True]\n0.0 [False False]\n[10, 0]\n[64, 0]\n";
    assert_eq!(project.run(&["--frames", "1", "--out", "shown.png"]), (0, wanted.into()));
    assert!(project.image("shown.png") == project.image("saved.png"));
}
