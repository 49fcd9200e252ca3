//! A strided array over a tree's memory: an ndarray, a dense field, or any slice of either.
//!
//! Invariant: every index within the shape addresses an aligned cell of the tree's root, or of a host's buffer. Each
//! way of making one view from another keeps that, and panics on arguments that would not.

mod transfer;
mod typing;

use std::sync::Arc;

use smallvec::SmallVec;
pub(super) use transfer::each_offset;

use super::{Budget, NodeId, ScalarField, StorageError, Tree, TreePlan};
use crate::ScalarType;

type Dimensions<T> = SmallVec<[T; 6]>;

/// It keeps its memory alive, unless that is a field's and the tree is destroyed.
#[derive(Clone)]
pub struct View {
    tree: Arc<Tree>,
    ty: ScalarType,
    /// The byte of the cell whose indices are all zero.
    offset: i64,
    shape: Dimensions<usize>,
    /// In bytes.
    strides: Dimensions<i64>,
    read_only: bool,
}

/// The strides of a packed array whose last axis is the fastest.
fn packed_strides(ty: ScalarType, shape: &[usize]) -> Dimensions<i64> {
    let stride = |axis: usize| {
        shape[axis + 1..].iter().fold(ty.size() as i64, |stride, &extent| stride.saturating_mul(extent.max(1) as i64))
    };
    (0..shape.len()).map(stride).collect()
}

impl View {
    /// A new packed array. Its extents may be zero.
    pub fn zeros(ty: ScalarType, shape: &[usize], budget: &Arc<Budget>) -> Result<Self, StorageError> {
        let is_empty = shape.contains(&0);
        if let Some(&extent) = shape.iter().find(|&&extent| extent > i32::MAX as usize) {
            return Err(StorageError::BadExtent(extent as i128));
        }
        let axes: Vec<_> = shape.iter().map(|&extent| if is_empty { 1 } else { extent as i64 }).enumerate().collect();
        let mut plan = TreePlan::new(Arc::clone(budget));
        let node = plan.dense(NodeId::ROOT, &axes)?;
        plan.place(node, ty, &[])?;
        Ok(Self {
            tree: plan.allocate()?,
            ty,
            offset: 0,
            shape: shape.into(),
            strides: packed_strides(ty, shape),
            read_only: false,
        })
    }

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
        // The stride of an axis with one index means nothing, and hosts give anything.
        let axes = axes.map(|(extent, stride)| (extent, if extent > 1 { stride as i64 } else { 0 }));
        let (shape, strides): (Dimensions<_>, Dimensions<_>) = axes.unzip();
        let offset = address.expose_provenance() as i64;
        let mut view = Self { tree: Arc::clone(tree), ty, offset, shape, strides, read_only: false };
        if let Some(&extent) = view.shape.iter().find(|&&extent| extent > i32::MAX as usize) {
            return Err(StorageError::BadExtent(extent as i128));
        } else if view.is_empty() {
            return Ok(view);
        }
        let mut reach = 0u128;
        for (&extent, &stride) in view.shape.iter().zip(&view.strides) {
            reach += (extent as u128 - 1) * u128::from(stride.unsigned_abs());
            view.read_only |= extent > 1 && stride == 0;
        }
        if view.strides.iter().fold(offset, |bits, stride| bits | stride) & (ty.size() as i64 - 1) != 0 {
            return Err(StorageError::Misaligned(ty.size()));
        }
        if reach >> 56 == 0 { Ok(view) } else { Err(StorageError::TooWide) }
    }

    /// The components of a field as one array, indexed from zero, with a last axis that picks the component.
    /// `None` if strides cannot describe them: the field is sparse or blocked, or they are not evenly spaced.
    pub fn of_fields(fields: &[ScalarField]) -> Option<Self> {
        let (first, leaf) = (fields.first()?, fields.first()?.leaf());
        let spacing =
            fields.get(1).map_or(leaf.ty.size() as i64, |second| second.leaf().offset as i64 - leaf.offset as i64);
        let is_in_step = |(number, field): (i64, &ScalarField)| {
            let other = field.leaf();
            let is_alike =
                field.has_values() && other.gates.is_empty() && other.ty == leaf.ty && other.digits == leaf.digits;
            is_alike
                && Arc::ptr_eq(field.tree(), first.tree())
                && other.offset as i64 == leaf.offset as i64 + number * spacing
        };
        if !(0..).zip(fields).all(is_in_step) || leaf.digits.len() != leaf.shape.len() {
            return None;
        }
        let mut strides = Dimensions::from_elem(spacing, leaf.shape.len() + 1);
        leaf.digits.iter().for_each(|digit| strides[digit.axis] = digit.stride as i64);
        let shape = leaf.shape.iter().map(|&extent| extent as usize).chain([fields.len()]).collect();
        Some(Self {
            tree: Arc::clone(first.tree()),
            ty: leaf.ty,
            offset: leaf.offset as i64,
            shape,
            strides,
            read_only: false,
        })
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn ty(&self) -> ScalarType {
        self.ty
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In bytes.
    pub fn strides(&self) -> &[i64] {
        &self.strides
    }

    /// The count of cells.
    pub fn len(&self) -> usize {
        self.shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// Whether the axes from `first` on are packed, the last fastest.
    pub fn is_packed_from(&self, first: usize) -> bool {
        let (shape, strides) = (&self.shape[first..], &self.strides[first..]);
        shape
            .iter()
            .zip(strides)
            .zip(packed_strides(self.ty, shape))
            .all(|((&extent, &stride), packed)| extent <= 1 || stride == packed)
    }

    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// Axis `n` of the result is axis `order[n]` of this.
    pub fn permuted(&self, order: &[usize]) -> Self {
        assert!(order.len() == self.shape.len() && (0..order.len()).all(|axis| order.contains(&axis)));
        let (shape, strides) = order.iter().map(|&axis| (self.shape[axis], self.strides[axis])).unzip();
        Self { shape, strides, ..self.clone() }
    }

    /// `count` indices along an axis, from `start` on and `step` apart.
    pub fn sliced(&self, axis: usize, start: usize, step: i64, count: usize) -> Self {
        let mut view = self.clone();
        view.shape[axis] = count;
        if count > 0 {
            let last = start as i128 + i128::from(step) * (count as i128 - 1);
            assert!(step != 0 && start < self.shape[axis] && (0..self.shape[axis] as i128).contains(&last));
            view.offset = view.offset.wrapping_add((start as i64).wrapping_mul(self.strides[axis]));
            view.strides[axis] = view.strides[axis].wrapping_mul(if count > 1 { step } else { 1 });
        }
        view
    }

    /// Fixes the index along an axis, which disappears.
    pub fn picked(&self, axis: usize, index: usize) -> Self {
        let mut view = self.sliced(axis, index, 1, 1);
        view.shape.remove(axis);
        view.strides.remove(axis);
        view
    }

    /// Inserts an axis of extent 1.
    pub fn with_axis(&self, axis: usize) -> Self {
        let mut view = self.clone();
        view.shape.insert(axis, 1);
        view.strides.insert(axis, 0);
        view
    }

    /// By NumPy's rule. The result is read-only if it repeats a cell. `None` if the shapes do not agree.
    pub fn broadcast_to(&self, shape: &[usize]) -> Option<Self> {
        let added = shape.len().checked_sub(self.shape.len())?;
        let stride = |(axis, &extent): (usize, &usize)| match axis.checked_sub(added) {
            Some(own) if self.shape[own] == extent => Some(self.strides[own]),
            Some(own) if self.shape[own] != 1 => None,
            _ => Some(0),
        };
        let view = Self {
            strides: shape.iter().enumerate().map(stride).collect::<Option<_>>()?,
            shape: shape.into(),
            ..self.clone()
        };
        Some(if view.len() > self.len() { view.read_only() } else { view })
    }

    /// The same cells in the same order, in another shape. `None` if the counts differ, or if only a copy would do.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let view = Self { shape: shape.into(), strides: packed_strides(self.ty, shape), ..self.clone() };
        (view.len() == self.len() && (self.is_empty() || self.is_packed_from(0))).then_some(view)
    }

    /// Replaces the last axis by several, such as a matrix field's components by its rows and columns.
    pub fn split_last(&self, extents: &[usize]) -> Self {
        let mut view = self.clone();
        let (count, mut stride) = view.shape.pop().zip(view.strides.pop()).expect("there is an axis to split");
        assert_eq!(extents.iter().fold(1usize, |cells, &extent| cells.saturating_mul(extent)), count);
        let rank = view.shape.len();
        for &extent in extents.iter().rev() {
            view.shape.insert(rank, extent);
            view.strides.insert(rank, stride);
            stride = stride.wrapping_mul(extent as i64);
        }
        view
    }

    /// The bytes of the tree from the lowest cell to the highest.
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

    pub(crate) fn offset(&self) -> i64 {
        self.offset
    }

    /// Whether the two may share a cell. Views that interleave count as overlapping.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (own, other) = (self.addresses(), other.addresses());
        own.start < other.end && other.start < own.end
    }

    /// Whether each index leads to one cell in both.
    pub fn is(&self, other: &Self) -> bool {
        (self.ty, self.addresses(), &self.shape, &self.strides)
            == (other.ty, other.addresses(), &other.shape, &other.strides)
    }

    /// Whether it may share a cell with a field of the tree, as a host's buffer can that points into one.
    pub fn lies_in(&self, tree: &Tree) -> bool {
        let (own, base) = (self.addresses(), tree.base());
        own.start < base + tree.layout.blocks[0].bytes as usize && base < own.end
    }

    fn addresses(&self) -> std::ops::Range<usize> {
        let (span, base) = (self.span(), self.tree.base());
        base.wrapping_add(span.start as usize)..base.wrapping_add(span.end as usize)
    }

    /// Whether the two are the same cells of their trees.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        (self.ty, self.offset, &self.shape, &self.strides) == (other.ty, other.offset, &other.shape, &other.strides)
    }
}
