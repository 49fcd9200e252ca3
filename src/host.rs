//! What an engine needs from the application around it.

use std::io;
use std::path::Path;

use fajin_script::Warning;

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

    /// Reads a program or a module that it imports. By default there are no files.
    fn read_file(&mut self, _path: &Path) -> io::Result<Vec<u8>> {
        Err(io::Error::new(io::ErrorKind::NotFound, "the host gives no access to files"))
    }

    /// Reads a setting such as `TI_DEBUG`. By default there are none.
    fn environment_variable(&mut self, _name: &str) -> Option<String> {
        None
    }
}

/// Keeps the inner crates' trait, which may change, apart from the public one.
pub(crate) struct Adapter<H>(pub H);

impl<H: Host> fajin_script::Host for Adapter<H> {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.0.print(text)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.0.print_error(text)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }

    fn warn(&mut self, warning: Warning) {
        // A warning that cannot be shown is no reason to stop the program.
        _ = self.0.print_error(&(diagnostic::render_warning(&warning) + "\n"));
    }

    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.read_file(path)
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        self.0.environment_variable(name)
    }
}
