//! A strided array over a tree's memory: an ndarray, a dense field, or any slice of either.
//!
//! Invariant: every index within the shape addresses an aligned cell of the tree's root, or of a host's buffer. Each
//! way of making one view from another keeps that, and panics on arguments that would not.

mod foreign;
mod overlap;
mod transfer;
mod typing;

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Arena, Budget, MAX_AXES, ScalarField, StorageError, Tree};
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
    /// Whether its strides hold even along axes of one index or none. See [`View::lent`].
    is_lent: bool,
}

/// The strides of a packed array whose last axis is the fastest.
fn packed_strides(ty: ScalarType, shape: &[usize]) -> Dimensions<i64> {
    let mut strides = Dimensions::from_elem(ty.size() as i64, shape.len());
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis].max(1) as i64);
    }
    strides
}

impl View {
    /// A new packed array. Its extents may be zero.
    pub fn zeros(ty: ScalarType, shape: &[usize], budget: &Arc<Budget>) -> Result<Self, StorageError> {
        Self::allocate(ty, shape, true, budget)
    }

    /// The same, for one whose cells will all be written. Until then they may be those of an earlier array.
    pub fn unset(ty: ScalarType, shape: &[usize], budget: &Arc<Budget>) -> Result<Self, StorageError> {
        Self::allocate(ty, shape, false, budget)
    }

    fn allocate(ty: ScalarType, shape: &[usize], is_zeroed: bool, budget: &Arc<Budget>) -> Result<Self, StorageError> {
        if let Some(&extent) = shape.iter().find(|&&extent| extent > i32::MAX as usize) {
            return Err(StorageError::BadExtent(extent as i128));
        } else if shape.len() > MAX_AXES {
            return Err(StorageError::TooManyAxes);
        }
        let bytes = shape.iter().fold(ty.size() as u128, |bytes, &extent| bytes.saturating_mul(extent as u128));
        let tree = Tree::over(Arena::plain(bytes, is_zeroed, budget)?);
        let (shape, strides) = (shape.into(), packed_strides(ty, shape));
        Ok(Self { tree, ty, offset: 0, shape, strides, read_only: false, is_lent: false })
    }

    /// The packed array that `tree` was allocated for.
    pub fn whole(tree: Arc<Tree>, ty: ScalarType, shape: &[usize]) -> Self {
        let (shape, strides) = (shape.into(), packed_strides(ty, shape));
        let view = Self { tree, ty, offset: 0, shape, strides, read_only: false, is_lent: false };
        assert!(view.tree.is_an_array() && view.len().saturating_mul(ty.size()) <= view.tree.bytes);
        view
    }

    /// The components of a field as one array, indexed from zero, with a last axis that picks the component.
    /// `None` if strides cannot describe them: the field is sparse or blocked, or they are not evenly spaced.
    pub fn of_fields(fields: &[ScalarField]) -> Option<Self> {
        let (first, leaf, spacing) = (fields.first()?, fields.first()?.leaf(), ScalarField::spacing(fields)?);
        if first.is_sparse() || leaf.digits.len() != leaf.shape.len() {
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
            is_lent: false,
        })
    }

    #[inline]
    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    /// The same cells of another tree. `None` unless that has the same layout, and memory of its own.
    pub fn in_tree(&self, tree: &Arc<Tree>) -> Option<Self> {
        (tree.bytes > 0 && tree.has_the_layout_of(&self.tree)).then(|| Self { tree: Arc::clone(tree), ..self.clone() })
    }

    #[inline]
    pub fn ty(&self) -> ScalarType {
        self.ty
    }

    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// In bytes.
    #[inline]
    pub fn strides(&self) -> &[i64] {
        &self.strides
    }

    /// The count of cells.
    pub fn len(&self) -> usize {
        self.shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    #[inline]
    pub fn is_read_only(&self) -> bool {
        self.read_only
    }

    /// See [`Exporter::has_moved`](super::Exporter::has_moved).
    pub fn has_moved(&self) -> bool {
        self.tree.pin().is_some_and(|arena| arena.has_moved())
    }

    /// Whether it is a host's buffer, for one call.
    #[inline]
    pub fn is_lent(&self) -> bool {
        self.is_lent
    }

    /// Whether the axes from `first` on are packed, the last fastest.
    #[inline]
    pub fn is_packed_from(&self, first: usize) -> bool {
        let mut packed = self.ty.size() as i64;
        self.shape[first..].iter().zip(&self.strides[first..]).rev().all(|(&extent, &stride)| {
            let is_packed = extent <= 1 || stride == packed;
            packed = packed.saturating_mul(extent.max(1) as i64);
            is_packed
        })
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
        let mut view = Self { shape: shape.into(), strides: packed_strides(self.ty, shape), ..self.clone() };
        if view.len() != self.len() || self.len() == usize::MAX {
            return None;
        } else if self.is_empty() {
            return Some(view);
        }
        // Each new axis takes its cells from the run of old ones that have been found to lie evenly.
        let mut old = self.shape.iter().zip(&self.strides).rev().filter(|(extent, _)| **extent != 1);
        let (mut run, mut step) = (1, self.ty.size() as i64);
        for (&extent, stride) in shape.iter().zip(&mut view.strides).rev() {
            while run % extent != 0 {
                let (&more, &apart) = old.next()?;
                if run == 1 {
                    step = apart;
                } else if step.checked_mul(run as i64) != Some(apart) {
                    return None;
                }
                run *= more;
            }
            (*stride, step, run) = (step, step.wrapping_mul(extent as i64), run / extent);
        }
        Some(view)
    }

    /// The bytes of a packed last axis as cells of another type. `None` if they would not be whole and aligned.
    pub fn reinterpreted(&self, ty: ScalarType) -> Option<Self> {
        let mut view = Self { ty, ..self.clone() };
        if ty.size() != self.ty.size() {
            let last = self.shape.len().checked_sub(1).filter(|&last| self.is_packed_from(last))?;
            let bytes = Some(self.shape[last] * self.ty.size()).filter(|bytes| bytes % ty.size() == 0)?;
            (view.shape[last], view.strides[last]) = (bytes / ty.size(), ty.size() as i64);
        }
        let first = self.tree.base().wrapping_add(self.offset as usize) as i64;
        let bits = view
            .shape
            .iter()
            .zip(&view.strides)
            .fold(first, |bits, (&extent, stride)| bits | if extent > 1 { *stride } else { 0 });
        (bits % ty.size() as i64 == 0).then_some(view)
    }

    /// The cells whose indices along two axes are equal. Those axes make one, which comes last.
    pub fn diagonal(&self, axes: [usize; 2]) -> Self {
        assert_ne!(axes[0], axes[1]);
        let others = (0..self.shape.len()).filter(|axis| !axes.contains(axis));
        let last = (self.shape[axes[0]].min(self.shape[axes[1]]), self.strides[axes[0]] + self.strides[axes[1]]);
        let (shape, strides) = others.map(|axis| (self.shape[axis], self.strides[axis])).chain([last]).unzip();
        Self { shape, strides, ..self.clone() }
    }

    pub fn broadcasts_to(&self, shape: &[usize]) -> bool {
        let mut extents = self.shape.iter().rev().zip(shape.iter().rev());
        self.shape.len() <= shape.len() && extents.all(|(&own, &wanted)| own == 1 || own == wanted)
    }

    /// Its stride along an axis of a shape that it broadcasts to, which has `rank` axes.
    #[inline]
    pub(crate) fn broadcast_stride(&self, axis: usize, rank: usize) -> i64 {
        let own = (axis + self.shape.len()).checked_sub(rank).filter(|&own| self.shape[own] != 1);
        own.map_or(0, |own| self.strides[own])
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

    pub(crate) fn offset(&self) -> i64 {
        self.offset
    }
}
