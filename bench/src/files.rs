//! One version of a program: its sources, and which other files it has read.
//!
//! Each source is read once, so an edit in the middle of a run changes nothing, and a version on disk pays no more
//! for its imports than a saved one.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{env, fs};

use parking_lot::Mutex;
use path_clean::PathClean;

use crate::error::error;
use crate::{Error, Result};

/// Its files go by their [keys](Files::key).
pub(crate) struct Files {
    working_folder: PathBuf,
    /// None if the file is known not to exist.
    sources: Mutex<BTreeMap<String, Option<String>>>,
    checksums_of_data: Mutex<BTreeMap<String, u32>>,
    /// A saved version takes no source from the disk, where it would find the new version's.
    is_saved: bool,
}

impl Files {
    pub fn on_disk() -> Self {
        let (sources, checksums_of_data) = Default::default();
        Self { working_folder: env::current_dir().unwrap_or_default(), sources, checksums_of_data, is_saved: false }
    }

    pub fn saved(sources: &BTreeMap<String, String>) -> Self {
        let sources = sources.iter().map(|(key, text)| (key.clone(), Some(text.clone())));
        Self { sources: Mutex::new(sources.collect()), is_saved: true, ..Self::on_disk() }
    }

    /// The path from the working folder, with forward slashes, so that it is the same in another checkout.
    pub fn key(&self, path: &Path) -> String {
        let whole = self.working_folder.join(path).clean();
        let relative = pathdiff::diff_paths(&whole, &self.working_folder).unwrap_or(whole);
        relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn add_source(&self, path: &Path, text: String) {
        self.sources.lock().insert(self.key(path), Some(text));
    }

    /// The program's main file, which is a source whatever its extension.
    pub fn main(&self, path: &Path) -> Result<String> {
        let text = self.source(path).map_err(Error::cannot("read", path))?;
        text.ok_or_else(|| error!("cannot read {}: there is no such file", path.display()))
    }

    fn source(&self, path: &Path) -> io::Result<Option<String>> {
        let (key, mut sources) = (self.key(path), self.sources.lock());
        if self.is_saved || sources.contains_key(&key) {
            return Ok(sources.get(&key).cloned().flatten());
        }
        let text = match fs::read_to_string(path) {
            Err(error) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&error.kind()) => None,
            text => Some(text?),
        };
        Ok(sources.entry(key).or_insert(text).clone())
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let key = self.key(path);
        if path.extension().is_some_and(|extension| extension == "py") || self.sources.lock().contains_key(&key) {
            return self.source(path)?.map(String::into_bytes).ok_or_else(not_found);
        }
        let bytes = fs::read(path)?;
        self.checksums_of_data.lock().entry(key).or_insert_with(|| crc32fast::hash(&bytes));
        Ok(bytes)
    }

    /// Those that have been read so far, or saved.
    pub fn sources(&self) -> BTreeMap<String, String> {
        self.sources.lock().iter().filter_map(|(key, text)| Some((key.clone(), text.clone()?))).collect()
    }

    pub fn keys_of_sources(&self) -> Vec<String> {
        self.sources.lock().iter().filter(|(_, text)| text.is_some()).map(|(key, _)| key.clone()).collect()
    }

    pub fn checksums_of_data(&self) -> BTreeMap<String, u32> {
        self.checksums_of_data.lock().clone()
    }
}

pub(crate) fn not_found() -> io::Error {
    io::Error::new(ErrorKind::NotFound, "No such file or directory")
}
