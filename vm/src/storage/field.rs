//! One scalar of a tree, as a field: its layout, and access from the host.

use std::sync::Arc;

use super::Tree;
use crate::exec::{read_cell, write_cell};
use crate::{OutOfRange, Scalar, ScalarType};

/// Where the cells of a field lie in its tree. Fields with equal leaves can share compiled code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub ty: ScalarType,
    /// The first cell's byte.
    pub offset: u64,
    /// Outermost in memory first.
    pub digits: Vec<Digit>,
    pub shape: Vec<u32>,
    /// The first cell's index.
    pub origin: Vec<i32>,
}

/// The part of an index that one node consumes: `(index[axis] - origin[axis]) / weight % extent`.
/// Nested dense nodes are thus one strided array, with an axis for each digit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digit {
    pub axis: usize,
    pub extent: u32,
    pub weight: u32,
    /// In bytes.
    pub stride: u64,
}

/// A handle that keeps its tree alive.
#[derive(Clone)]
pub struct ScalarField {
    tree: Arc<Tree>,
    leaf: Arc<Leaf>,
}

impl ScalarField {
    pub(super) fn new(tree: Arc<Tree>, leaf: Arc<Leaf>) -> Self {
        Self { tree, leaf }
    }

    pub fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }

    pub fn leaf(&self) -> &Arc<Leaf> {
        &self.leaf
    }

    pub fn ty(&self) -> ScalarType {
        self.leaf.ty
    }

    pub fn shape(&self) -> &[u32] {
        &self.leaf.shape
    }

    pub fn origin(&self) -> &[i32] {
        &self.leaf.origin
    }

    /// `None` if the index is out of range or has the wrong length.
    pub fn get(&self, index: &[i64]) -> Option<Scalar> {
        // SAFETY: `cell` gives only aligned cells of the tree, which `self` keeps alive.
        self.cell(index).map(|cell| unsafe { read_cell(cell, self.ty()) })
    }

    /// Casts `value` to the field's type. `None`, and no write, if the index is out of range or has the wrong length.
    pub fn set(&self, index: &[i64], value: Scalar) -> Option<()> {
        // SAFETY: as in `get`.
        self.cell(index).map(|cell| unsafe { write_cell(cell, value.cast(self.ty())) })
    }

    pub fn fill(&self, value: Scalar) {
        let value = value.cast(self.ty());
        // SAFETY: the digits of a leaf reach only aligned cells of the tree, which `self` keeps alive.
        each_cell(self.first_cell(), &self.leaf.digits, &mut |cell| unsafe { write_cell(cell, value) });
    }

    /// The program's index in a report about this field.
    pub fn index_of(&self, report: &OutOfRange) -> Vec<i64> {
        let mut index: Vec<i64> = self.origin().iter().map(|&origin| origin.into()).collect();
        let mut digits = self.leaf.digits.iter();
        for &(value, axis) in &report.indices {
            // An axis of an access spans several digits when the compiler has merged neighbours.
            let (mut rest, mut span) = (i64::from(value), i64::from(axis.extent));
            for digit in digits.by_ref() {
                span = (span / i64::from(digit.extent)).max(1);
                index[digit.axis] += i64::from(digit.weight) * rest.div_euclid(span);
                rest = rest.rem_euclid(span);
                if span == 1 {
                    break;
                }
            }
        }
        index
    }

    fn first_cell(&self) -> *mut u8 {
        self.tree.base().wrapping_add(self.leaf.offset as usize)
    }

    fn cell(&self, index: &[i64]) -> Option<*mut u8> {
        let leaf = &*self.leaf;
        let relative = |axis: usize| u32::try_from(index[axis].checked_sub(leaf.origin[axis].into())?).ok();
        let inside = |axis: usize| relative(axis).is_some_and(|relative| relative < leaf.shape[axis]);
        if index.len() != leaf.shape.len() || !(0..index.len()).all(inside) {
            return None;
        }
        leaf.digits.iter().try_fold(self.first_cell(), |cell, digit| {
            let position = relative(digit.axis)? / digit.weight % digit.extent;
            Some(cell.wrapping_add(position as usize * digit.stride as usize))
        })
    }
}

fn each_cell(first: *mut u8, digits: &[Digit], visit: &mut impl FnMut(*mut u8)) {
    let Some((digit, inner)) = digits.split_first() else { return visit(first) };
    for cell in (0..digit.extent as usize).map(|position| first.wrapping_add(position * digit.stride as usize)) {
        if inner.is_empty() { visit(cell) } else { each_cell(cell, inner, visit) }
    }
}
