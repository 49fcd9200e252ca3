//! Files that the command writes: they behave as Python's do, and a failure leaves the old one whole.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// A folder of its own for one test.
struct Folder(PathBuf);

impl Folder {
    /// Each file holds the text "old".
    fn with(files: &[&str]) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(std::thread::current().name().unwrap());
        _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        files.iter().for_each(|name| fs::write(folder.join(name), "old").unwrap());
        Self(folder)
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.0.join(name)).unwrap()).into()
    }

    fn count(&self) -> usize {
        self.0.read_dir().unwrap().count()
    }

    /// The disk is as good as full once a file has a few kilobytes.
    fn command(&self, arguments: &[&str], program: &str) -> Command {
        fs::write(self.0.join("main.py"), format!("import os, numpy as np, taichi as ti\n{program}\n")).unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", r#"trap '' XFSZ; ulimit -f 8; exec "$0" "$@""#, env!("CARGO_BIN_EXE_fajin")]);
        command.args(arguments).current_dir(&self.0).stdin(File::open(self.0.join("main.py")).unwrap());
        command
    }

    fn run(&self, program: &str) -> String {
        printed(self.command(&["run", "main.py"], program).output().unwrap())
    }
}

#[track_caller]
fn printed(output: Output) -> String {
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_writer_fails_on_a_full_disk_and_keeps_the_old_file() {
    let noise = "noise = np.random.rand(128, 128, 3)\n";
    let gui = "gui = ti.GUI(res=128)\ngui.set_image(noise)\n";
    let mesh = "mesh = ti.tools.PLYWriter(9000)\nmesh.add_vertex_pos(*np.zeros((3, 9000)))\n";
    let run = &["run", "--frames", "1", "main.py"][..];
    let record = &["run", "--frames", "1", "--out", "a.gif", "main.py"][..];
    for (file, arguments, program) in [
        (
            "a.txt",
            run,
            "with open('a.txt', 'w') as file:\n    for _ in range(99):\n        file.write('x' * 999)".into(),
        ),
        ("a.txt", run, "open('a.txt', 'w').write('x' * 99999)".into()),
        ("a.npy", run, "np.save('a', np.zeros(9999))".into()),
        ("a.npz", run, "np.savez('a', np.zeros(9999))".into()),
        ("a.csv", run, "np.savetxt('a.csv', np.zeros(9999))".into()),
        ("a.raw", run, "np.zeros(9999).tofile('a.raw')".into()),
        ("a.bmp", run, format!("{noise}ti.tools.imwrite(noise, 'a.bmp')")),
        ("a.png", run, format!("{noise}{gui}gui.show('a.png')")),
        ("a.gif", record, format!("{noise}{gui}gui.show()")),
        ("a.ply", run, format!("{mesh}mesh.export('a.ply')")),
    ] {
        let folder = Folder::with(&[file]);
        let output = folder.command(arguments, &program).output().unwrap();
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && errors.contains("File too large"), "{file}: {errors}");
        assert_eq!((folder.read(file), folder.count()), ("old".into(), 2), "{file}");
    }
}

#[test]
fn a_session_that_cannot_be_saved_keeps_the_old_file() {
    let folder = Folder::with(&["saved.py"]);
    let output = folder.command(&["repl"], &format!("text = '{}'\n:save saved.py", "x".repeat(9999))).output().unwrap();
    assert!(String::from_utf8(output.stderr).unwrap().contains("cannot write saved.py"));
    assert_eq!(folder.read("saved.py"), "old");
}

#[test]
fn a_file_with_a_gap_never_replaces_the_old_one() {
    let folder = Folder::with(&["a"]);
    let program = "
with open('a', 'w') as file:
    for text in 'start', 'x' * 99999, 'end':
        try:
            file.write(text)
        except OSError:
            print('failed')";
    assert_eq!((folder.run(program), folder.read("a")), ("failed\nfailed\n".into(), "old".into()));
}

#[test]
fn text_is_there_after_a_flush_a_close_or_the_last_reference() {
    let program = "
file = open('a', 'w')
file.write('1')
file.flush()
print(open('a').read())
file.write('2')
file.close()
print(open('a').read())
open('a', 'a').write('3')
print(open('a').read())
open('a', 'w').write('4')
print(open('a').read())
open('a', 'w').close()
new = open('new', 'w')
print(repr(open('a').read()), os.path.exists('new'))";
    assert_eq!(Folder::with(&["a"]).run(program), "1\n12\n123\n4\n'' True\n");
}

#[test]
fn files_that_are_never_closed_are_saved_at_the_end() {
    let program = "
def lose():
    cycle = [open('lost', 'w')]
    cycle.append(cycle)
    cycle[0].write('new')
lose()
kept = open('kept', 'w')
kept.write('new')
1 / 0";
    for arguments in [&["run", "main.py"][..], &["repl"]] {
        let folder = Folder::with(&["lost", "kept"]);
        assert_eq!(folder.command(arguments, program).output().unwrap().status.code(), Some(1));
        assert_eq!([folder.read("lost"), folder.read("kept")], ["new"; 2]);
    }
}

#[test]
fn links_are_followed_and_modes_are_kept() {
    let folder = Folder::with(&["real"]);
    fs::set_permissions(folder.0.join("real"), Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(folder.0.join("inner")).unwrap();
    for (target, link) in [("../real", "inner/link"), ("inner/link", "link"), ("absent", "dangling.npy")] {
        symlink(target, folder.0.join(link)).unwrap();
    }
    folder.run("open('link', 'w').write('new')\nnp.save('dangling', [1])");
    assert!(folder.read("real") == "new" && folder.read("absent").contains("NUMPY"));
    assert_eq!(folder.0.join("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(["link", "inner/link", "dangling.npy"].iter().all(|link| folder.0.join(link).is_symlink()));
}

#[test]
fn a_read_only_file_is_replaced_only_by_one_who_may_write_it() {
    let folder = Folder::with(&["a.npy"]);
    fs::set_permissions(folder.0.join("a.npy"), Permissions::from_mode(0o444)).unwrap();
    let may_write = File::options().write(true).open(folder.0.join("a.npy")).is_ok();
    for program in ["open('a.npy', 'w')", "np.save('a', [1])"] {
        assert_eq!(folder.command(&["run", "main.py"], program).output().unwrap().status.success(), may_write);
    }
}

#[test]
fn standard_output_and_pipes_are_written_in_place() {
    let (folder, program) = (Folder::with(&["log"]), "open('/dev/stdout', 'w').write('new ')\nprint('end')");
    assert_eq!(folder.run(program), "new end\n");
    if cfg!(target_os = "linux") {
        let log = File::options().append(true).open(folder.0.join("log")).unwrap();
        printed(folder.command(&["run", "main.py"], program).stdout(log).output().unwrap());
        assert_eq!(folder.read("log"), "new end\n");
    }

    let pipe = folder.0.join("pipe.npy");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // A pipe cannot be opened for writing until it has a reader.
    let _reader = File::options().read(true).write(true).open(&pipe).unwrap();
    folder.run("np.save('pipe', [1])");
    assert!(pipe.metadata().unwrap().file_type().is_fifo());
}

#[test]
fn a_video_is_replaced_only_if_ffmpeg_succeeds() {
    let program = "
video = ti.tools.VideoManager('.')
video.write_frame(np.zeros((2, 2)))
video.make_video(gif=False)";
    for (status, expected) in [(1, "old"), (0, "new")] {
        let folder = Folder::with(&["video.mp4"]);
        let stand_in =
            format!("#!/bin/sh\nfor last; do :; done\ncat >/dev/null\nprintf new >\"${{last#file:}}\"\nexit {status}");
        fs::write(folder.0.join("ffmpeg"), stand_in).unwrap();
        fs::set_permissions(folder.0.join("ffmpeg"), Permissions::from_mode(0o755)).unwrap();
        let output = folder.command(&["run", "main.py"], program).env("PATH", ".:/bin:/usr/bin").output().unwrap();
        assert_eq!(
            (output.status.code(), folder.read("video.mp4"), folder.count()),
            (Some(status), expected.into(), 4)
        );
    }
}

#[test]
fn the_library_treats_files_as_cpython_does() {
    assert_eq!(Folder::with(&[]).run(include_str!("files/library.py")), include_str!("files/library.out"));
}

#[test]
fn a_file_beside_the_program_hides_a_module_unless_cpython_has_that_built_in() {
    let folder = Folder::with(&[]);
    ["logging.py", "time.py"].iter().for_each(|name| fs::write(folder.0.join(name), "own = 1").unwrap());
    assert_eq!(
        folder.run("import logging, time\nprint(hasattr(logging, 'own'), hasattr(time, 'own'))"),
        "True False\n"
    );
}
