//! The host of a program that is being timed, which runs many times and must leave nothing behind.
//!
//! It reads real files. What it writes stays in memory, where it can read it back, so each run starts from the same
//! files and none of the user's is overwritten. What it prints is dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs, mem};

use fajin::Host;
use parking_lot::Mutex;

use crate::files::{Files, not_found};

/// A step may write something new to `sys.stderr` each time.
const MOST_WARNINGS: usize = 10;

/// What the engines of one workload have shown on standard error, so that each warning appears once.
pub(crate) type Warnings = Arc<Mutex<BTreeSet<String>>>;

enum Change {
    File(Vec<u8>),
    Folder,
    Removed,
}

pub(crate) struct Sandbox {
    files: Arc<Files>,
    changes: BTreeMap<String, Change>,
    warnings: Warnings,
    unfinished_warning: String,
}

impl Sandbox {
    pub fn new(files: Arc<Files>, warnings: Warnings) -> Self {
        Self { files, changes: BTreeMap::new(), warnings, unfinished_warning: String::new() }
    }

    fn change(&mut self, path: &Path, change: Change) -> io::Result<()> {
        self.changes.insert(self.files.key(path), change);
        Ok(())
    }
}

impl Host for Sandbox {
    fn print(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }

    fn print_error(&mut self, text: &str) -> io::Result<()> {
        self.unfinished_warning += text;
        if text.ends_with('\n') {
            let (warning, mut shown) = (mem::take(&mut self.unfinished_warning), self.warnings.lock());
            if shown.len() < MOST_WARNINGS && shown.insert(warning.clone()) {
                return io::stderr().write_all(warning.as_bytes());
            }
        }
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        match self.changes.get(&self.files.key(path)) {
            Some(Change::File(bytes)) => Ok(bytes.clone()),
            Some(Change::Folder) => Err(ErrorKind::IsADirectory.into()),
            Some(Change::Removed) => Err(not_found()),
            None => self.files.read(path),
        }
    }

    fn write_file(&mut self, path: &Path, bytes: &[u8], append: bool) -> io::Result<()> {
        if append && let Some(Change::File(content)) = self.changes.get_mut(&self.files.key(path)) {
            content.extend_from_slice(bytes);
            return Ok(());
        }
        let earlier = if append { self.read_file(path).unwrap_or_default() } else { Vec::new() };
        self.change(path, Change::File([&earlier, bytes].concat()))
    }

    fn remove_file(&mut self, path: &Path) -> io::Result<()> {
        self.read_file(path)?;
        self.change(path, Change::Removed)
    }

    fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        if self.read_dir(path).is_ok() || self.read_file(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.change(path, Change::Folder)
    }

    fn read_dir(&mut self, path: &Path) -> io::Result<Vec<String>> {
        let folder = self.files.key(path);
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let child =
            |key: &str| Some(key.strip_prefix(&prefix)?.split('/').next()?.to_owned()).filter(|name| name != "..");
        // A saved version may have a package that is no longer on disk.
        let mut names = BTreeSet::from_iter(self.files.keys_of_sources().iter().filter_map(|key| child(key)));
        match self.changes.get(&folder) {
            Some(Change::File(_)) => return Err(ErrorKind::NotADirectory.into()),
            Some(Change::Folder) => {}
            Some(Change::Removed) => return Err(not_found()),
            None => match path.read_dir() {
                Ok(entries) => names.extend(entries.flatten().map(|entry| entry.file_name().to_string_lossy().into())),
                Err(error) if names.is_empty() => return Err(error),
                Err(_) => {}
            },
        }
        names.extend(self.changes.keys().filter_map(|key| child(key)));
        names.retain(|name| !matches!(self.changes.get(&format!("{prefix}{name}")), Some(Change::Removed)));
        Ok(names.into_iter().collect())
    }

    fn remove_dir(&mut self, path: &Path) -> io::Result<()> {
        if !self.read_dir(path)?.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        self.change(path, Change::Removed)
    }

    fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        if self.read_dir(from).is_ok() {
            return Err(io::Error::new(ErrorKind::Unsupported, "a program that is being timed cannot rename a folder"));
        }
        let content = self.read_file(from)?;
        self.change(from, Change::Removed)?;
        self.change(to, Change::File(content))
    }

    /// If this is unsupported, the engine reads the path instead, which finds what is only in memory.
    fn metadata(&mut self, path: &Path) -> io::Result<fs::Metadata> {
        let is_changed = self.changes.contains_key(&self.files.key(path));
        fs::metadata(path).ok().filter(|_| !is_changed).ok_or(ErrorKind::Unsupported.into())
    }

    fn read_link(&mut self, path: &Path) -> io::Result<PathBuf> {
        fs::read_link(path)
    }

    fn current_dir(&mut self) -> io::Result<PathBuf> {
        env::current_dir()
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        env::var(name).ok()
    }
}
