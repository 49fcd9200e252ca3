//! Keeps long work on a field within the engine's deadline and memory cap.

use std::cell::Cell;

use crate::storage::StorageError;

pub(super) const CELLS_BETWEEN_POLLS: usize = 1 << 16;

pub struct Pace<'a> {
    /// Whether the work may go on, and allocate so many bytes.
    poll: &'a dyn Fn(usize) -> bool,
    unpolled_cells: Cell<usize>,
}

impl<'a> Pace<'a> {
    pub fn new(poll: &'a dyn Fn(usize) -> bool) -> Self {
        Self { poll, unpolled_cells: Cell::new(0) }
    }

    pub(super) fn reserve(&self, bytes: usize) -> Result<(), StorageError> {
        self.unpolled_cells.set(0);
        if (self.poll)(bytes) { Ok(()) } else { Err(StorageError::Stopped) }
    }

    #[inline]
    pub(super) fn pass(&self, cells: usize) -> Result<(), StorageError> {
        self.unpolled_cells.update(|earlier| earlier + cells);
        if self.unpolled_cells.get() < CELLS_BETWEEN_POLLS { Ok(()) } else { self.reserve(0) }
    }
}
