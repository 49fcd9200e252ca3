//! Programs that draw, or that are edited or interrupted while they run, through the `fajin` command.

mod ctrl_c;
mod drawing;
mod frames;
mod scenes;
mod tools;
mod watch;
mod window;

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// A folder of its own for one test, with a program in it.
struct Project(PathBuf);

impl Project {
    fn new(source: &str) -> Self {
        let name = std::thread::current().name().unwrap().replace("::", " ");
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        _ = std::fs::remove_dir_all(&project.0);
        std::fs::create_dir(&project.0).unwrap();
        project.write("main.py", &format!("import taichi as ti, numpy as np\nti.init()\n{source}"));
        project
    }

    /// In one step, as a careful editor saves.
    fn write(&self, file: &str, text: &str) {
        std::fs::write(self.0.join("saving"), text).unwrap();
        std::fs::rename(self.0.join("saving"), self.0.join(file)).unwrap();
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.0.join(file)).unwrap()
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fajin"));
        command.arg("run").args(flags).arg("main.py").current_dir(&self.0);
        command
    }

    /// With no display. Gives the status, and all that was printed.
    fn run(&self, flags: &[&str]) -> (i32, String) {
        let output = self.command(flags).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn printed(&self) -> String {
        let (status, printed) = self.run(&["--frames", "100"]);
        assert_eq!(status, 0, "{printed}");
        printed
    }

    fn image(&self, file: &str) -> image::RgbImage {
        image::open(self.0.join(file)).unwrap().into_rgb8()
    }

    fn start(&self, flags: &[&str]) -> Running {
        Running::start(self.command(flags))
    }
}

struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    fn start(mut command: Command) -> Self {
        let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), channel());
        let child = command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer).spawn();
        std::thread::spawn(move || BufReader::new(reader).lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child: child.unwrap(), lines }
    }

    /// Gives the next line that has the text.
    #[track_caller]
    fn wait_for(&self, text: &str) -> String {
        let (mut passed, limit) = (Vec::new(), std::time::Instant::now() + Duration::from_secs(60));
        loop {
            match self.lines.recv_timeout(limit.saturating_duration_since(std::time::Instant::now())) {
                Ok(line) if line.contains(text) => return line,
                Ok(line) => passed.push(line),
                Err(_) => panic!("no `{text}` after {:#?}", &passed[passed.len().saturating_sub(20)..]),
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
