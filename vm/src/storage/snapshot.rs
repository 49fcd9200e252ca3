//! The contents of a whole tree, and putting earlier ones back.

use std::sync::Arc;

use super::path::Position;
use super::{NodeId, StorageError, Tree};
use crate::Scalar;
use crate::bytecode::Slot;
use crate::cells::{read_cell, write_cell};

/// The active cells of a tree at one time.
pub struct Snapshot {
    tree: Arc<Tree>,
    /// Of a dense tree, or of an array's.
    bytes: Vec<u8>,
    /// Of a sparse tree, by leaf.
    cells: Vec<Vec<(Position, Scalar)>>,
}

impl Snapshot {
    pub fn of(tree: &Arc<Tree>) -> Result<Self, StorageError> {
        let is_dense = matches!(tree.layout.slot, Slot::Tree { .. });
        let (mut bytes, mut cells) =
            (Vec::new(), vec![Vec::new(); if is_dense { 0 } else { tree.layout.leaves.len() }]);
        tree.with_arena(|arena| {
            if is_dense && tree.bytes > 0 {
                // SAFETY: a dense tree is one block of this size with nothing but cells, and its arena is held.
                bytes = unsafe { std::slice::from_raw_parts(arena.base(), tree.bytes) }.to_vec();
            }
            for (leaf, cells) in tree.layout.leaves.iter().zip(&mut cells) {
                arena.each_active(leaf, |position| {
                    // SAFETY: `find` gives an aligned cell of the arena, which is held.
                    cells.push((position.into(), unsafe { read_cell(arena.find(leaf, position), leaf.ty) }));
                });
            }
            Ok(())
        })?;
        Ok(Self { tree: Arc::clone(tree), bytes, cells })
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn restore(&self) -> Result<(), StorageError> {
        self.tree.node(NodeId::ROOT).deactivate_all()?;
        self.tree.with_arena(|arena| {
            // SAFETY: the bytes are from the tree's root, if there are any, and its arena is held.
            unsafe { arena.base().copy_from(self.bytes.as_ptr(), self.bytes.len()) };
            for (leaf, cells) in self.tree.layout.leaves.iter().zip(&self.cells) {
                for (position, value) in cells {
                    // SAFETY: `open` gives an aligned, active cell of the arena, which is held.
                    unsafe { write_cell(arena.edit().open(leaf, position)?, *value) };
                }
            }
            Ok(())
        })
    }
}
