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
//! block   | links | lengths | flags | cells |
//! ```

mod arena;
mod budget;
mod field;
mod layout;
mod memory;
mod node;
mod path;
mod plan;
mod snapshot;
mod view;

use std::sync::Arc;

pub(crate) use arena::Arena;
pub use arena::Usage;
pub use budget::Budget;
pub(crate) use budget::Charge;
pub use field::ScalarField;
pub use layout::{BlockType, Links};
pub(crate) use memory::Memory;
pub use node::Node;
use parking_lot::RwLock;
pub use path::{Digit, Gate, GateKind, Leaf};
pub use plan::{LeafId, MAX_AXES, NodeId, NodeKind, TreePlan};
pub use snapshot::Snapshot;
pub use view::View;

use crate::bytecode::Slot;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StorageError {
    #[error("a field has at most {MAX_AXES} axes")]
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
    #[error("the system cannot give {0} bytes")]
    OutOfMemory(u128),
    #[error("{wanted} more bytes would pass the memory cap of {limit} bytes")]
    OverBudget { wanted: u128, limit: u64 },
    #[error("the index is out of range")]
    OutOfRange,
    #[error("the view is read-only")]
    ReadOnly,
    #[error("its tree has been destroyed")]
    Destroyed,
}

/// The fields that were allocated together, and are destroyed together.
pub struct Tree {
    /// A launch holds the arena too, so destroying a tree never pulls memory from under a kernel.
    arena: RwLock<Option<Arc<Arena>>>,
    layout: Arc<layout::Layout>,
}

impl Tree {
    pub fn field(self: &Arc<Self>, leaf: LeafId) -> ScalarField {
        ScalarField::new(Arc::clone(self), Arc::clone(&self.layout.leaves[leaf.0]))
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
