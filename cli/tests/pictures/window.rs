//! Real windows, driven by xdotool. `.ci/run window` runs these on an X server of their own, one at a time.

use std::process::Command;

use crate::{Project, Running};

fn xdotool(title: &str, actions: &str) {
    let mut command = Command::new("timeout");
    command.args(["60", "xdotool", "search", "--sync", "--onlyvisible", title, "windowfocus", "--sync", "%1"]);
    assert!(command.args(actions.split(' ')).status().unwrap().success());
}

fn pixels_on_the_screen(project: &Project, colour: [u8; 3]) -> usize {
    let mut grab = Command::new("ffmpeg");
    grab.args("-y -v error -f x11grab -draw_mouse 0 -i".split(' ')).arg(std::env::var("DISPLAY").unwrap());
    assert!(grab.args(["-frames:v", "1", "screen.png"]).current_dir(&project.0).status().unwrap().success());
    project.image("screen.png").pixels().filter(|pixel| pixel.0 == colour).count()
}

#[test]
#[ignore = "needs an X server"]
fn a_gui_shows_its_canvas_and_gets_keys_and_clicks() {
    let project = Project::new(
        "
gui = ti.GUI('first', (400, 200), 0x336699)
speed, fire = gui.slider('speed', 0, 199), gui.button('fire')
while gui.running:
    gui.show()
    if gui.frame == 2:
        print('open', flush=True)
    for event in gui.get_events(gui.PRESS, gui.WHEEL, (gui.RELEASE, gui.LMB)):
        print(event.type, event.key, event.modifier, event.delta, 'at %.2f %.2f' % event.pos, round(speed.value), flush=True)
        gui.running &= event.key != gui.ESCAPE
print('ended', flush=True)
",
    );
    let running = project.start(&[]);
    running.wait_for("open");
    let step = |actions, printed| {
        xdotool("first", actions);
        running.wait_for(printed);
    };
    step("mousemove --window %1 100 50 mousedown 1", "Press LMB [] (0, 0) at 0.25 0.75 0");

    assert_eq!(pixels_on_the_screen(&project, [0x33, 0x66, 0x99]), 400 * 200 - 2 * 200 * 26);

    step("mouseup 1", "Release LMB");
    step("key shift+a", "Press a ['Shift']");
    step("click 4", "Move Wheel [] (0, 120)");
    step("mousemove --window %1 350 10 mousedown 1", "Press LMB");
    step("mouseup 1", "Release LMB [] (0, 0) at 0.88 0.95 150");
    step("mousemove --window %1 300 40 mousedown 1", "Press WidgetButton_fire");
    step("mouseup 1 keydown Escape", "ended");
}

#[test]
#[ignore = "needs an X server"]
fn the_widgets_of_ti_ui_answer_the_mouse_and_outlast_an_edit() {
    let project = Project::new(
        "
GREETING = 'hello'
window = ti.ui.Window('second', (400, 200), fps_limit=100)
is_on, level, last = False, 0, None
while window.running:
    with window.get_gui().sub_window('panel', 0, 0, 0.5, 1) as panel:
        is_on, level = panel.checkbox('on', is_on), panel.slider_int('level', level, 0, 10)
        state = GREETING, is_on, level, panel.button('go'), window.is_pressed(ti.ui.LMB), window.is_pressed(ti.ui.CTRL)
    if state != last:
        print(*state, flush=True)
    last = state
    window.show()
",
    );
    let running = project.start(&["--watch"]);
    running.wait_for("hello False 0 False False False");
    for (actions, printed) in [
        ("mousemove --window %1 10 30 mousedown 1", "True 0 False True False"),
        ("mouseup 1", "True 0 False False False"),
        ("mousemove --window %1 61 50 mousedown 1", "True 5 False True False"),
        ("mousemove --window %1 300 150", "True 10 False True False"),
        ("mouseup 1 keydown ctrl", "True 10 False False True"),
        ("keyup ctrl mousemove --window %1 10 70 mousedown 1", "True 10 True True"),
        ("mouseup 1", "True 10 False False False"),
    ] {
        xdotool("second", actions);
        running.wait_for(printed);
    }
    project.write("main.py", &project.read("main.py").replace("hello", "again"));
    running.wait_for("again True 10");
}

#[test]
#[ignore = "needs an X server"]
fn a_click_or_a_key_that_is_shorter_than_a_frame_is_seen() {
    let project = Project::new(
        "
import os, time
window = ti.ui.Window('third', (400, 200))
window.show()
print('open', flush=True)
while not os.path.exists('go'):
    time.sleep(0.01)
for _ in range(2):
    window.show()
    with window.get_gui().sub_window('panel', 0, 0, 0.5, 1) as panel:
        events = [event.type + ' ' + event.key for event in window.get_events()]
        print(events, window.is_pressed('x'), window.is_pressed(ti.ui.LMB), panel.button('go'), flush=True)
",
    );
    let running = project.start(&[]);
    running.wait_for("open");
    xdotool("third", "mousemove --window %1 10 30 click 1 mousemove --window %1 300 150 key x");
    project.write("go", "");
    running.wait_for("['Press LMB', 'Release LMB', 'Press x', 'Release x'] True True True");
    running.wait_for("[] False False False");
}

#[test]
#[ignore = "needs an X server"]
fn the_mouse_turns_the_camera_and_a_resized_window_has_a_larger_picture() {
    let project = Project::new(
        "
window, camera, last = ti.ui.Window('fourth', (400, 200), fps_limit=100), ti.ui.Camera(), None
canvas, scene, ball = window.get_canvas(), window.get_scene(), np.array([[0, 0, 5]])
while True:
    camera.track_user_inputs(window, hold_key=ti.ui.RMB)
    scene.set_camera(camera), scene.particles(ball, 0.1), canvas.scene(scene)
    seen = window.get_depth_buffer_as_numpy() > 0
    state = seen.shape, '%.2f' % (np.nonzero(seen)[0].mean() / len(seen)), window.is_pressed(ti.ui.RMB)
    if state != last:
        print(*state, '%.2f %.2f' % window.get_cursor_pos(), flush=True)
    last = state
    window.show()
",
    );
    let running = project.start(&[]);
    running.wait_for("(400, 200) 0.50 False");
    for (actions, printed) in [
        ("mousemove --window %1 200 100 mousedown 3", "(400, 200) 0.50 True"),
        // A fifth of a radian to the right, so the ball goes left by tan(0.2) / tan(22.5°) / 4.
        ("mousemove --window %1 240 100", "(400, 200) 0.38 True"),
        ("mouseup 3 windowsize --sync %1 300 300", "(300, 300) 0.25 False"),
        ("mousemove --window %1 75 75 mousedown 3", "True 0.25 0.75"),
        ("mouseup 3", "False"),
    ] {
        xdotool("fourth", actions);
        running.wait_for(printed);
    }
}

const GREEN_WINDOW: &str = "
gui = ti.GUI('fifth', (150, 100), 0x22AA44)
while gui.running:
    gui.show()
    if gui.frame == 5:
        print('open', flush=True)
";

#[test]
#[ignore = "needs an X server"]
fn a_gui_is_stretched_to_the_displays_scale() {
    let project = Project::new(GREEN_WINDOW);
    let mut command = project.command(&[]);
    command.env("WINIT_X11_SCALE_FACTOR", "2");
    let running = Running::start(command);
    running.wait_for("open");
    assert_eq!(pixels_on_the_screen(&project, [0x22, 0xAA, 0x44]), 300 * 200);
}

/// Weston shows its desktop in a window of the X server's, and passes on what xdotool does there.
#[test]
#[ignore = "needs an X server and Weston"]
fn a_window_opens_on_wayland() {
    let project = Project::new(&format!(
        "{GREEN_WINDOW}    for event in gui.get_events(gui.PRESS):\n        print('pressed', event.key, flush=True)\n"
    ));
    // A socket's path must be short.
    let sockets = std::env::temp_dir().join(format!("fajin-wayland-{}", std::process::id()));
    std::fs::create_dir_all(&sockets).unwrap();
    let mut weston = Command::new("weston");
    weston.args([
        "--backend=x11-backend.so",
        "--use-pixman",
        "--shell=kiosk-shell.so",
        "--no-config",
        "--socket=test",
        "--width=320",
        "--height=240",
    ]);
    weston.env("XDG_RUNTIME_DIR", &sockets);
    let compositor = Running::start(weston);
    compositor.wait_for("/kiosk-shell.so");
    let mut command = project.command(&[]);
    command.env_remove("DISPLAY").env("XDG_RUNTIME_DIR", &sockets).env("WAYLAND_DISPLAY", "test");
    let running = Running::start(command);
    running.wait_for("open");
    // This shell gives a window the whole screen, apart from what the cursor hides.
    assert!((0..20).any(|_| pixels_on_the_screen(&project, [0x22, 0xAA, 0x44]) > 320 * 230));
    xdotool("Weston", "mousemove --window %1 100 100 click 1 key q");
    running.wait_for("pressed LMB");
    running.wait_for("pressed q");
    std::fs::remove_dir_all(sockets).unwrap();
}

#[test]
#[ignore = "needs an X server"]
fn a_program_can_wait_for_a_key_with_no_frames_and_ask_for_each_tag_in_turn() {
    let project = Project::new(
        "
import time
window = ti.ui.Window('sixth', (100, 100))
print('open', flush=True)
while not window.get_event(ti.ui.RELEASE):
    time.sleep(0.01)
print(window.event.key, [event.type for event in window.get_events(ti.ui.PRESS)], flush=True)
",
    );
    let running = project.start(&[]);
    running.wait_for("open");
    xdotool("sixth", "key z");
    running.wait_for("z ['Press']");
}
