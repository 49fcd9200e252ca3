//! All that a program can do to the world outside its engine.

use std::fs::Metadata;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::source::Location;
use crate::{Error, Interp, Result};

/// By default it can do nothing.
pub trait Host: Send {
    fn print(&mut self, _text: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// What a program writes to `sys.stderr`.
    fn print_error(&mut self, _text: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn warn(&mut self, _warning: Warning) {}

    fn read(&mut self, _path: &Path) -> io::Result<Vec<u8>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn write_file(&mut self, _path: &Path, _bytes: &[u8], _append: bool) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// None if the host keeps no file open, and takes each write through `write_file`.
    fn open_file(&mut self, _path: &Path, _append: bool) -> Option<io::Result<Box<dyn Write + Send>>> {
        None
    }

    fn replace_file(&mut self, _path: &Path, _bytes: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn remove_file(&mut self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn create_dir(&mut self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn read_dir(&mut self, _path: &Path) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn remove_dir(&mut self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn rename(&mut self, _from: &Path, _to: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn metadata(&mut self, _path: &Path) -> io::Result<Metadata> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn read_link(&mut self, _path: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn utc_offset(&mut self, _unix_time: i64) -> i32 {
        0
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn environment_variable(&mut self, _name: &str) -> Option<String> {
        None
    }
}

impl Interp {
    /// Asks the host for something, and names the path in an error.
    pub fn at_path<T>(&mut self, path: &Path, act: impl FnOnce(&mut dyn Host) -> io::Result<T>) -> Result<T> {
        let done = act(&mut *self.host).map_err(Error::from);
        done.map_err(|error| Error::new(error.kind(), format!("{}: '{}'", error.message(), path.display())))
    }
}

pub struct Warning {
    pub message: String,
    pub help: Option<&'static str>,
    /// Where it happened, then the calls that led there.
    pub trace: Vec<Location>,
}
