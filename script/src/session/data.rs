//! Fields, ndarrays and NumPy arrays, which are all the same to a host.

use std::sync::Arc;

use fajin_vm::storage::{ScalarField, StorageError, View};

use super::Path;
use crate::python::value::Value;
use crate::taichi::data::{Field, Ndarray, Stored, Type, array_error, field_cells, transfer};
use crate::{Interp, Result, bail};

/// Its memory is alive.
pub struct Data {
    pub ty: Type,
    pub(super) cells: Cells,
    pub(super) value: Value,
}

pub(super) enum Cells {
    Field(Arc<Stored>),
    /// With the count of its axes that are not the element's.
    Array(View, usize),
}

impl Data {
    pub(super) fn of(value: Value) -> Result<Option<Self>> {
        let (ty, cells) = if let Some(field) = value.downcast::<Field>() {
            (field.ty.clone(), Cells::Field(field.allocated()?.clone()))
        } else if let Some(array) = value.downcast::<Ndarray>() {
            (array.kind.element_type(), Cells::Array((*array.view).clone(), array.kind.rank()))
        } else if let Some(view) = value.view() {
            (Type::Scalar(view.ty()), Cells::Array(view.clone(), view.shape().len()))
        } else {
            return Ok(None);
        };
        if matches!(&cells, Cells::Array(view, _) if view.tree().is_destroyed()) {
            return Err(array_error(StorageError::Destroyed));
        }
        Ok(Some(Self { ty, cells, value }))
    }

    /// Without the element's axes.
    pub fn shape(&self) -> Vec<usize> {
        match &self.cells {
            Cells::Field(stored) => stored.leaves[0].shape().iter().map(|&extent| extent as usize).collect(),
            Cells::Array(view, rank) => view.shape()[..*rank].to_vec(),
        }
    }

    /// The first index.
    pub fn origin(&self) -> Vec<i32> {
        match &self.cells {
            Cells::Field(stored) => stored.leaves[0].origin().to_vec(),
            Cells::Array(_, rank) => vec![0; *rank],
        }
    }

    /// One for each scalar of a field's element. An array has none.
    pub fn leaves(&self) -> &[ScalarField] {
        if let Cells::Field(stored) = &self.cells { &stored.leaves } else { &[] }
    }

    pub fn is_sparse(&self) -> bool {
        self.leaves().iter().any(ScalarField::is_sparse)
    }

    /// With the element's axes last. None if strides cannot describe it.
    pub fn view(&self) -> Option<&View> {
        match &self.cells {
            Cells::Field(stored) => stored.view(&self.ty).map(|view| &**view),
            Cells::Array(view, _) => (!matches!(self.ty, Type::Struct(_))).then_some(view),
        }
    }
}

impl Interp {
    pub fn data(&self, path: &Path) -> Result<Data> {
        let value = self.find(path)?;
        match Data::of(value.clone())? {
            Some(data) => Ok(data),
            None => bail!(TypeError, "`{}` is a `{}`, not a field or an array", path.as_str(), value.type_name()),
        }
    }

    /// As [`Interp::data`], but it counts as a use, which gives a field of `ti.root` its memory.
    pub fn use_data(&mut self, path: &Path) -> Result<Data> {
        self.find(path)?.downcast::<Field>().map(|field| field.stored(self)).transpose()?;
        self.data(path)
    }

    /// The memory of an ndarray or a dense field, with the element's axes last.
    pub fn shared_view(&mut self, value: &Value) -> Result<Option<View>> {
        Ok(self.as_data(value)?.and_then(|data| data.view().cloned()))
    }

    /// All that have a name and memory.
    pub fn named_data(&mut self) -> Result<Vec<(String, Data)>> {
        for (_, value) in self.named_objects() {
            value.downcast::<Field>().map(|field| field.allocate_if_pending(self)).transpose()?;
        }
        Ok(self.allocated_data())
    }

    pub(super) fn allocated_data(&self) -> Vec<(String, Data)> {
        self.named_objects().into_iter().filter_map(|(name, value)| Some((name, Data::of(value).ok()??))).collect()
    }

    /// Each `View` has the data's shape and then its element's.
    pub fn copy_into_data(&mut self, data: &Data, source: View) -> Result<()> {
        match data.view() {
            Some(view) => self.copy_cells(view, &source),
            None => transfer::copy_with(self, &data.value, &self.array(source), transfer::Inactive::ActivateUnlessZero),
        }
    }

    pub fn copy_out_of_data(&mut self, data: &Data, target: View) -> Result<()> {
        match (data.view(), data.value.downcast::<Field>()) {
            (Some(view), _) => self.copy_cells(&target, view),
            (None, field) => {
                field_cells::copy_out_of_field(self, &target, field.expect("an array of numbers has a view"))
            }
        }
    }

    /// Both hold structs, and each member of the target comes from the source's of the same name.
    pub fn copy_structs_into_data(&mut self, data: &Data, source: Ndarray) -> Result<()> {
        transfer::copy_with(self, &data.value, &Value::object(source), transfer::Inactive::ActivateUnlessZero)
    }

    pub fn copy_structs_out_of_data(&mut self, data: &Data, target: Ndarray) -> Result<()> {
        transfer::copy_with(self, &Value::object(target), &data.value, transfer::Inactive::ActivateUnlessZero)
    }

    /// Destroys each tree that holds a part of it.
    pub fn destroy_data(&mut self, data: &Data) {
        match &data.cells {
            // Most of a field's leaves share a tree, which the first destroys.
            Cells::Field(stored) => stored.leaves.iter().for_each(|leaf| _ = leaf.tree().destroy()),
            Cells::Array(view, _) => _ = view.tree().destroy(),
        }
        self.doubt_instances();
    }
}
