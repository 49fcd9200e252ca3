//! The memory of a field, and its elements as module scope sees them.

use std::ops::Range;
use std::sync::Arc;

use fajin_vm::Scalar;
use fajin_vm::storage::{ScalarField, StorageError};
use smallvec::SmallVec;

use super::{Matrix, Struct, Type, storage_error};
use crate::eval::Values;
use crate::source::Name;
use crate::value::Value;
use crate::{Interp, Result, bail};

pub(super) type Index = SmallVec<[i64; 4]>;

/// One scalar field of the VM for each leaf of an element. All have one shape and one origin.
pub struct Stored {
    pub name: Name,
    pub leaves: Box<[ScalarField]>,
}

impl Stored {
    pub(super) fn check_alive(&self) -> Result<()> {
        let mut trees = self.leaves.chunk_by(|one, next| Arc::ptr_eq(one.tree(), next.tree()));
        if trees.any(|leaves| leaves[0].tree().usage().is_none()) {
            return Err(storage_error(&self.name, StorageError::Destroyed));
        }
        Ok(())
    }

    /// One that is out of range is reported, reads zero and ignores writes.
    pub(super) fn element(self: Arc<Self>, interp: &mut Interp, index: Index) -> Result<Element> {
        let (first, shape) = (self.leaves[0].origin(), self.leaves[0].shape());
        let is_inside = |axis: usize| (0..shape[axis].into()).contains(&index[axis].saturating_sub(first[axis].into()));
        if !(0..index.len()).all(is_inside) {
            self.check_alive()?;
            interp.stray_on_host(&self.leaves[0], &index)?;
        }
        Ok(Element { range: 0..self.leaves.len(), stored: self, index })
    }
}

/// One element of a field, or a member of one, as module scope sees it.
pub struct Element {
    stored: Arc<Stored>,
    range: Range<usize>,
    index: Index,
}

impl Element {
    pub(super) fn part(&self, leaves: Range<usize>) -> Self {
        let range = self.range.start + leaves.start..self.range.start + leaves.end;
        Self { stored: self.stored.clone(), range, index: self.index.clone() }
    }

    /// Like [`Self::into_value`], but an error if the field has been destroyed.
    pub(super) fn read(self, ty: &Type) -> Result<Value> {
        if let (Type::Scalar(_), Ok(scalar)) = (ty, self.stored.leaves[self.range.start].get(&self.index)) {
            return Ok(scalar.into());
        }
        self.stored.check_alive().map(|()| self.into_value(ty))
    }

    /// A scalar is read now. Anything larger becomes a view.
    pub(super) fn into_value(self, ty: &Type) -> Value {
        match ty {
            Type::Scalar(_) => self.get(&self.stored.leaves[self.range.start]),
            Type::Matrix(shape, _) => Matrix::viewing(*shape, self).into(),
            Type::Struct(layout) => Struct::viewing(layout, self),
        }
    }

    fn get(&self, field: &ScalarField) -> Value {
        field.get(&self.index).unwrap_or(Scalar::from_int(field.ty(), 0)).into()
    }

    pub(super) fn leaves(&self) -> Values {
        self.stored.leaves[self.range.clone()].iter().map(|field| self.get(field)).collect()
    }

    pub(super) fn set(&self, leaves: &[Value]) -> Result<()> {
        leaves.iter().enumerate().try_for_each(|(leaf, value)| self.set_leaf(leaf, value))
    }

    pub(super) fn set_leaf(&self, leaf: usize, value: &Value) -> Result<()> {
        let field = &self.stored.leaves[self.range.start + leaf];
        if matches!(value, Value::Float(_)) && !field.ty().is_float() {
            bail!(TypeError, "cannot store a float in a field of {}", field.ty());
        }
        match field.set(&self.index, value.to_scalar(field.ty())?) {
            Err(StorageError::OutOfRange) => Ok(()),
            outcome => outcome.map_err(|error| storage_error(&self.stored.name, error)),
        }
    }
}
