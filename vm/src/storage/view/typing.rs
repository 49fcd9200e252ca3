//! Finds the type that code for a view should be compiled with, and checks a view against a type at launch.

use super::View;
use crate::bytecode::ViewType;

impl ViewType {
    /// For a view whose last `element_rank` axes are meant as its element. If those are not packed, they are
    /// dimensions like the others. Only a stride of one element is compiled in.
    pub fn of(view: &View, element_rank: usize) -> Self {
        let outer = view.shape().len() - element_rank;
        let dimensions = if view.is_packed_from(outer) { outer } else { view.shape().len() };
        let (cell_bytes, element_bytes) = (view.ty().size() as u64, element_bytes(view, dimensions));
        let has_stride = |axis: usize| view.shape()[axis] > 1 || (view.is_lent && view.strides()[axis] != 0);
        let is_unit = |&axis: &usize| view.strides()[axis] == element_bytes as i64 && has_stride(axis);
        let unit_axis = (0..dimensions).rfind(is_unit).or(dimensions.checked_sub(1).filter(|&last| !has_stride(last)));
        let strides = (0..dimensions).map(|axis| if Some(axis) == unit_axis { element_bytes } else { 0 }).collect();
        Self { cell_bytes, element_bytes, strides, is_huge: is_huge(view), is_written: false }
    }

    #[inline]
    pub(crate) fn accepts(&self, view: &View) -> bool {
        let dimensions = self.strides.len();
        let dimension_fits = |axis: usize| {
            let (extent, fixed) = (view.shape()[axis], self.strides[axis]);
            extent <= i32::MAX as usize && (fixed == 0 || extent <= 1 || view.strides()[axis] == fixed as i64)
        };
        dimensions <= view.shape().len()
            && (0..dimensions).all(dimension_fits)
            && view.is_packed_from(dimensions)
            && (view.ty().size() as u64, element_bytes(view, dimensions)) == (self.cell_bytes, self.element_bytes)
            && (self.is_huge || !is_huge(view))
            && !(self.is_written && view.is_read_only())
    }
}

fn element_bytes(view: &View, dimensions: usize) -> u64 {
    view.shape()[dimensions..]
        .iter()
        .fold(view.ty().size() as u64, |bytes, &extent| bytes.saturating_mul(extent as u64))
}

fn is_huge(view: &View) -> bool {
    let span = view.span();
    span.end - span.start > u32::MAX.into()
}
