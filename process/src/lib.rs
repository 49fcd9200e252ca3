//! The host of the `fajin` command and of the Python package, which gives a program all that the process can reach.
//!
//! Invariant: a write that fails, as on a full disk, leaves the old file whole.

#![forbid(unsafe_code)]

mod open_files;
mod output;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::{Local, TimeZone};
use fajin::Host;

use self::open_files::OpenFiles;
use self::output::Output;
pub use self::output::replace_file;

/// The process's files and environment. Printing is left to another host, `S`.
#[derive(Clone, Default)]
pub struct Process<S> {
    streams: S,
    open_files: Arc<OpenFiles>,
}

impl<S> Process<S> {
    /// Gives a function that saves the files that the program has not closed, from any thread. Dropping the last clone
    /// does the same.
    pub fn flusher(&self) -> impl Fn() + Send + use<S> {
        let open_files = Arc::downgrade(&self.open_files);
        move || open_files.upgrade().iter().for_each(|files| files.flush())
    }
}

impl<S: Host> Host for Process<S> {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.streams.print(text)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.streams.print_error(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.streams.flush()
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn open_file(&mut self, path: &Path, append: bool) -> Option<io::Result<Box<dyn Write + Send>>> {
        let output = if append { Output::append(path) } else { Output::create(path) };
        Some(output.map(|output| Box::new(self.open_files.add(output)) as _))
    }

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        replace_file(path, bytes)
    }

    fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        path.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn remove_dir(&mut self, path: &Path) -> io::Result<()> {
        fs::remove_dir(path)
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }

    fn metadata(&mut self, path: &Path) -> io::Result<fs::Metadata> {
        fs::metadata(path)
    }

    fn read_link(&mut self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn utc_offset(&mut self, unix_time: i64) -> i32 {
        Local.timestamp_opt(unix_time, 0).single().map_or(0, |moment| moment.offset().local_minus_utc())
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        std::env::current_dir()
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
