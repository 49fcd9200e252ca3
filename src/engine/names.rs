//! A handle is a name that has been looked up. It is followed again at each use, so it never dangles.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use fajin_script::session::{Path, Reliance};
use fajin_script::{Result, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Handle {
    engine: u64,
    number: usize,
}

const RELIANCES: [Reliance; 3] = [Reliance::LookedUp, Reliance::Typed, Reliance::Strided];

pub(super) struct Names {
    /// Random, to tell another engine's handles from ours with no global counter.
    engine: u64,
    paths: Vec<Path>,
    numbers: HashMap<String, usize>,
    /// For each path: 0 if the host has stopped using it, and otherwise one more than its place in `RELIANCES`.
    uses: Vec<AtomicU8>,
}

impl Default for Names {
    fn default() -> Self {
        Self { engine: RandomState::new().hash_one(()), paths: Vec::new(), numbers: HashMap::new(), uses: Vec::new() }
    }
}

impl Names {
    pub fn add(&mut self, path: Path) -> Handle {
        let number = *self.numbers.entry(path.as_str().into()).or_insert_with(|| {
            self.paths.push(path);
            self.uses.push(0.into());
            self.paths.len() - 1
        });
        let handle = Handle { engine: self.engine, number };
        self.note_use(handle, Reliance::LookedUp);
        handle
    }

    /// The handle must be this engine's.
    pub fn note_use(&self, handle: Handle, reliance: Reliance) {
        self.uses[handle.number].fetch_max(reliance as u8 + 1, Relaxed);
    }

    /// None if it has never been looked up.
    pub fn stop_using(&mut self, name: &str) -> Option<()> {
        self.numbers.get(name).map(|&number| self.uses[number] = 0.into())
    }

    pub fn in_use(&self) -> Vec<(&Path, Reliance)> {
        let reliance = |level: &AtomicU8| Some(RELIANCES[usize::from(level.load(Relaxed).checked_sub(1)?)]);
        self.paths.iter().zip(&self.uses).filter_map(|(path, level)| Some((path, reliance(level)?))).collect()
    }

    #[inline]
    pub fn path(&self, handle: Handle) -> Result<&Path> {
        let path = self.paths.get(handle.number).filter(|_| handle.engine == self.engine);
        path.ok_or_else(|| error!(ValueError, "this handle belongs to another engine"))
    }
}
