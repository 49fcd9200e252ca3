//! One scalar for each index along an axis, for the algorithms that run outside kernels.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

use super::{Arena, ScalarField, StorageError, View};
use crate::{Scalar, ScalarType};

/// It holds its memory, and shows each cell as its bits, with zeros above.
pub struct Column {
    ty: ScalarType,
    length: usize,
    cells: Cells,
}

enum Cells {
    Strided { arena: Arc<Arena>, offset: isize, stride: isize },
    Placed(ScalarField),
}

impl Column {
    /// The view must have one axis.
    pub fn of_view(view: &View) -> Result<Self, StorageError> {
        let (&[length], &[stride]) = (view.shape(), view.strides()) else { panic!("a column has one axis") };
        let arena = view.tree().pin().ok_or(StorageError::Destroyed)?;
        let cells = Cells::Strided { arena, offset: view.offset() as isize, stride: stride as isize };
        if view.is_read_only() { Err(StorageError::ReadOnly) } else { Ok(Self { ty: view.ty(), length, cells }) }
    }

    /// The field must have one axis.
    pub fn of_field(field: &ScalarField) -> Result<Self, StorageError> {
        let &[length] = field.shape() else { panic!("a column has one axis") };
        match View::of_fields(std::slice::from_ref(field)) {
            Some(view) => Self::of_view(&view.picked(1, 0)),
            None => Ok(Self { ty: field.ty(), length: length as usize, cells: Cells::Placed(field.clone()) }),
        }
    }

    pub fn ty(&self) -> ScalarType {
        self.ty
    }

    pub fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    pub(crate) fn read(&self, indices: Range<usize>, mut visit: impl FnMut(usize, u64)) -> Result<(), StorageError> {
        self.update(indices, |index, bits| {
            visit(index, bits);
            None
        })
    }

    /// Replaces each cell for which `change` gives new bits. An inactive cell that stays zero stays inactive.
    #[inline(always)]
    pub(crate) fn update(
        &self,
        mut indices: Range<usize>,
        mut change: impl FnMut(usize, u64) -> Option<u64>,
    ) -> Result<(), StorageError> {
        assert!(indices.end <= self.length);
        let (first, stride) = match &self.cells {
            Cells::Strided { arena, offset, stride } => (arena.at(*offset), *stride),
            Cells::Placed(field) => {
                return indices.try_for_each(|index| {
                    let at = [i64::from(field.origin()[0]) + index as i64];
                    let old = field.get(&at)?.memory_bits() & u64::MAX >> (64 - 8 * self.ty.size());
                    let new = change(index, old).filter(|&new| new != old);
                    new.map_or(Ok(()), |new| field.set(&at, Scalar::from_memory(self.ty, new)))
                });
            }
        };
        macro_rules! each {
            ($atomic:ty) => {
                for index in indices {
                    // SAFETY: an index within a view's shape addresses an aligned cell, and the arena is held.
                    let cell = unsafe { <$atomic>::from_ptr(first.wrapping_offset(index as isize * stride).cast()) };
                    if let Some(new) = change(index, cell.load(Relaxed) as _) {
                        cell.store(new as _, Relaxed);
                    }
                }
            };
        }
        match self.ty.size() {
            1 => each!(AtomicU8),
            2 => each!(AtomicU16),
            4 => each!(AtomicU32),
            _ => each!(AtomicU64),
        }
        Ok(())
    }
}
