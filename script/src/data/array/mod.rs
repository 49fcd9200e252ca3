//! NumPy's array, on the VM's strided view. Its single cells are Python's own numbers.

mod convert;
mod dtype;
mod index;

use fajin_vm::storage::View;

pub use self::convert::{cell_value, cells, from_cells, nested_lists, shape_text, to_view};
pub use self::dtype::{Dtype, dtype_name, to_dtype};
pub use self::index::{broadcast, nonzero, subscript};
use crate::eval::Values;
use crate::value::{Iter, Object, Value};
use crate::{Interp, Result, bail};

pub struct NumpyArray {
    pub view: View,
}

impl NumpyArray {
    /// The cells of an array that has one axis.
    pub(super) fn entries(&self) -> Option<Values> {
        let cells = (self.view.shape().len() == 1).then(|| cells(&self.view))?.ok()?;
        Some(cells.into_iter().map(cell_value).collect())
    }
}

impl From<View> for Value {
    fn from(view: View) -> Self {
        Self::object(NumpyArray { view })
    }
}

/// What an operation gives: an array with no axes is a number.
pub fn array_or_number(view: View) -> Result<Value> {
    Ok(if view.shape().is_empty() { cell_value(view.get(&[])?) } else { view.into() })
}

impl Object for NumpyArray {
    fn type_name(&self) -> &str {
        "ndarray"
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let view = &self.view;
        Ok(Some(match name {
            "shape" => Value::tuple(view.shape().iter().map(|&extent| extent.into())),
            "strides" => Value::tuple(view.strides().iter().map(|&stride| stride.into())),
            "ndim" => view.shape().len().into(),
            "size" => view.len().into(),
            "itemsize" => view.ty().size().into(),
            "nbytes" => view.len().saturating_mul(view.ty().size()).into(),
            "dtype" => Dtype::value(view.ty()),
            "T" => view.permuted(&Vec::from_iter((0..view.shape().len()).rev())).into(),
            _ => return Ok(None),
        }))
    }

    fn item(&self, interp: &mut Interp, index: &Value) -> Result<Value> {
        index::read(interp, &self.view, index)
    }

    fn set_item(&self, interp: &mut Interp, index: &Value, value: Value) -> Result<()> {
        index::write(interp, &self.view, index, &value)
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        let Some(length) = self.length() else { bail!(TypeError, "iteration over a 0-d array") };
        let (view, mut rows) = (self.view.clone(), 0..length);
        Ok(Iter::new(move |_| rows.next().map(|row| array_or_number(view.picked(0, row))).transpose()))
    }

    fn length(&self) -> Option<usize> {
        self.view.shape().first().copied()
    }
}
