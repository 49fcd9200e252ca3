//! Where fields live. A [`TreePlan`] nests nodes and places scalars in them; allocating it gives a [`Tree`],
//! which owns zeroed memory, and a [`ScalarField`] for each scalar. A vector or matrix field is one
//! `ScalarField` for each component.

mod field;
mod memory;
mod plan;

pub use field::{Digit, Leaf, ScalarField};
pub use plan::{LeafId, MAX_AXES, NodeId, TreePlan};

use std::sync::Arc;

use memory::Memory;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum StorageError {
    #[error("a field has at most {MAX_AXES} axes")]
    TooManyAxes,
    #[error("a node names one axis twice")]
    RepeatedAxis,
    #[error("the size of an axis must be from 1 to 2147483647, not {0}")]
    BadExtent(i128),
    #[error("the offset has {given} numbers, but the field has {axes} axes")]
    OffsetCount { given: usize, axes: usize },
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(u128),
}

/// The fields that were allocated together.
pub struct Tree {
    memory: Memory,
    leaves: Vec<Arc<Leaf>>,
}

impl Tree {
    pub fn bytes(&self) -> u64 {
        self.memory.len() as u64
    }

    pub fn field(self: &Arc<Self>, leaf: LeafId) -> ScalarField {
        ScalarField::new(Arc::clone(self), Arc::clone(&self.leaves[leaf.0]))
    }

    pub(crate) fn base(&self) -> *mut u8 {
        self.memory.base()
    }
}
