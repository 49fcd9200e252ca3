//! Walks the active part of a field for the host, one dense block at a time.

use std::sync::Arc;

use super::path::Position;
use super::{Digit, Gate, GateKind, Leaf, ScalarField, StorageError};

/// A box of active cells.
pub struct ActiveBlock<'a> {
    pub origin: &'a [i32],
    pub shape: &'a [usize],
    /// Aligned, with the last index fastest and the components of an element together. They are the field's own
    /// where those lie that way, and else a copy.
    pub cells: *const u8,
}

impl ScalarField {
    /// Whether the two have the same indices in the same nodes, wherever their cells lie.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        let (own, ty, other) = (self.leaf(), other.ty(), other.leaf());
        let digit = |digit: &Digit| (digit.axis, digit.extent);
        let gate = |gate: &Gate| (std::mem::discriminant(&gate.kind), gate.digits);
        (self.ty(), &own.shape, &own.origin) == (ty, &other.shape, &other.origin)
            && own.digits.iter().map(digit).eq(other.digits.iter().map(digit))
            && own.gates.iter().map(gate).eq(other.gates.iter().map(gate))
    }

    /// Visits the blocks in the order of their coordinates. The components must be laid out alike, and not packed.
    pub fn each_block(components: &[Self], visit: &mut dyn FnMut(ActiveBlock<'_>)) -> Result<(), StorageError> {
        assert!(
            components
                .iter()
                .all(|component| component.has_whole_cells() && component.is_laid_out_like(&components[0]))
        );
        let arenas = components.iter().map(|component| component.tree().pin().ok_or(StorageError::Destroyed));
        let (arenas, leaf) = (arenas.collect::<Result<Vec<_>, _>>()?, &**components[0].leaf());
        let outer = leaf.gates.last().map_or(0, |gate| gate.digits);
        let mut whole = vec![1; leaf.shape.len()];
        leaf.digits[outer..].iter().for_each(|digit| whole[digit.axis] *= digit.extent as usize);
        let tables = Vec::from_iter(components.iter().map(|component| offsets(component.leaf(), outer, &whole)));
        let (size, count) = (leaf.ty.size(), components.len());
        let is_packed = (0..count).all(|number| {
            let (other, mut step) = (components[number].leaf(), size * count);
            Arc::ptr_eq(&arenas[number], &arenas[0])
                && (other.node, other.offset) == (leaf.node, leaf.offset + (number * size) as u64)
                && tables[number].iter().rev().all(|table| {
                    let is_even = table.iter().enumerate().all(|(index, &offset)| offset == index * step);
                    step *= table.len();
                    is_even
                })
        });
        let corners = Leaf { digits: leaf.digits[..outer].to_vec(), word_digits: 0, ..leaf.clone() };
        let (mut copy, mut shape) = (Vec::<u64>::new(), whole.clone());
        arenas[0].each_active(&corners, |corner| {
            let mut position = Position::from_slice(corner);
            position.resize(leaf.digits.len(), 0);
            let first = |axis| leaf.index_along(axis, &position);
            let origin = Position::from_iter((0..whole.len()).map(first));
            for (gate, kind) in leaf.gates.iter().map(|gate| gate.kind).enumerate() {
                if let GateKind::Length { axis: Some(axis), .. } = kind {
                    let left = arenas[0].read_gate(leaf, gate, &position) - u64::from(origin[axis]);
                    shape[axis] = whole[axis].min(left as usize);
                }
            }
            let start = |number: usize| arenas[number].find(components[number].leaf(), &position).cast_const();
            let cells = if is_packed && shape.iter().skip(1).eq(whole.iter().skip(1)) {
                start(0)
            } else {
                copy.resize((shape.iter().product::<usize>() * count * size).div_ceil(8), 0);
                for (number, table) in tables.iter().enumerate() {
                    let mut to = copy.as_mut_ptr().cast::<u8>().wrapping_add(number * size);
                    each_cell(start(number), table, &shape, &mut |cell| {
                        // SAFETY: the cell is in a block of an arena that is held, and `copy` has room for them all.
                        unsafe { to.copy_from_nonoverlapping(cell, size) };
                        to = to.wrapping_add(count * size);
                    });
                }
                copy.as_ptr().cast()
            };
            let origin = origin.iter().zip(&leaf.origin).map(|(&index, first)| first.wrapping_add(index as i32));
            visit(ActiveBlock { origin: &smallvec::SmallVec::<[i32; 6]>::from_iter(origin), shape: &shape, cells });
        });
        Ok(())
    }
}

/// For each axis, the bytes that each index within a block adds.
fn offsets(leaf: &Leaf, outer: usize, shape: &[usize]) -> Vec<Vec<usize>> {
    let offset = |axis: usize, index: usize| -> usize {
        let digits = leaf.digits[outer..].iter().filter(|digit| digit.axis == axis);
        digits.map(|digit| index / digit.weight as usize % digit.extent as usize * digit.stride as usize).sum()
    };
    shape.iter().enumerate().map(|(axis, &extent)| (0..extent).map(|index| offset(axis, index)).collect()).collect()
}

/// Walks a box whose cells need not be evenly spaced, with the tables that [`offsets`] makes.
fn each_cell(first: *const u8, offsets: &[Vec<usize>], shape: &[usize], visit: &mut impl FnMut(*const u8)) {
    let Some((&extent, inner)) = shape.split_first() else { return visit(first) };
    offsets[0][..extent].iter().for_each(|&offset| each_cell(first.wrapping_add(offset), &offsets[1..], inner, visit));
}
