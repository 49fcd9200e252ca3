//! One scalar of a tree as a field, and access to it from the host.

use std::sync::Arc;

use smallvec::SmallVec;

use super::path::Position;
use super::{Leaf, Node, StorageError, Tree};
use crate::cells::{read_cell, write_cell};
use crate::{Scalar, ScalarType};

#[derive(Clone)]
pub struct ScalarField {
    tree: Arc<Tree>,
    leaf: Arc<Leaf>,
}

impl ScalarField {
    pub(super) fn new(tree: Arc<Tree>, leaf: Arc<Leaf>) -> Self {
        Self { tree, leaf }
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn leaf(&self) -> &Arc<Leaf> {
        &self.leaf
    }

    /// The node in whose cells it was placed.
    pub fn node(&self) -> Node {
        self.tree.node(self.leaf.node)
    }

    pub fn is_in_the_node_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.tree, &other.tree) && self.leaf.node == other.leaf.node
    }

    /// Whether its cells can be inactive.
    pub fn is_sparse(&self) -> bool {
        !self.leaf.gates.is_empty()
    }

    pub fn ty(&self) -> ScalarType {
        self.leaf.ty
    }

    pub fn shape(&self) -> &[u32] {
        &self.leaf.shape
    }

    pub fn origin(&self) -> &[i32] {
        &self.leaf.origin
    }

    /// An inactive cell reads zero, and stays inactive.
    pub fn get(&self, index: &[i64]) -> Result<Scalar, StorageError> {
        self.with_values(|arena| {
            let cell = arena.find(&self.leaf, &self.position(index)?);
            // SAFETY: `find` gives an aligned cell of the arena, which is held.
            Ok(unsafe { read_cell(cell, self.ty()) })
        })
    }

    /// Casts `value` to the field's type, and activates the cell.
    pub fn set(&self, index: &[i64], value: Scalar) -> Result<(), StorageError> {
        self.with_values(|arena| {
            let cell = arena.edit().open(&self.leaf, &self.position(index)?)?;
            // SAFETY: `open` gives an aligned, active cell of the arena, which is held.
            unsafe { write_cell(cell, value.cast(self.ty())) };
            Ok(())
        })
    }

    /// The bytes from each of some fields to the next, if they have one type and lie evenly in the same cells.
    pub(crate) fn spacing(fields: &[Self]) -> Option<i64> {
        let (first, leaf) = (fields.first()?, &fields.first()?.leaf);
        let spacing =
            fields.get(1).map_or(leaf.ty.size() as i64, |second| second.leaf.offset as i64 - leaf.offset as i64);
        let is_in_step = |(number, field): (i64, &Self)| {
            field.has_values()
                && Arc::ptr_eq(&field.tree, &first.tree)
                && (field.leaf.ty, &field.leaf.digits, &field.leaf.gates) == (leaf.ty, &leaf.digits, &leaf.gates)
                && field.leaf.offset as i64 == leaf.offset as i64 + number * spacing
        };
        (0..).zip(fields).all(is_in_step).then_some(spacing)
    }

    /// Visits each active cell with its index, counted from the origin, in the order of the layout.
    pub fn read_active(&self, mut visit: impl FnMut(&[usize], Scalar)) -> Result<(), StorageError> {
        let (leaf, mut index) = (&*self.leaf, vec![0; self.shape().len()]);
        self.with_values(|arena| {
            arena.each_active(leaf, |position| {
                (0..index.len()).for_each(|axis| index[axis] = leaf.index_along(axis, position) as usize);
                // SAFETY: `find` gives an aligned cell of the arena, which is held.
                visit(&index, unsafe { read_cell(arena.find(leaf, position), leaf.ty) });
            });
            Ok(())
        })
    }

    /// Deactivates every cell of the sparse nodes on the way to it, and so those of their other fields too.
    pub fn deactivate_all(&self) -> Result<(), StorageError> {
        let nodes = &self.tree.layout.nodes;
        let ancestors = std::iter::successors(Some(self.leaf.node), |node| nodes[node.index()].parent);
        let outermost = ancestors.filter(|node| nodes[node.index()].own_gates > 0).last();
        outermost.map_or(Ok(()), |node| self.tree.node(node).deactivate_all())
    }

    /// Copies and activates the active cells of a field that is laid out alike.
    pub fn copy_active_from(&self, source: &Self) -> Result<(), StorageError> {
        assert!(self.is_laid_out_like(source) && source.has_values());
        let (from, mut outcome) = (source.tree.pin().ok_or(StorageError::Destroyed)?, Ok(()));
        self.with_values(|to| {
            from.each_active(&source.leaf, |position| match to.edit().open(&self.leaf, position) {
                // SAFETY: `find` and `open` give aligned cells of their arenas, which are held.
                Ok(cell) => unsafe { write_cell(cell, read_cell(from.find(&source.leaf, position), self.ty())) },
                Err(error) => outcome = Err(error),
            });
            outcome
        })
    }

    pub(super) fn position(&self, index: &[i64]) -> Result<Position, StorageError> {
        let relative = index
            .iter()
            .zip(self.origin())
            .map(|(index, &origin)| u32::try_from(index.checked_sub(origin.into())?).ok());
        let relative: Option<SmallVec<[u32; 4]>> = relative.collect();
        relative
            .filter(|_| index.len() == self.shape().len())
            .and_then(|relative| self.leaf.position(&relative))
            .ok_or(StorageError::OutOfRange)
    }

    /// The cells of a node have no values, and may have no bytes.
    pub(crate) fn has_values(&self) -> bool {
        !Arc::ptr_eq(&self.leaf, &self.tree.layout.nodes[self.leaf.node.index()].path)
    }

    fn with_values<T>(&self, work: impl FnOnce(&super::Arena) -> Result<T, StorageError>) -> Result<T, StorageError> {
        if self.has_values() { self.tree.with_arena(work) } else { Err(StorageError::OutOfRange) }
    }
}
