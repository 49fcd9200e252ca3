//! The memory of a field, and the elements of fields and ndarrays as module scope sees them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fajin_vm::storage::{ScalarField, StorageError, View};
use fajin_vm::{Scalar, ScalarType};
use smallvec::SmallVec;

use super::ndarray::RecordAt;
use super::{Matrix, Struct, Type, storage_error};
use crate::python::eval::Values;
use crate::python::value::Value;
use crate::source::Name;
use crate::{Error, Interp, Result, bail, error};

pub(super) type Index = SmallVec<[i64; 4]>;

/// One scalar field of the VM for each leaf of an element. All have one shape and one origin.
pub struct Stored {
    pub name: Name,
    pub leaves: Box<[ScalarField]>,
    view: OnceLock<Option<Arc<View>>>,
}

impl Stored {
    pub(super) fn new(name: Name, leaves: Box<[ScalarField]>) -> Self {
        Self { name, leaves, view: OnceLock::new() }
    }

    /// Its memory as an array of `ty`, its field's type, indexed from zero. None if strides cannot describe it.
    pub(crate) fn view(&self, ty: &Type) -> Option<&Arc<View>> {
        let view = || match ty {
            Type::Scalar(_) => Some(View::of_fields(&self.leaves)?.split_last(&[])),
            Type::Matrix(shape, _) => Some(View::of_fields(&self.leaves)?.split_last(&shape.extents())),
            Type::Struct(_) => None,
        };
        self.view.get_or_init(|| view().map(Arc::new)).as_ref()
    }

    /// Whether some of it is quantised.
    pub fn is_packed(&self) -> bool {
        self.leaves.iter().any(|leaf| leaf.packing().is_some())
    }

    /// A write out of range has been reported already.
    #[inline]
    fn outcome_of_write(&self, outcome: Result<(), StorageError>) -> Result<()> {
        match outcome {
            Err(StorageError::OutOfRange) => Ok(()),
            outcome => outcome.map_err(|error| storage_error(&self.name, error)),
        }
    }

    pub(crate) fn check_alive(&self) -> Result<()> {
        let mut trees = self.leaves.chunk_by(|one, next| Arc::ptr_eq(one.tree(), next.tree()));
        if trees.any(|leaves| leaves[0].tree().is_destroyed()) {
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
        Ok(Element { range: 0..self.leaves.len(), cells: Cells::Field(self, index) })
    }
}

/// One element of a field or an ndarray, or a member of one, as module scope sees it.
pub struct Element {
    cells: Cells,
    /// Which of the whole element's leaves it has.
    range: Range<usize>,
}

#[derive(Clone)]
enum Cells {
    Field(Arc<Stored>, Index),
    Array(Arc<View>, ArrayIndex),
    Record(Arc<RecordAt>),
}

type ArrayIndex = SmallVec<[usize; 4]>;

/// The index in `view` of one leaf of the element at `outer`.
pub(crate) fn leaf_index(view: &View, outer: &[usize], mut leaf: usize) -> ArrayIndex {
    let mut index = ArrayIndex::from_slice(outer);
    for &extent in view.shape()[outer.len()..].iter().rev() {
        index.insert(outer.len(), leaf % extent);
        leaf /= extent;
    }
    index
}

#[cold]
pub fn array_error(error: StorageError) -> Error {
    match error {
        StorageError::ReadOnly => error!(ValueError, "cannot write to a read-only or broadcast view"),
        StorageError::Destroyed => error!(TaichiRuntimeError, "cannot use an array whose memory is gone")
            .with_help("a view ends with its field's tree, and a host's buffer with the call that it was passed to"),
        _ => error.into(),
    }
}

impl Cells {
    fn ty(&self, leaf: usize) -> ScalarType {
        match self {
            Self::Field(stored, _) => stored.leaves[leaf].ty(),
            Self::Array(view, _) => view.ty(),
            Self::Record(at) => at.record.cells[leaf].0,
        }
    }

    #[inline]
    fn get(&self, leaf: usize) -> Result<Scalar, StorageError> {
        match self {
            Self::Field(stored, index) => stored.leaves[leaf].get(index),
            Self::Array(view, index) => view.get(&leaf_index(view, index, leaf)),
            Self::Record(at) => at.get(leaf),
        }
    }

    #[inline]
    fn set(&self, leaf: usize, value: Scalar) -> Result<()> {
        match self {
            Self::Field(stored, index) => stored.outcome_of_write(stored.leaves[leaf].set(index, value)),
            Self::Array(view, index) => view.set(&leaf_index(view, index, leaf), value).map_err(array_error),
            Self::Record(at) => at.set(leaf, value).map_err(array_error),
        }
    }
}

impl Element {
    /// The axes that `index` leaves over are the element's.
    pub(super) fn of_array(view: Arc<View>, index: ArrayIndex) -> Self {
        Self { range: 0..view.shape()[index.len()..].iter().product(), cells: Cells::Array(view, index) }
    }

    pub(super) fn of_record(at: RecordAt) -> Self {
        Self { range: 0..at.record.cells.len(), cells: Cells::Record(Arc::new(at)) }
    }

    /// The same element in other memory. None if either function gives none.
    pub(super) fn moved(
        &self,
        leaf: &mut dyn FnMut(&ScalarField) -> Option<ScalarField>,
        view: &dyn Fn(&View) -> Option<View>,
    ) -> Option<Self> {
        let cells = match &self.cells {
            Cells::Field(stored, index) => {
                let leaves = stored.leaves.iter().map(leaf).collect::<Option<_>>()?;
                Cells::Field(Arc::new(Stored::new(stored.name.clone(), leaves)), index.clone())
            }
            Cells::Array(array, index) => Cells::Array(Arc::new(view(array)?), index.clone()),
            Cells::Record(at) => Cells::Record(Arc::new(RecordAt { view: view(&at.view)?, record: at.record.clone() })),
        };
        Some(Self { cells, range: self.range.clone() })
    }

    pub(super) fn part(&self, leaves: Range<usize>) -> Self {
        Self { cells: self.cells.clone(), range: self.range.start + leaves.start..self.range.start + leaves.end }
    }

    pub(super) fn check_alive(&self) -> Result<()> {
        let view = match &self.cells {
            Cells::Field(stored, _) => return stored.check_alive(),
            Cells::Array(view, _) => view,
            Cells::Record(at) => &at.view,
        };
        if view.tree().is_destroyed() { Err(array_error(StorageError::Destroyed)) } else { Ok(()) }
    }

    /// A scalar is read now. Anything larger becomes a view.
    pub(super) fn read(self, ty: &Type) -> Result<Value> {
        if let Type::Scalar(_) = ty
            && let Ok(scalar) = self.cells.get(self.range.start)
        {
            return Ok(scalar.into());
        }
        self.check_alive().map(|()| self.into_value(ty))
    }

    /// Like [`Self::read`], with no check that the memory is alive.
    pub(super) fn into_value(self, ty: &Type) -> Value {
        match ty {
            Type::Scalar(_) => self.get(self.range.start),
            Type::Matrix(shape, _) => Matrix::viewing(*shape, self).into(),
            Type::Struct(layout) => Struct::viewing(layout, self),
        }
    }

    fn get(&self, leaf: usize) -> Value {
        self.cells.get(leaf).unwrap_or_else(|_| Scalar::from_int(self.cells.ty(leaf), 0)).into()
    }

    pub(super) fn leaf(&self, leaf: usize) -> Value {
        self.get(self.range.start + leaf)
    }

    pub(super) fn leaves(&self) -> Values {
        self.range.clone().map(|leaf| self.get(leaf)).collect()
    }

    pub(super) fn set(&self, leaves: &[Value]) -> Result<()> {
        match &self.cells {
            Cells::Field(stored, index) if stored.is_packed() => {
                let values = leaves.iter().enumerate().map(|(leaf, value)| self.scalar_for(leaf, value));
                let values = values.collect::<Result<Vec<_>>>()?;
                stored.outcome_of_write(ScalarField::set_together(&stored.leaves[self.range.clone()], index, &values))
            }
            _ => leaves.iter().enumerate().try_for_each(|(leaf, value)| self.set_leaf(leaf, value)),
        }
    }

    pub(super) fn set_leaf(&self, leaf: usize, value: &Value) -> Result<()> {
        self.cells.set(self.range.start + leaf, self.scalar_for(leaf, value)?)
    }

    #[inline]
    fn scalar_for(&self, leaf: usize, value: &Value) -> Result<Scalar> {
        let ty = self.cells.ty(self.range.start + leaf);
        if value.is_float() && !ty.is_float() {
            let holder = if let Cells::Field(..) = self.cells { "a field" } else { "an array" };
            bail!(TypeError, "cannot store a float in {holder} of {ty}");
        }
        value.to_scalar(ty)
    }
}
