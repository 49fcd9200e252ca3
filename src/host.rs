//! What an engine needs from the application around it.

use std::fs::Metadata;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fajin_script::Warning;
use fajin_vm::storage::Meter;
use parking_lot::Mutex;

use crate::diagnostic;

/// Everything that a program can do outside its engine. An error that a method returns is raised in the program.
pub trait Host: Send {
    /// Takes what the program and its kernels print. The text need not be a whole line.
    fn print(&mut self, text: &str) -> io::Result<()>;

    /// Takes fajin's warnings, and what the program writes to `sys.stderr`.
    fn print_error(&mut self, text: &str) -> io::Result<()>;

    /// Shows any printed text that is still buffered.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Reads a program, a module that it imports or a file that it opens. By default there are no files.
    fn read_file(&mut self, _path: &Path) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::NotFound, "the host gives no access to files"))
    }

    /// Writes a file, or adds to its end. Refused by default.
    fn write_file(&mut self, _path: &Path, _bytes: &[u8], _append: bool) -> io::Result<()> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// Opens a file that then takes all of a program's writes, in place of [`Host::write_file`]. Not stable.
    #[doc(hidden)]
    fn open_file(&mut self, _path: &Path, _append: bool) -> Option<io::Result<Box<dyn Write + Send>>> {
        None
    }

    /// Writes a whole file, as `np.save` does. If it fails, the old file should be left as it was.
    /// By default it calls [`Host::write_file`].
    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.write_file(path, bytes, false)
    }

    /// Deletes a file. Refused by default.
    fn remove_file(&mut self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// Makes one folder, inside one that exists. Refused by default.
    fn create_dir(&mut self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// The names of what is in a folder. Refused by default.
    fn read_dir(&mut self, _path: &Path) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// Deletes an empty folder. Refused by default.
    fn remove_dir(&mut self, _path: &Path) -> io::Result<()> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// Moves a file or a folder, in place of any file at `to`. Refused by default.
    fn rename(&mut self, _from: &Path, _to: &Path) -> io::Result<()> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// Describes a file or a folder. By default it is unsupported, and the engine tries to read the path instead.
    fn metadata(&mut self, _path: &Path) -> io::Result<Metadata> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// Where a symbolic link points. Any error means that the path is no link, which is the default.
    fn read_link(&mut self, _path: &Path) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// How many seconds local time is ahead of UTC at that moment. By default local time is UTC.
    fn utc_offset(&mut self, _unix_time: i64) -> i32 {
        0
    }

    /// The folder at which relative paths start. Refused by default.
    fn current_dir(&mut self) -> io::Result<PathBuf> {
        Err(io::ErrorKind::PermissionDenied.into())
    }

    /// Reads a setting such as `TI_DEBUG`. By default there are none.
    fn environment_variable(&mut self, _name: &str) -> Option<String> {
        None
    }
}

/// A host that prints to the process's standard streams, and gives a program nothing else.
#[derive(Clone, Copy, Debug, Default)]
pub struct Console;

impl Host for Console {
    fn print(&mut self, text: &str) -> io::Result<()> {
        io::stdout().write_all(text.as_bytes())
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        io::stderr().write_all(text.as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

/// For what a running kernel calls, perhaps on a worker thread.
fn catching_panics(write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    catch_unwind(AssertUnwindSafe(write)).unwrap_or_else(|_| Err(io::Error::other("the host panicked")))
}

/// Keeps the inner crates' trait, which may change, apart from the public one.
#[derive(Clone)]
pub(crate) struct Adapter(Arc<Mutex<dyn Host>>);

impl Adapter {
    pub fn new(host: impl Host + 'static) -> Self {
        Self(Arc::new(Mutex::new(host)))
    }

    fn ask<T>(&mut self, request: impl FnOnce(&mut dyn Host) -> T) -> T {
        let _unmetered = Meter::pause();
        request(&mut *self.0.lock())
    }
}

impl fajin_script::Host for Adapter {
    fn print(&mut self, text: &str) -> io::Result<()> {
        catching_panics(|| self.ask(|host| host.print(text)))
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.ask(|host| host.print_error(text))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.ask(|host| host.flush())
    }

    fn warn(&mut self, warning: Warning) {
        // A warning that cannot be shown is no reason to stop the program.
        _ = catching_panics(|| self.print_error(&(diagnostic::render_warning(&warning) + "\n")));
    }

    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.ask(|host| host.read_file(path))
    }

    fn write_file(&mut self, path: &Path, bytes: &[u8], append: bool) -> io::Result<()> {
        self.ask(|host| host.write_file(path, bytes, append))
    }

    fn open_file(&mut self, path: &Path, append: bool) -> Option<io::Result<Box<dyn Write + Send>>> {
        self.ask(|host| host.open_file(path, append))
    }

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.ask(|host| host.replace_file(path, bytes))
    }

    fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        self.ask(|host| host.remove_file(path))
    }

    fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        self.ask(|host| host.create_dir(path))
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        self.ask(|host| host.read_dir(path))
    }

    fn remove_dir(&mut self, path: &Path) -> io::Result<()> {
        self.ask(|host| host.remove_dir(path))
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        self.ask(|host| host.rename(from, to))
    }

    fn metadata(&mut self, path: &Path) -> io::Result<Metadata> {
        self.ask(|host| host.metadata(path))
    }

    fn read_link(&mut self, path: &Path) -> io::Result<PathBuf> {
        self.ask(|host| host.read_link(path))
    }

    fn utc_offset(&mut self, unix_time: i64) -> i32 {
        self.ask(|host| host.utc_offset(unix_time))
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        self.ask(|host| host.current_dir())
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        self.ask(|host| host.environment_variable(name))
    }
}
