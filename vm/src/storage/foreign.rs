//! Memory that crosses to or from the host: its buffers as views, and our views as addresses.

use std::sync::Arc;

use super::{Arena, StorageError, Tree, View};

/// What keeps the memory of a foreign tree.
pub trait Exporter: Send + Sync + 'static {
    /// A kernel or a copy is about to write to that memory.
    fn note_write(&self) {}

    /// Whether the memory's owner has let go of it since it was lent. What keeps a view between calls must ask.
    fn has_moved(&self) -> bool {
        false
    }
}

impl Exporter for () {}

impl Tree {
    /// A tree that stands for all of the host's memory: its base is address zero. Destroying it ends every view of it.
    pub fn foreign() -> Arc<Self> {
        Self::over(Arena::foreign(Box::new(())))
    }

    /// Another such tree, which keeps `owner` until it has ended and no launch or [`Pin`] uses it.
    pub fn foreign_with(&self, owner: impl Exporter) -> Arc<Self> {
        assert_eq!(self.base(), 0, "the tree is not foreign");
        Self::over(Arena::foreign(Box::new(owner)))
    }

    /// Those of its root, which is all that a host's buffer can point into.
    #[inline]
    pub fn addresses(&self) -> std::ops::Range<usize> {
        self.base()..self.base() + self.bytes
    }
}

/// Keeps a view's memory where it is, even after its tree has been destroyed.
pub struct Pin {
    arena: Arc<Arena>,
    offset: i64,
}

impl Pin {
    pub fn of(view: &View) -> Result<Self, StorageError> {
        Ok(Self { arena: view.tree().pin().ok_or(StorageError::Destroyed)?, offset: view.offset() })
    }

    /// That of the cell whose indices are all zero.
    pub fn address(&self) -> *mut u8 {
        self.arena.at(self.offset as isize)
    }
}
