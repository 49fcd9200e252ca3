//! A field as *boxes*: each is what lies under one cell of a sparse node. The cells of a list count as such cells.

use std::sync::Arc;

use smallvec::SmallVec;

use super::contents::scalar_from;
use super::pace::CELLS_BETWEEN_POLLS;
use crate::storage::path::Position;
use crate::storage::{Arena, Digit, GateKind, Leaf, NodeKind, ScalarField, StorageError};

pub(super) type Extents = SmallVec<[u32; 6]>;

/// Some cells that differ only in their last digit.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub first: *mut u8,
    pub stride: usize,
    pub count: usize,
    /// How many cells the walk has passed before it.
    pub number: usize,
    /// The first cell's sum, over the axes, of its index times that axis's factor.
    pub key: u64,
    /// What each further cell adds to the key.
    pub step: u64,
}

type Outcome = Result<(), StorageError>;

/// Walks the cells that some digits within one block choose among. `key` is that of the `first`. A very long row comes
/// in pieces.
pub(super) fn each_row(
    digits: &[Digit],
    factors: &[u64],
    first: *mut u8,
    key: u64,
    visit: &mut dyn FnMut(&Row) -> Outcome,
) -> Outcome {
    fn walk(outer: &[Digit], factors: &[u64], row: &mut Row, visit: &mut dyn FnMut(&Row) -> Outcome) -> Outcome {
        let (digit, inner) = (&outer[0], &outer[1..]);
        let (first, key, step) = (row.first, row.key, factors[digit.axis].wrapping_mul(digit.weight.into()));
        for _ in 0..digit.extent {
            if inner.is_empty() {
                row.in_pieces(visit)?;
                row.number += row.count;
            } else {
                walk(inner, factors, row, visit)?;
            }
            (row.first, row.key) = (row.first.wrapping_add(digit.stride as usize), row.key.wrapping_add(step));
        }
        (row.first, row.key) = (first, key);
        Ok(())
    }
    let mut row = Row { first, stride: 0, count: 1, number: 0, key, step: 0 };
    let Some((last, outer)) = digits.split_last() else { return visit(&row) };
    (row.stride, row.count) = (last.stride as usize, last.extent as usize);
    row.step = factors[last.axis].wrapping_mul(last.weight.into());
    match outer {
        [] => row.in_pieces(visit),
        _ if digits.iter().all(|digit| digit.extent > 0) => walk(outer, factors, &mut row, visit),
        _ => Ok(()),
    }
}

impl Row {
    #[inline]
    fn in_pieces(&self, visit: &mut dyn FnMut(&Self) -> Outcome) -> Outcome {
        if self.count <= CELLS_BETWEEN_POLLS {
            return visit(self);
        }
        (0..self.count).step_by(CELLS_BETWEEN_POLLS).try_for_each(|done| {
            visit(&Self {
                first: self.first.wrapping_add(done * self.stride),
                count: CELLS_BETWEEN_POLLS.min(self.count - done),
                number: self.number + done,
                key: self.key.wrapping_add(self.step.wrapping_mul(done as u64)),
                ..*self
            })
        })
    }
}

/// The factors that make a cell's key its position in a packed box, with the last index fastest.
pub(super) fn packed_factors(shape: &[u32]) -> SmallVec<[u64; 6]> {
    let after = |axis: usize| shape[axis + 1..].iter().fold(1u64, |cells, &extent| cells.wrapping_mul(extent.into()));
    (0..shape.len()).map(after).collect()
}

pub(super) fn cell_count(shape: &[u32]) -> usize {
    shape.iter().fold(1, |cells, &extent| cells.saturating_mul(extent as usize))
}

/// Visits each index of a box, with the last fastest.
pub(super) fn each_index(
    first: &[i64],
    shape: &[u32],
    visit: &mut dyn FnMut(&[i64]) -> Result<(), StorageError>,
) -> Result<(), StorageError> {
    let mut index = SmallVec::<[i64; 6]>::from_slice(first);
    for _ in 0..cell_count(shape) {
        visit(&index)?;
        for axis in (0..shape.len()).rev() {
            index[axis] += 1;
            if index[axis] < first[axis] + i64::from(shape[axis]) {
                break;
            }
            index[axis] = first[axis];
        }
    }
    Ok(())
}

impl Leaf {
    /// The shape of what lies under so many digits.
    pub(super) fn box_shape(&self, outer: usize) -> Extents {
        let mut shape = Extents::from_elem(1, self.shape.len());
        self.digits[outer..].iter().for_each(|digit| shape[digit.axis] *= digit.extent);
        // The chunks of a list may reach past its capacity.
        shape.iter().zip(&self.shape).map(|(&own, &whole)| own.min(whole)).collect()
    }

    pub(super) fn cells_in_word(&self) -> usize {
        self.digits_in_word().iter().map(|digit| digit.extent as usize).product()
    }
}

impl ScalarField {
    /// The paths of the sparse nodes above it, outermost first. The digits of each are the first of its own.
    pub(super) fn levels(&self) -> SmallVec<[&Leaf; 8]> {
        let nodes = &self.tree().layout.nodes;
        let (mut levels, mut next) = (SmallVec::<[&Leaf; 8]>::new(), Some(self.leaf().node));
        while let Some(id) = next {
            // A list is three nodes, of which only the cells can be told active or not.
            let lists = self.tree().node(id).lists();
            if lists.is_some() || nodes[id.index()].kind != NodeKind::Dense {
                levels.insert(0, &nodes[id.index()].path);
            }
            next = nodes[lists.map_or(id, |lists| lists.id()).index()].parent;
        }
        levels
    }

    /// How many digits lead to a box of its innermost sparse node.
    pub(super) fn outer_digits(&self) -> usize {
        self.levels().last().map_or(0, |level| level.digits.len())
    }

    /// Whether some sparse node is above both.
    pub fn shares_a_sparse_node_with(&self, other: &Self) -> bool {
        self.leaf()
            .gates
            .first()
            .is_some_and(|gate| other.leaf().gates.first().is_some_and(|own| own.offset == gate.offset))
            && Arc::ptr_eq(self.tree(), other.tree())
    }

    /// Activates the innermost box that starts at `position`, and sets all its cells, which must not be packed. In
    /// `cells` they start `spacing` bytes apart, with the last index fastest.
    pub(super) fn write_box(
        &self,
        arena: &Arena,
        position: &[u32],
        cells: &[u8],
        spacing: usize,
    ) -> Result<(), StorageError> {
        let (leaf, outer) = (&**self.leaf(), self.outer_digits());
        assert!(self.has_whole_cells() && position[outer..].iter().all(|&digit| digit == 0));
        let (first, size) = (arena.edit().open(leaf, position)?, leaf.ty.size());
        each_row(&leaf.digits[outer..], &packed_factors(&leaf.box_shape(outer)), first, 0, &mut |row| {
            let (start, step) = (row.key as usize * spacing, row.step as usize * spacing);
            let source = &cells[start..start + row.count.saturating_sub(1) * step + size * row.count.min(1)];
            // SAFETY: the row is in a block that was just opened, and `source` has a cell for each of its own.
            unsafe { copy_cells((row.first, row.stride), (source.as_ptr(), step), row.count, size) };
            Ok(())
        })
    }

    /// The shape of the block that [`Self::each_block`] would start at `origin`, were all its cells active, and the axis
    /// along which it is a stretch of a list. None if no block starts there.
    pub fn block_at(&self, origin: &[i64]) -> Option<(SmallVec<[u32; 6]>, Option<usize>)> {
        let (leaf, position) = (self.leaf(), self.position(origin).ok()?);
        let outer = leaf.gates.last().map_or(0, |gate| gate.digits);
        let mut shape = leaf.box_shape(outer);
        let along = match leaf.gates[..] {
            [.., ref length, _, _] if let GateKind::Length { axis, .. } = length.kind => axis,
            _ => None,
        };
        if let Some(axis) = along {
            shape[axis] = shape[axis].min(leaf.shape[axis] - leaf.index_along(axis, &position));
        }
        position[outer..].iter().all(|&digit| digit == 0).then_some((shape, along))
    }

    /// Activates and sets a block that [`Self::block_at`] has described, or the start of one that is a stretch of a list.
    /// `cells` has the last index fastest, and the components of an element together.
    pub fn write_block(components: &[Self], origin: &[i64], shape: &[u32], cells: &[u8]) -> Result<(), StorageError> {
        let size = components[0].ty().size();
        let spacing = size * components.len();
        assert_eq!(cells.len(), cell_count(shape) * spacing);
        for (number, field) in components.iter().enumerate() {
            let cells = &cells[number * size..];
            field.tree().with_arena(|arena| {
                if *field.leaf().box_shape(field.outer_digits()) == *shape {
                    return field.write_box(arena, &field.position(origin)?, cells, spacing);
                }
                let mut cells = cells.chunks(spacing);
                each_index(origin, shape, &mut |index| {
                    let value = scalar_from(field.ty(), cells.next().expect("they were counted"));
                    field.write(arena, &field.position(index)?, value, &[])
                })
            })?;
        }
        Ok(())
    }

    /// The position of the first cell under some digits.
    pub(super) fn corner(&self, digits: &[u32]) -> Position {
        let mut position = Position::from_slice(digits);
        position.resize(self.leaf().digits.len(), 0);
        position
    }
}

/// Each end is an address and a stride.
///
/// # Safety
/// Both must have `count` cells of this size, and not overlap.
pub(super) unsafe fn copy_cells(to: (*mut u8, usize), from: (*const u8, usize), count: usize, size: usize) {
    let each = |size: usize| {
        // SAFETY: the caller vouches for these cells.
        (0..count)
            .for_each(|cell| unsafe { to.0.add(cell * to.1).copy_from_nonoverlapping(from.0.add(cell * from.1), size) })
    };
    match size {
        // SAFETY: as above.
        _ if to.1 == size && from.1 == size && count > 0 => unsafe {
            to.0.copy_from_nonoverlapping(from.0, count * size)
        },
        // A size that is known here is one move, and not a call.
        4 => each(4),
        _ => each(size),
    }
}
