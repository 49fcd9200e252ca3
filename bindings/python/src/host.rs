//! Printing goes to `sys.stdout` and `sys.stderr`, and the files are the process's.

use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use fajin::Host;
use pyo3::prelude::*;

pub struct PythonHost;

fn write(stream: &str, text: &str) -> io::Result<()> {
    Ok(Python::attach(|py| crate::bridge(py)?.call_method1("write", (stream, text)).map(drop))?)
}

impl Host for PythonHost {
    fn print(&mut self, text: &str) -> io::Result<()> {
        write("stdout", text)
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        write("stderr", text)
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn replace_file(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    }

    fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        std::fs::remove_file(path)
    }

    fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        std::fs::create_dir(path)
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        path.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }
}
