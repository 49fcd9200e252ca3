//! All that a program can do to the world outside its engine.

use std::io;
use std::path::{Path, PathBuf};

use crate::source::Location;

pub trait Host: Send {
    fn print(&mut self, text: &str) -> io::Result<()>;

    /// What a program writes to `sys.stderr`.
    fn print_error(&mut self, text: &str) -> io::Result<()>;

    fn flush(&mut self) -> io::Result<()>;

    fn warn(&mut self, warning: Warning);

    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    fn write_file(&mut self, path: &Path, bytes: &[u8], append: bool) -> io::Result<()>;

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()>;

    fn remove_file(&mut self, path: &Path) -> io::Result<()>;

    fn create_dir(&mut self, path: &Path) -> io::Result<()>;

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>>;

    fn current_dir(&mut self) -> io::Result<PathBuf>;

    fn environment_variable(&mut self, name: &str) -> Option<String>;
}

pub struct Warning {
    pub message: String,
    pub help: Option<&'static str>,
    /// Where it happened, then the calls that led there.
    pub trace: Vec<Location>,
}
