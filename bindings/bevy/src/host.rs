//! All that a program can reach outside its engine: the log, and the modules that it was given.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use fajin::Host;
use log::Level;

use crate::{KernelFile, LOG_TARGET};

/// The files that `import` can find. The engine owns its host, so the program updates them through a clone.
#[derive(Clone, Default)]
pub(crate) struct Modules(Arc<Mutex<Vec<KernelFile>>>);

impl Modules {
    /// Gives the earlier ones.
    pub fn replace(&self, files: Vec<KernelFile>) -> Vec<KernelFile> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), files)
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let files = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        files.iter().find(|file| file.path == path).map(|file| file.source.as_bytes().to_vec())
    }
}

pub(crate) struct BevyHost {
    output: LineLogger,
    errors: LineLogger,
    modules: Modules,
}

impl BevyHost {
    pub fn new(modules: Modules) -> Self {
        Self { output: LineLogger::new(Level::Info), errors: LineLogger::new(Level::Warn), modules }
    }
}

impl Host for BevyHost {
    fn print(&mut self, text: &str) -> io::Result<()> {
        self.output.write(text);
        Ok(())
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.errors.write(text);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush();
        self.errors.flush();
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.modules.read(path).ok_or_else(|| {
            io::Error::new(io::ErrorKind::NotFound, "a program can read only the files given to `Program::with_module`")
        })
    }
}

/// A program that never ends its line must not fill the app's memory.
const LONGEST_LINE: usize = 1 << 20;

/// Makes one record of each line, however many pieces it is printed in.
struct LineLogger {
    level: Level,
    unfinished: String,
}

impl LineLogger {
    fn new(level: Level) -> Self {
        Self { level, unfinished: String::new() }
    }

    fn write(&mut self, mut text: &str) {
        while let Some((ending, rest)) = text.split_once('\n') {
            log::log!(target: LOG_TARGET, self.level, "{}{ending}", self.unfinished);
            self.unfinished.clear();
            text = rest;
        }
        self.unfinished.push_str(text);
        if self.unfinished.len() > LONGEST_LINE {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if !self.unfinished.is_empty() {
            self.write("\n");
        }
    }
}

impl Drop for LineLogger {
    fn drop(&mut self) {
        self.flush();
    }
}
