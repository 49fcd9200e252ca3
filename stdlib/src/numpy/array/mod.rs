//! NumPy's array, on the VM's strided view. Its single cells are Python's own numbers.

mod arithmetic;
mod cells;
mod dtype;
mod index;
mod print;
mod reduce;
mod special;

use fajin_vm::storage::View;

pub use self::arithmetic::{beats, real_type, unify};
pub use self::cells::{map_cells, zip_cells};
pub use self::dtype::{DTYPE, Dtype, to_dtype};
pub use self::index::{broadcast, nonzero};
pub use self::reduce::{Reduction, accumulate, reduce};
use fajin_script::python::value::{BuiltinType, Iter, Object, Value};
use fajin_script::taichi::data::Matrix;
use fajin_script::taichi::views::cell_value;
use fajin_script::{Interp, Operator, Result, bail};

pub struct NumpyArray {
    pub view: View,
}

pub fn array(view: View) -> Value {
    Value::object(NumpyArray { view })
}

/// What an operation gives: an array with no axes is a number.
pub fn array_or_number(view: View) -> Result<Value> {
    Ok(if view.shape().is_empty() { cell_value(view.get(&[])?) } else { array(view) })
}

pub static NDARRAY: BuiltinType = BuiltinType::new("ndarray", "An array of any shape, whose cells have one type.")
    .with_protocols(BuiltinType::MUTABLE)
    .with_methods(special::METHODS)
    .with_attributes("shape dtype strides ndim size itemsize nbytes T")
    .made_by(super::arrays::zeros)
    .extended_by(|interp| {
        let numpy = Value::Module(interp.import(super::LIBRARY.name)?);
        interp.attribute(&numpy, "_ArrayMembers")
    });

impl Object for NumpyArray {
    fn builtin_type(&self) -> &'static BuiltinType {
        &NDARRAY
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        print::repr(interp, &self.view)
    }

    /// In a kernel, and on the right of a matrix, the array is a matrix too.
    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        let this = array(self.view.clone());
        let is_matrix =
            interp.is_run_time(other) || matches!(other, Value::Matrix(_)) && (reflected || interp.is_staging());
        if is_matrix && let Some((shape, entries)) = Matrix::parts_of(&this)? {
            let this = Matrix::new(interp, shape, entries)?.into();
            return if reflected { interp.binary(op, other, &this) } else { interp.binary(op, &this, other) }.map(Some);
        }
        if !other.is_number() && !index::is_array(other) {
            return Ok(None);
        }
        let (left, right) = if reflected { (other, &this) } else { (&this, other) };
        array_or_number(arithmetic::binary(interp, op, left, right)?).map(Some)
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
            "T" => array(super::arrays::reversed(view)),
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

    fn update(&self, interp: &mut Interp, op: Operator, other: &Value) -> Result<bool> {
        arithmetic::update(interp, op, &self.view, other).map(|()| true)
    }

    fn view(&self) -> Option<&View> {
        Some(&self.view)
    }

    fn length(&self) -> Option<usize> {
        self.view.shape().first().copied()
    }
}
