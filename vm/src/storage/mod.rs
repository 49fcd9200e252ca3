//! Where fields live. A [`TreePlan`] nests nodes and places scalars in them; allocating it gives a [`Tree`],
//! which owns one arena of zeroed memory, and a [`ScalarField`] for each scalar. A vector or matrix field is one
//! `ScalarField` for each component.
//!
//! Memory comes in *blocks*: the root, and one for each active cell of a pointer node. A *link* is a block's
//! distance from the arena's base. The arena starts with a block of zeros that is never written, so an inactive
//! link, which is 0, needs no test before a read.
//!
//! ```text
//! arena   | zeros | root block |  ...  blocks in bump chunks, which never move
//! block   | links | lengths | flags | cells | directories |
//! ```

mod active;
mod arena;
mod blocks;
mod budget;
mod column;
mod directory;
mod editor;
mod field;
mod foreign;
mod layout;
mod memory;
mod meter;
mod node;
mod packing;
mod path;
mod plan;
mod pool;
mod snapshot;
mod spares;
mod view;
mod walk;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use active::ActiveCells;
pub(crate) use arena::Arena;
pub use arena::Usage;
pub use blocks::ActiveBlock;
pub use budget::Budget;
pub(crate) use budget::Charge;
pub use column::Column;
pub use field::ScalarField;
pub use foreign::{Exporter, Pin};
pub use layout::{BlockType, Links};
pub(crate) use memory::Memory;
pub use memory::prefer_huge_pages;
pub(crate) use meter::{Debit, Payer};
pub use meter::{Meter, MeteredAllocator};
pub use node::Node;
pub use packing::{Calculator, Encoded, Format, Packing, PackingError, Word};
use parking_lot::RwLock;
pub use path::{Digit, Gate, GateKind, Leaf};
pub use plan::{LeafId, MAX_AXES, NodeId, NodeKind, TreePlan};
pub use snapshot::{Blueprint, Contents, Image, Level, Misfit, Pace, Placement, Steps, checksum_seed};
pub use view::View;

use crate::bytecode::Slot;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StorageError {
    #[error("a field or a new array has at most {MAX_AXES} axes")]
    TooManyAxes,
    #[error("a node names one axis twice")]
    RepeatedAxis,
    #[error("a dynamic node has one axis, which the nodes above and below it cannot have")]
    SharedDynamicAxis,
    #[error("the size of an axis must be from 1 to 2147483647, not {0}")]
    BadExtent(i128),
    #[error("a field cannot have 2**120 cells or more")]
    TooManyCells,
    #[error("the offset has {given} numbers, but the field has {axes} axes")]
    OffsetCount { given: usize, axes: usize },
    #[error("{0}")]
    Packing(#[from] PackingError),
    #[error("the system cannot give {0} bytes")]
    OutOfMemory(u128),
    #[error("{wanted} more bytes would pass the memory cap of {limit} bytes")]
    OverBudget { wanted: u128, limit: u64 },
    #[error("the index is out of range")]
    OutOfRange,
    #[error("its address and its strides must be multiples of {0} bytes")]
    Misaligned(usize),
    #[error("its shape and its strides reach outside the address space")]
    TooWide,
    #[error("the view is read-only")]
    ReadOnly,
    #[error("its tree has been destroyed")]
    Destroyed,
    #[error("it was stopped")]
    Stopped,
}

/// The fields that were allocated together, and are destroyed together.
pub struct Tree {
    /// A launch holds the arena too, so destroying a tree never pulls memory from under a kernel.
    arena: RwLock<Option<Arc<Arena>>>,
    /// The arena's address, for comparing views without the lock.
    base: AtomicUsize,
    /// Of its root. The trees of all plain arrays share one layout, which does not say.
    bytes: usize,
    layout: Arc<layout::Layout>,
}

impl Tree {
    fn over(arena: Arena) -> Arc<Self> {
        let (base, bytes, layout) = (arena.base().addr().into(), arena.root_bytes(), Arc::clone(&arena.layout));
        Arc::new(Self { arena: RwLock::new(Some(Arc::new(arena))), base, bytes, layout })
    }

    pub fn field(self: &Arc<Self>, leaf: LeafId) -> ScalarField {
        ScalarField::new(
            Arc::clone(self),
            Arc::clone(&self.layout.leaves[leaf.0]),
            self.layout.packings[leaf.0].clone(),
        )
    }

    pub fn node(self: &Arc<Self>, node: NodeId) -> Node {
        Node::new(Arc::clone(self), node)
    }

    /// What bytecode that uses this tree must declare.
    pub fn slot(&self) -> &Slot {
        &self.layout.slot
    }

    /// Gives the memory back. Every later use of the tree is an error, a second `destroy` too.
    pub fn destroy(&self) -> Result<(), StorageError> {
        self.arena.write().take().map(drop).ok_or(StorageError::Destroyed)
    }

    pub fn is_destroyed(&self) -> bool {
        self.arena.read().is_none()
    }

    /// An array's tree has none.
    pub fn leaf_count(&self) -> usize {
        self.layout.leaves.len()
    }

    pub fn has_the_layout_of(&self, other: &Self) -> bool {
        self.blueprint() == other.blueprint()
    }

    /// Gives each of two trees of one layout the other's memory.
    pub fn swap_memory(&self, other: &Self) {
        assert!(self.has_the_layout_of(other) && !std::ptr::eq(self, other));
        std::mem::swap(&mut *self.arena.write(), &mut *other.arena.write());
        self.base.store(other.base.swap(self.base(), Ordering::Relaxed), Ordering::Relaxed);
    }

    #[inline]
    fn base(&self) -> usize {
        self.base.load(Ordering::Relaxed)
    }

    /// `None` once it is destroyed.
    pub fn usage(&self) -> Option<Usage> {
        self.arena.read().as_ref().map(|arena| arena.usage())
    }

    pub(crate) fn pin(&self) -> Option<Arc<Arena>> {
        self.arena.read().clone()
    }

    fn with_arena<T>(&self, work: impl FnOnce(&Arena) -> Result<T, StorageError>) -> Result<T, StorageError> {
        work(self.arena.read().as_ref().ok_or(StorageError::Destroyed)?)
    }
}
