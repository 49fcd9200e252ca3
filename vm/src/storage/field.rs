//! One scalar of a tree as a field, and access to it from the host.

use std::sync::Arc;

use smallvec::SmallVec;

use super::path::Position;
use super::{Arena, Leaf, Node, Packing, StorageError, Tree};
use crate::cells::{read_cell, write_cell};
use crate::{Scalar, ScalarType};

#[derive(Clone)]
pub struct ScalarField {
    tree: Arc<Tree>,
    /// For a quantised field, that of its words.
    leaf: Arc<Leaf>,
    pub(super) packing: Option<Arc<Packing>>,
}

impl ScalarField {
    pub(super) fn new(tree: Arc<Tree>, leaf: Arc<Leaf>, packing: Option<Arc<Packing>>) -> Self {
        Self { tree, leaf, packing }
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

    /// That of the values that it gives and takes.
    pub fn ty(&self) -> ScalarType {
        self.packing().map_or(self.leaf.ty, |packing| packing.format().compute())
    }

    pub fn packing(&self) -> Option<&Packing> {
        self.packing.as_deref()
    }

    /// Whether both are quantised, and lie in the same words.
    pub fn shares_words_with(&self, other: &Self) -> bool {
        self.packing.is_some() && Arc::ptr_eq(&self.leaf, &other.leaf)
    }

    /// The field of the unsigned words that hold it, or itself if it is not quantised.
    pub fn words(&self) -> Self {
        Self { packing: None, ..self.clone() }
    }

    pub fn shape(&self) -> &[u32] {
        &self.leaf.shape
    }

    pub fn origin(&self) -> &[i32] {
        &self.leaf.origin
    }

    /// An inactive cell reads zero, and stays inactive.
    pub fn get(&self, index: &[i64]) -> Result<Scalar, StorageError> {
        self.with_values(|arena| Ok(self.read(arena, &self.position(index)?)))
    }

    #[inline]
    pub(super) fn read(&self, arena: &Arena, position: &[u32]) -> Scalar {
        // SAFETY: `find` gives an aligned cell of the arena, which is held.
        let cell = unsafe { read_cell(arena.find(&self.leaf, position), self.leaf.ty) };
        self.packing().map_or(cell, |packing| packing.read(cell, self.leaf.place_in_word(position)))
    }

    /// `others` are more members of its word, with their values.
    #[inline]
    pub(super) fn write(
        &self,
        arena: &Arena,
        position: &[u32],
        value: Scalar,
        others: &[(usize, Scalar)],
    ) -> Result<(), StorageError> {
        let (cell, value) = (arena.edit().open(&self.leaf, position)?, value.cast(self.ty()));
        // SAFETY: `open` gives an aligned, active cell of the arena, which is held.
        unsafe {
            let written = self.packing().map_or(value, |packing| {
                packing.written(read_cell(cell, self.leaf.ty), self.leaf.place_in_word(position), value, others)
            });
            write_cell(cell, written);
        }
        Ok(())
    }

    /// Casts `value` to the field's type, and activates the cell.
    pub fn set(&self, index: &[i64], value: Scalar) -> Result<(), StorageError> {
        self.with_values(|arena| self.write(arena, &self.position(index)?, value, &[]))
    }

    /// Sets a cell of each field. Floats that share an exponent are then rounded only to each other's new size.
    pub fn set_together(fields: &[Self], index: &[i64], values: &[Scalar]) -> Result<(), StorageError> {
        fields.iter().zip(values).try_for_each(|(field, &value)| {
            let beside = fields.iter().zip(values).filter(|(other, _)| other.shares_words_with(field));
            let others = Vec::from_iter(
                beside.filter_map(|(other, value)| Some((other.packing()?.member, value.cast(other.ty())))),
            );
            field.with_values(|arena| field.write(arena, &field.position(index)?, value, &others))
        })
    }

    /// The bytes from each of some fields to the next, if they have one type and lie evenly in the same cells.
    pub(crate) fn spacing(fields: &[Self]) -> Option<i64> {
        let (first, leaf) = (fields.first()?, &fields.first()?.leaf);
        let spacing =
            fields.get(1).map_or(leaf.ty.size() as i64, |second| second.leaf.offset as i64 - leaf.offset as i64);
        let is_in_step = |(number, field): (i64, &Self)| {
            field.has_whole_cells()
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
                visit(&index, self.read(arena, position));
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
        let from = source.tree.pin().ok_or(StorageError::Destroyed)?;
        self.with_values(|to| {
            from.try_each_active(&source.leaf, |position| self.write(to, position, source.read(&from, position), &[]))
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

    /// Whether each cell is a scalar of its type in memory.
    pub(crate) fn has_whole_cells(&self) -> bool {
        self.has_values() && self.packing.is_none()
    }

    fn with_values<T>(&self, work: impl FnOnce(&Arena) -> Result<T, StorageError>) -> Result<T, StorageError> {
        if self.has_values() { self.tree.with_arena(work) } else { Err(StorageError::OutOfRange) }
    }
}
