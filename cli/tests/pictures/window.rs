//! Real windows, driven by xdotool. `.ci/run window` runs these on an X server of their own, one at a time.

use std::process::Command;

use crate::Project;

fn xdotool(title: &str, actions: &str) {
    let mut command = Command::new("xdotool");
    command.args(["search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync", "%1"]);
    assert!(command.args(actions.split(' ')).status().unwrap().success());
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

    let mut grab = Command::new("ffmpeg");
    grab.args([
        "-v",
        "error",
        "-f",
        "x11grab",
        "-draw_mouse",
        "0",
        "-i",
        &std::env::var("DISPLAY").unwrap(),
        "-frames:v",
        "1",
        "screen.png",
    ]);
    assert!(grab.current_dir(&project.0).status().unwrap().success());
    let background = project.image("screen.png").pixels().filter(|pixel| pixel.0 == [0x33, 0x66, 0x99]).count();
    assert_eq!(background, 400 * 200 - 2 * 200 * 26);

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
