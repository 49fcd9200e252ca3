//! The contents of a whole tree: clearing them, and putting earlier ones back.

use std::sync::Arc;

use super::path::Position;
use super::{NodeId, StorageError, Tree};
use crate::Scalar;
use crate::bytecode::Slot;
use crate::cells::{read_cell, write_cell};

/// The active cells of a tree at one time.
pub struct Snapshot {
    tree: Arc<Tree>,
    /// By leaf.
    cells: Vec<Vec<(Position, Scalar)>>,
}

impl Tree {
    /// Sets every active cell of every field to zero.
    pub fn zero(self: &Arc<Self>) -> Result<(), StorageError> {
        if !matches!(self.layout.slot, Slot::Tree { .. }) {
            let mut fields = (0..self.layout.leaves.len()).map(|leaf| self.field(super::LeafId(leaf)));
            return fields.try_for_each(|field| field.fill(Scalar::from_int(field.ty(), 0)));
        }
        self.with_arena(|arena| {
            // SAFETY: a dense tree is one block of this size with nothing but cells, and its arena is held.
            unsafe { arena.base().write_bytes(0, self.layout.blocks[0].bytes as usize) };
            Ok(())
        })
    }
}

impl Snapshot {
    pub fn of(tree: &Arc<Tree>) -> Result<Self, StorageError> {
        let mut cells = vec![Vec::new(); tree.layout.leaves.len()];
        tree.with_arena(|arena| {
            for (leaf, cells) in tree.layout.leaves.iter().zip(&mut cells) {
                arena.each_active(leaf, |position| {
                    // SAFETY: `find` gives an aligned cell of the arena, which is held.
                    cells.push((position.into(), unsafe { read_cell(arena.find(leaf, position), leaf.ty) }));
                });
            }
            Ok(())
        })?;
        Ok(Self { tree: Arc::clone(tree), cells })
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn restore(&self) -> Result<(), StorageError> {
        self.tree.node(NodeId::ROOT).deactivate_all()?;
        self.tree.with_arena(|arena| {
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
