//! What each shape covers.

use insta::assert_snapshot;

use crate::Project;

/// A letter for each pixel: the strongest channel, in capitals if it is bright, or `#` and `+` for greys.
fn sketch(source: &str) -> String {
    let project = Project::new(source);
    assert_eq!(project.run(&["--frames", "1", "--out", "frame.png"]), (0, String::new()));
    let letter = |&image::Rgb([red, green, blue]): &image::Rgb<u8>| {
        let (level, letter) = [(red, 'r'), (green, 'g'), (blue, 'b')].into_iter().max().unwrap();
        match (level, red == green && green == blue) {
            (0..64, _) => '.',
            (64..192, true) => '+',
            (_, true) => '#',
            (64..192, false) => letter,
            (_, false) => letter.to_ascii_uppercase(),
        }
    };
    project.image("frame.png").rows().map(|row| String::from_iter(row.map(letter)) + "\n").collect()
}

#[test]
fn single_shapes() {
    assert_snapshot!(sketch(
        "
gui = ti.GUI(res=(80, 20))
gui.circle((0.1, 0.5), 0xFF0000, 6)
gui.line((0.2, 0.1), ti.Vector([0.35, 0.9]), 1.5, 0x00FF00)
gui.triangle((0.4, 0.1), (0.6, 0.1), (0.4, 0.9), 0x0000FF)
gui.rect((0.625, 0.9), (0.75, 0.1), 1.5)
gui.arrow((0.8, 0.5), (0.18, 0), 1.5, 0xFF0000, tip_scale=0.5)
gui.line((float('nan'), 0), (1, 1)), gui.circle((1e30, -1e30)), gui.line((-1e18, -1), (1e18, -1))
gui.show()
"
    ));
}

#[test]
fn arrays_of_shapes() {
    assert_snapshot!(sketch(
        "
gui = ti.GUI(res=(80, 20))
places = np.array([[0.05, 0.2], [0.15, 0.6], [0.3, 0.5]])
gui.circles(places, radius=np.array([2, 4, 6]), palette=[0xFF0000, 0x00FF00], palette_indices=[1, 0, 1])
gui.lines(places * (0.5, 0) + (0.4, 0), places * (0.5, 1) + (0.4, 0), 1.5, ti.rgb_to_hex(np.eye(3)))
corner = np.array([[0.65, 0.0], [0.85, 0.5]])
gui.triangles(corner, corner + (0.15, 0), corner + (0.15, 0.5), np.array([0xFF0000, 0x0000FF]))
gui.circles(np.zeros((0, 2)))
gui.show()
"
    ));
}

#[test]
fn fields_of_shapes_and_text() {
    assert_snapshot!(sketch(
        "
gui = ti.GUI(res=(80, 40))
gui.point_field(np.array([[0, 2], [0, 4]]), 0xFF0000)
gui.arrow_field(np.array([[[[0.2, 0], [0, 0]], [[0, 0.3], [0, 0]]]])[0], 1.2, 0x00FF00, tip_scale=0.4)
gui.text('Hi', (0.4, 1), 22)
gui.show()
"
    ));
}

#[test]
fn the_canvas_of_ti_ui() {
    assert_snapshot!(sketch(
        "
window = ti.ui.Window('', (80, 20))
canvas = window.get_canvas()
points, colours = ti.Vector.field(2, ti.f32, 3), ti.Vector.field(3, ti.f32, 3)
points.from_numpy(np.array([[0.1, 0.2], [0.9, 0.2], [0.5, 0.85]])), colours.from_numpy(np.eye(3))
canvas.set_background_color((0.1, 0.1, 0.1))
canvas.triangles(points, per_vertex_color=colours)
canvas.lines(points, 0.1, indices=np.array([0, 2, 1, 1]), color=(1, 1, 1))
canvas.circles(points, 0.15, per_vertex_color=colours)
window.show()
"
    ));
}

#[test]
fn an_image_has_x_first_and_y_upward_in_any_type() {
    let project = Project::new(
        "
gui = ti.GUI(res=(2, 3))
grey, pairs = ti.field(ti.f32, (2, 3)), ti.Vector.field(2, ti.f64, (2, 3), offset=(-1, -1))
grey[1, 2], pairs[0, 1] = 0.5, (7, 0.25)
wide = np.zeros((2, 3, 4), np.uint16)
wide[1, 2] = 256, 512, 65535, 0
for image in grey, pairs, wide:
    gui.set_image(image)
    print((gui.get_image()[1, 2] * 255).round())
    gui.show(f'{gui.frame}.png')
gui.contour(grey, normalize=True)
gui.show('3.png')
",
    );
    assert_eq!(project.printed(), "[127. 127. 127. 255.]\n[255.  63.   0. 255.]\n[  1.   2. 255. 255.]\n");
    let top_right = ["0.png", "1.png", "2.png", "3.png"].map(|file| project.image(file).get_pixel(1, 0).0);
    assert_eq!(top_right, [[127; 3], [255, 63, 0], [1, 2, 255], [240, 249, 33]]);
}

#[test]
fn only_a_fast_gui_keeps_its_image_from_frame_to_frame() {
    let source = "
for is_fast in False, True:
    gui = ti.GUI(res=1, fast_gui=is_fast)
    gui.set_image(np.ones((1, 1))), gui.show()
    print(gui.get_image()[0, 0, 0])
";
    assert_eq!(Project::new(source).printed(), "0.0\n1.0\n");
}

#[test]
fn what_cannot_be_drawn_says_why() {
    let source = "
gui, window, two = ti.GUI(res=4), ti.ui.Window('', (4, 4)), np.zeros((2, 2))
for attempt in [
    lambda: ti.GUI(res=(0, 5)),
    lambda: ti.GUI(res=10**6),
    lambda: gui.set_image(two),
    lambda: gui.set_image([1]),
    lambda: gui.set_image(np.zeros((4, 4), np.int32)),
    lambda: gui.set_image(np.zeros((4, 4, 5))),
    lambda: gui.circles(np.zeros(4)),
    lambda: gui.circles(two, radius=np.ones(3)),
    lambda: gui.circles(two, color=0.5),
    lambda: gui.lines(two, two[:1]),
    lambda: gui.show('frame.tiff'),
    lambda: gui.show('absent/frame.png'),
    lambda: window.get_canvas().contour(two, 'jet'),
]:
    try:
        attempt()
    except Exception as error:
        print(type(error).__name__, str(error).replace('No such file or directory (os error 2)', '...'))
";
    assert_snapshot!(Project::new(source).printed());
}
