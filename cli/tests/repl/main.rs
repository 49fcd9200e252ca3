//! The REPL, through pipes and through a pseudo-terminal.

mod listings;
mod piped;
mod saving;
#[cfg(unix)]
mod terminal;
#[cfg(unix)]
mod typed;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A test's own folder, in which the command runs.
struct Folder(PathBuf);

#[derive(Debug)]
struct Run {
    status: i32,
    output: String,
    errors: String,
}

impl Folder {
    fn new(name: &str) -> Self {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("repl").join(name);
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    fn with(self, file: &str, text: &str) -> Self {
        let path = self.0.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.join(file)).unwrap()
    }

    fn fajin(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        let path = self.0.join("input");
        fs::write(&path, input).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_fajin"));
        let run = command.args(arguments).current_dir(&self.0).stdin(File::open(path).unwrap()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: run.status.code().unwrap(), output: text(run.stdout), errors: text(run.stderr) }
    }
}
