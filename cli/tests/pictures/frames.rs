//! `--frames` and `--out`.

use std::fs::{File, read_dir};
use std::io::BufReader;
use std::path::Path;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;

use crate::Project;

const FADING: &str = "
gui = ti.GUI(res=(4, 2))
gui.fps_limit = 10
while gui.running:
    gui.clear(0x400000 * gui.frame)
    gui.show()
print('ended at', gui.frame)
";

#[test]
fn any_kind_of_frame_loop_ends_cleanly() {
    for (header, printed) in [
        ("while gui.running", "0 1 2 end"),
        ("while not gui.get_event(gui.ESCAPE, gui.EXIT)", "0 1 2 end"),
        ("while True", "0 1 2 "),
        ("for _ in range(2)", "0 1 end"),
    ] {
        let source =
            format!("gui = ti.GUI()\n{header}:\n    gui.show()\n    print(gui.frame - 1, end=' ')\nprint(end='end')");
        assert_eq!(Project::new(&source).run(&["--frames", "3"]), (0, printed.into()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_error_suggests_the_flags() {
    let (status, printed) = Project::new(FADING).run(&[]);
    assert!(
        status == 1
            && printed.contains("--> main.py:4:7")
            && printed.contains("`--frames N` runs a program with no window"),
        "{printed}"
    );
    assert_eq!(Project::new("ti.GUI(show_gui=False).show()").run(&[]), (0, String::new()));
}

#[test]
fn frames_are_saved_in_a_folder_or_by_a_pattern() {
    let project = Project::new(FADING);
    for (out, last) in [("new/all frames", "new/all frames/000002.png"), ("shots/100%.bmp", "shots/100%_000002.bmp")] {
        assert_eq!(project.run(&["--frames", "3", "--out", out]), (0, "ended at 3\n".into()));
        assert_eq!(project.image(last).get_pixel(0, 0).0, [0x80, 0, 0]);
        assert_eq!(read_dir(project.0.join(last).parent().unwrap()).unwrap().count(), 3);
    }
}

/// The red of each frame's corner, and its milliseconds.
pub fn gif_frames(path: &Path) -> Vec<(u8, u32)> {
    let frames = GifDecoder::new(BufReader::new(File::open(path).unwrap())).unwrap().into_frames();
    frames
        .map(Result::unwrap)
        .map(|frame| (frame.buffer().get_pixel(0, 0)[0], frame.delay().numer_denom_ms().0))
        .collect()
}

#[test]
fn a_gif_has_the_frames_that_were_shown_even_after_an_error() {
    let project = Project::new(&FADING.replace("    gui.show()", "    gui.show()\n    assert gui.frame < 3"));
    assert_eq!(project.run(&["--frames", "9", "--out", "fade.gif"]).0, 1);
    assert_eq!(gif_frames(&project.0.join("fade.gif")), [(0, 100), (0x40, 100), (0x80, 100)]);
}

#[test]
fn an_out_that_cannot_be_honoured_is_an_error() {
    let project = Project::new("");
    assert_eq!(
        project.run(&["--out", "a.gif"]),
        (1, "error: the program showed no frame, so --out had nothing to save\n".into())
    );
    assert_eq!([project.run(&["--out", "a.mp4"]).0, project.run(&["--frames", "0"]).0], [2, 2]);
}

#[test]
fn each_program_of_the_gallery_draws_something() {
    for name in ["coral", "curtain", "fountain", "galaxies", "ink", "sculpture"] {
        let source = std::fs::read_to_string(format!("{}/../examples/{name}.py", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let project = Project::new(&source);
        assert_eq!(project.run(&["--frames", "1", "--out", "frame.png"]), (0, String::new()));
        let colours: std::collections::HashSet<_> = project.image("frame.png").pixels().copied().collect();
        assert!(colours.len() >= 4, "{name}");
    }
}
