//! Views of the host's memory.

use std::sync::Arc;

use super::{Dimensions, View};
use crate::ScalarType;
use crate::storage::{StorageError, Tree};

/// No memory is this large, and sums of so many bytes cannot overflow.
const WIDEST: u128 = 1 << 56;

impl View {
    /// A view of a host's buffer, with strides in bytes. One that repeats a cell along an axis is read-only.
    ///
    /// # Safety
    /// `tree` must be from [`Tree::foreign`]. Until it is destroyed or this view and all that are made from it are out
    /// of use, the cells must be valid, writable unless the view is made read-only, and used in no other way.
    /// The bytes between them must be readable, since a kernel may load a whole vector and discard some lanes.
    pub unsafe fn foreign(
        tree: &Arc<Tree>,
        address: *mut u8,
        ty: ScalarType,
        axes: impl Iterator<Item = (usize, isize)>,
    ) -> Result<Self, StorageError> {
        // NumPy gives any stride to an axis with one index.
        let axes = axes.map(|(extent, stride)| (extent, if extent > 1 { stride } else { 0 }));
        let mut view = Self::lent(tree);
        // SAFETY: the caller's promise is the same.
        unsafe { view.point_at(address, ty, axes, true) }?;
        Ok(Self { is_lent: false, ..view })
    }

    /// A view with no cells, for [`Self::point_at`]. Code for it is chosen by its strides alone, so that a buffer of
    /// one element, or of none, gets the same code as a long one.
    pub fn lent(tree: &Arc<Tree>) -> Self {
        let (shape, strides) = (Dimensions::from_elem(0, 1), Dimensions::from_elem(0, 1));
        Self { tree: Arc::clone(tree), ty: ScalarType::U8, offset: 0, shape, strides, read_only: true, is_lent: true }
    }

    /// Makes it a view of another buffer. After an error it has no cells.
    ///
    /// # Safety
    /// As for [`Self::foreign`].
    #[inline]
    pub unsafe fn point_at(
        &mut self,
        address: *mut u8,
        ty: ScalarType,
        axes: impl Iterator<Item = (usize, isize)>,
        is_writable: bool,
    ) -> Result<(), StorageError> {
        (self.ty, self.offset, self.read_only) = (ty, address.expose_provenance() as i64, !is_writable);
        self.shape.clear();
        self.strides.clear();
        let odd_bits = ty.size() as i64 - 1;
        let (mut longest, mut reach, mut bits, mut is_empty, mut repeats) = (0, 0u128, self.offset, false, false);
        for (extent, stride) in axes {
            let is_sensible = stride as i64 & odd_bits == 0 && (stride.unsigned_abs() as u128) < WIDEST;
            let stride = if extent > 1 || is_sensible { stride as i64 } else { 0 };
            self.shape.push(extent);
            self.strides.push(stride);
            reach = reach.saturating_add(extent.saturating_sub(1) as u128 * u128::from(stride.unsigned_abs()));
            (longest, bits) = (longest.max(extent), bits | stride);
            is_empty |= extent == 0;
            repeats |= extent > 1 && stride == 0;
        }
        self.read_only |= repeats && !is_empty;
        let flaw = if longest > i32::MAX as usize {
            StorageError::BadExtent(longest as i128)
        } else if is_empty || (bits & odd_bits == 0 && reach < WIDEST) {
            return Ok(());
        } else if reach < WIDEST {
            StorageError::Misaligned(ty.size())
        } else {
            StorageError::TooWide
        };
        *self = Self::lent(&self.tree);
        Err(flaw)
    }
}
