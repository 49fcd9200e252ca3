//! One scalar of a field by its indices, in a form that says nothing of its place in memory.

use std::sync::Arc;

use super::boxes::{cell_count, copy_cells, each_row, packed_factors};
use super::pace::{CELLS_BETWEEN_POLLS, Pace};
use crate::cells::read_cell;
use crate::storage::memory::try_reserve;
use crate::storage::{Format, ScalarField, StorageError};
use crate::{Scalar, ScalarType};

#[derive(Clone)]
pub struct Contents {
    pub ty: ScalarType,
    /// The field's first index.
    pub origin: Vec<i32>,
    pub shape: Vec<u32>,
    /// One for each sparse node above it, outermost first.
    pub levels: Arc<[Level]>,
    /// Those of each box of the last level, or else of the whole shape. Within one, the last index is the fastest.
    pub values: Vec<u8>,
    /// For a quantised field whose values may not give its bits back.
    pub steps: Option<Steps>,
}

/// The active cells of a sparse node, as the boxes of indices that lie under them.
#[derive(PartialEq)]
pub struct Level {
    pub shape: Vec<u32>,
    pub count: usize,
    /// The first index of each.
    pub origins: Vec<i32>,
}

/// Each value as a whole multiple of a scale.
#[derive(Clone)]
pub struct Steps {
    pub scale: f64,
    /// An `i64` for each value.
    pub counts: Vec<u8>,
}

/// From the first of some bytes.
pub(super) fn scalar_from(ty: ScalarType, bytes: &[u8]) -> Scalar {
    let mut bits = [0; 8];
    bits[..ty.size()].copy_from_slice(&bytes[..ty.size()]);
    Scalar::from_memory(ty, u64::from_le_bytes(bits))
}

fn with_room<T>(length: usize, pace: &Pace<'_>) -> Result<Vec<T>, StorageError> {
    let (mut items, bytes) = (Vec::new(), length.saturating_mul(size_of::<T>()));
    pace.reserve(bytes)?;
    try_reserve(&mut items, length, 0).ok_or(StorageError::OutOfMemory(bytes as u128))?;
    Ok(items)
}

fn zeros(cells: usize, size: usize, pace: &Pace<'_>) -> Result<Vec<u8>, StorageError> {
    let length = cells.saturating_mul(size);
    let mut bytes = with_room(length, pace)?;
    while bytes.len() < length {
        bytes.resize(length.min(bytes.len() + CELLS_BETWEEN_POLLS), 0);
        pace.pass(CELLS_BETWEEN_POLLS)?;
    }
    Ok(bytes)
}

impl ScalarField {
    pub fn contents(&self, pace: &Pace<'_>) -> Result<Contents, StorageError> {
        let (leaf, ty, paths) = (&**self.leaf(), self.ty(), self.levels());
        let arena = self.tree().pin().ok_or(StorageError::Destroyed)?;
        let each_box = |path, visit: &mut dyn FnMut(&[u32]) -> Result<(), StorageError>| {
            arena.try_each_active(path, |digits| pace.pass(1).and_then(|()| visit(digits)))
        };
        let mut levels = Vec::new();
        for &path in &paths {
            let mut count = 0;
            each_box(path, &mut |_| {
                count += 1;
                Ok(())
            })?;
            let mut origins = with_room(count * leaf.origin.len(), pace)?;
            each_box(path, &mut |digits| {
                let first = |(axis, first): (_, &i32)| first.wrapping_add_unsigned(leaf.index_along(axis, digits));
                origins.extend(leaf.origin.iter().enumerate().map(first));
                Ok(())
            })?;
            levels.push(Level { shape: leaf.box_shape(path.digits.len()).to_vec(), count, origins });
        }
        let levels: Arc<[Level]> = levels.into();

        let (shape, boxes) = levels.last().map_or((&leaf.shape, 1), |level| (&level.shape, level.count));
        let (cells, size, factors) = (cell_count(shape), ty.size(), packed_factors(shape));
        let mut values = zeros(cells.saturating_mul(boxes), size, pace)?;
        let is_exact = |format: &Format| format.is_int() && format.bits() <= ty.bits();
        let scale = self.packing().map(|packing| packing.format()).filter(|own| !is_exact(own)).and_then(Format::scale);
        let mut counts = zeros(scale.map_or(0, |_| cells * boxes), 8, pace)?;
        let (mut before, cells_in_word) = (0, leaf.cells_in_word());
        let mut read_box = |digits: &[u32]| {
            let first = arena.find(leaf, &self.corner(digits));
            each_row(&leaf.digits[digits.len()..], &factors, first, before, &mut |row| {
                pace.pass(row.count)?;
                let (start, step) = (row.key as usize, row.step as usize);
                let Some(packing) = self.packing() else {
                    let to = &mut values
                        [start * size..(start + row.count.saturating_sub(1) * step + row.count.min(1)) * size];
                    // SAFETY: the row is in an active block of the arena, which is held, and `to` has room for it.
                    unsafe { copy_cells((to.as_mut_ptr(), step * size), (row.first, row.stride), row.count, size) };
                    return Ok(());
                };
                for number in 0..row.count {
                    // SAFETY: as above.
                    let word = unsafe { read_cell(row.first.add(number * row.stride), leaf.ty) };
                    let (at, place) = (start + number * step, ((row.number + number) % cells_in_word) as u32);
                    let bits = packing.read(word, place).memory_bits();
                    values[at * size..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
                    if scale.is_some() {
                        counts[at * 8..][..8].copy_from_slice(&packing.steps(word.word(), place).to_le_bytes());
                    }
                }
                Ok(())
            })?;
            before += cells as u64;
            Ok(())
        };
        match paths.last() {
            Some(path) => each_box(path, &mut read_box)?,
            None => read_box(&[])?,
        }
        let steps = scale.map(|scale| Steps { scale, counts });
        Ok(Contents { ty, origin: leaf.origin.clone(), shape: leaf.shape.clone(), levels, values, steps })
    }
}
