//! Reads and writes the cells of views one at a time. `bulk` does many.

use std::sync::Arc;

use super::View;
use crate::cells::{read_cell, write_cell};
use crate::storage::{Arena, StorageError};
use crate::{Scalar, ScalarType};

impl View {
    #[inline]
    pub fn get(&self, index: &[usize]) -> Result<Scalar, StorageError> {
        let offset = self.locate(index)?;
        // SAFETY: an index within the shape addresses an aligned cell, as every view ensures, and the arena is held.
        self.tree.with_arena(|arena| Ok(unsafe { read_cell(arena.at(offset), self.ty) }))
    }

    /// Casts `value` to the view's type.
    #[inline]
    pub fn set(&self, index: &[usize], value: Scalar) -> Result<(), StorageError> {
        let offset = self.locate(index)?;
        // SAFETY: as in `get`.
        self.writing(|arena| unsafe { write_cell(arena.at(offset), value.cast(self.ty)) })
    }

    /// Visits the cells with the last index fastest.
    pub fn read(&self, mut visit: impl FnMut(Scalar)) -> Result<(), StorageError> {
        let arena = self.tree.pin().ok_or(StorageError::Destroyed)?;
        // SAFETY: as in `get`.
        self.each_offset(0, self.offset, &mut |offset| visit(unsafe { read_cell(arena.at(offset), self.ty) }));
        Ok(())
    }

    /// For a packed view: visits cells of any type that is no wider than its own, each given by its first byte.
    pub fn read_at(&self, cells: &[(ScalarType, usize)], mut visit: impl FnMut(Scalar)) -> Result<(), StorageError> {
        let bytes = if self.is_packed_from(0) { self.len() * self.ty.size() } else { 0 };
        let fits = |&(ty, first): &(ScalarType, usize)| {
            ty.size() <= self.ty.size() && first.is_multiple_of(ty.size()) && first < bytes
        };
        self.tree.with_arena(|arena| {
            cells.iter().all(fits).then_some(()).ok_or(StorageError::OutOfRange)?;
            for &(ty, first) in cells {
                // SAFETY: it is an aligned part of one of the view's cells, and the arena is held.
                visit(unsafe { read_cell(arena.at(self.offset as isize + first as isize), ty) });
            }
            Ok(())
        })
    }

    /// Sets the cells, in the order of [`View::read`], to what `next` gives, cast to the view's type.
    pub fn write(&self, mut next: impl FnMut() -> Scalar) -> Result<(), StorageError> {
        let arena = self.arena_for(true)?;
        // SAFETY: as in `get`.
        self.each_offset(0, self.offset, &mut |offset| unsafe { write_cell(arena.at(offset), next().cast(self.ty)) });
        Ok(())
    }

    /// The byte of a cell in the tree.
    #[inline]
    pub fn locate(&self, index: &[usize]) -> Result<isize, StorageError> {
        let fits =
            index.len() == self.shape.len() && index.iter().zip(&self.shape).all(|(index, extent)| index < extent);
        let offset =
            || self.offset + index.iter().zip(&self.strides).map(|(&index, stride)| index as i64 * stride).sum::<i64>();
        fits.then(|| offset() as isize).ok_or(StorageError::OutOfRange)
    }

    pub(crate) fn arena_for(&self, is_written: bool) -> Result<Arc<Arena>, StorageError> {
        if is_written && self.read_only {
            Err(StorageError::ReadOnly)
        } else {
            let arena = self.tree.pin().ok_or(StorageError::Destroyed)?;
            if is_written {
                arena.note_write();
            }
            Ok(arena)
        }
    }

    fn writing(&self, work: impl FnOnce(&Arena)) -> Result<(), StorageError> {
        if self.read_only {
            return Err(StorageError::ReadOnly);
        }
        self.tree.with_arena(|arena| {
            arena.note_write();
            work(arena);
            Ok(())
        })
    }

    /// Walks the axes from `axis` on.
    fn each_offset(&self, axis: usize, first: i64, visit: &mut impl FnMut(isize)) {
        let Some((&extent, &stride)) = self.shape.get(axis).zip(self.strides.get(axis)) else {
            return visit(first as isize);
        };
        let offsets = (0..if self.is_empty() { 0 } else { extent as i64 }).map(|index| first + index * stride);
        if axis + 1 == self.shape.len() {
            offsets.for_each(|offset| visit(offset as isize))
        } else {
            offsets.for_each(|offset| self.each_offset(axis + 1, offset, visit))
        }
    }
}
