//! A handle is a name that has been looked up. It is followed again at each use, so it never dangles.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use fajin_script::session::Path;
use fajin_script::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle {
    engine: u64,
    number: usize,
}

pub(super) struct Names {
    /// Random, to tell another engine's handles from ours with no global counter.
    engine: u64,
    paths: Vec<Path>,
    numbers: HashMap<String, usize>,
}

impl Default for Names {
    fn default() -> Self {
        Self { engine: RandomState::new().hash_one(()), paths: Vec::new(), numbers: HashMap::new() }
    }
}

impl Names {
    pub fn add(&mut self, path: Path) -> Handle {
        let number = *self.numbers.entry(path.as_str().into()).or_insert_with(|| {
            self.paths.push(path);
            self.paths.len() - 1
        });
        Handle { engine: self.engine, number }
    }

    pub fn paths(&self) -> &[Path] {
        &self.paths
    }

    #[inline]
    pub fn path(&self, handle: Handle) -> Result<&Path> {
        let path = self.paths.get(handle.number).filter(|_| handle.engine == self.engine);
        path.ok_or_else(|| error!(ValueError, "this handle belongs to another engine"))
    }
}
