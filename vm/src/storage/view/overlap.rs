//! Whether two views share memory.

use super::View;
use crate::storage::Tree;

impl View {
    /// The bytes of the tree from the lowest cell to the highest.
    #[inline]
    pub(crate) fn span(&self) -> std::ops::Range<i64> {
        let reaches =
            self.shape.iter().zip(&self.strides).map(|(&extent, stride)| (extent as i64 - 1).wrapping_mul(*stride));
        let first = self.offset..self.offset + self.ty.size() as i64;
        if self.is_empty() {
            0..0
        } else {
            reaches.fold(first, |span, reach| span.start + reach.min(0)..span.end + reach.max(0))
        }
    }

    /// Whether the two may share a cell. Views that interleave count as overlapping.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (self.addresses(), other.addresses());
        own.start < other.end && other.start < own.end
    }

    /// As [`Self::overlaps`], but it also knows views that take different parts of each element, such as two columns.
    pub fn may_share_cells(&self, other: &Self) -> bool {
        // Where its cells are within each period, if axes that step by whole periods are left out.
        let phase = |view: &Self, period: i64| {
            let reaches = view.shape.iter().zip(&view.strides).filter(|(_, stride)| *stride % period != 0);
            let reaches = reaches.map(|(&extent, stride)| (extent as i64 - 1) * stride);
            let first = view.tree.base().wrapping_add(view.offset as usize) as i64;
            reaches
                .fold((first, view.ty.size() as i64), |(low, width), reach| (low + reach.min(0), width + reach.abs()))
        };
        let interleave = |period: i64| {
            let ((own, own_width), (theirs, their_width)) = (phase(self, period), phase(other, period));
            (own_width..=period - their_width).contains(&(theirs - own).rem_euclid(period))
        };
        self.overlaps(other) && !self.strides.iter().any(|stride| *stride != 0 && interleave(stride.abs()))
    }

    /// Whether each index leads to one cell in both.
    pub fn is(&self, other: &Self) -> bool {
        (self.ty, self.addresses(), &self.shape, &self.strides)
            == (other.ty, other.addresses(), &other.shape, &other.strides)
    }

    /// Whether it may share a cell with a field of the tree, as a host's buffer can that points into one.
    pub fn lies_in(&self, tree: &Tree) -> bool {
        let (own, tree) = (self.addresses(), tree.addresses());
        own.start < tree.end && tree.start < own.end
    }

    /// From its lowest cell to its highest.
    #[inline]
    pub fn addresses(&self) -> std::ops::Range<usize> {
        let (span, base) = (self.span(), self.tree.base());
        base.wrapping_add(span.start as usize)..base.wrapping_add(span.end as usize)
    }

    /// Whether the two are the same cells of their trees.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        (self.ty, self.offset, &self.shape, &self.strides) == (other.ty, other.offset, &other.shape, &other.strides)
    }
}
