//! A program's fields and arrays as plain numbers, and back.

use bytemuck::Pod;
use fajin_script::python::value::Value;
use fajin_script::taichi::data::Ndarray;
use fajin_script::taichi::views::{shape_text, to_view};
use fajin_script::{Interp, Result, bail};
use fajin_vm::ScalarType;
use fajin_vm::storage::View;

use crate::matrix::Precision;
use crate::memory::filled;

/// `ty` is that of `T`. The last index is the fastest.
pub fn cells<T: Pod>(interp: &mut Interp, view: &View, ty: ScalarType) -> Result<Vec<T>> {
    let view = if view.ty() == ty { view.clone() } else { interp.packed_copy(view, ty)? };
    let mut cells = filled(interp, view.len(), T::zeroed())?;
    view.read_bytes(0, bytemuck::cast_slice_mut(&mut cells))?;
    Ok(cells)
}

/// `ty` is that of `T`.
pub fn view_of<T: Pod>(interp: &Interp, cells: &[T], ty: ScalarType) -> Result<View> {
    let view = interp.unset(ty, &[cells.len()])?;
    view.write_bytes(0, bytemuck::cast_slice(cells))?;
    Ok(view)
}

pub fn floats(interp: &mut Interp, numbers: &[f64], precision: Precision) -> Result<View> {
    let exact = view_of(interp, numbers, ScalarType::F64)?;
    match precision {
        Precision::Single => interp.packed_copy(&exact, ScalarType::F32),
        Precision::Double => Ok(exact),
    }
}

pub fn precision(interp: &Interp, dtype: Option<&Value>) -> Result<Precision> {
    match interp.scalar_type_or(dtype, ScalarType::F32)? {
        ScalarType::F32 => Ok(Precision::Single),
        ScalarType::F64 => Ok(Precision::Double),
        other => bail!(TaichiRuntimeError, "a sparse matrix holds f32 or f64, not {other}"),
    }
}

pub struct Vector {
    pub numbers: Vec<f64>,
    pub kind: Kind,
}

/// What the result of an operation on a vector is.
#[derive(Clone, Copy)]
pub struct Kind {
    /// Otherwise it is NumPy's array.
    is_ndarray: bool,
    pub precision: Precision,
}

impl Vector {
    /// Any shape with so many cells will do, such as that of a grid or of a field of vectors.
    pub fn of(interp: &mut Interp, value: &Value, length: usize, of_matrix: Precision) -> Result<Self> {
        if value.is_number() || value.is_none() {
            return Err(value.expected("a field or an array"));
        }
        let view = to_view(interp, value, None)?;
        if view.len() != length {
            let shape = shape_text(view.shape());
            bail!(TaichiRuntimeError, "the matrix needs a vector of {length} numbers, not one of shape {shape}");
        }
        let is_ndarray = value.downcast::<Ndarray>().is_some();
        let precision = match view.ty() {
            ScalarType::F32 if is_ndarray => Precision::Single,
            ScalarType::F64 if is_ndarray => Precision::Double,
            _ => of_matrix,
        };
        Ok(Self { numbers: cells(interp, &view, ScalarType::F64)?, kind: Kind { is_ndarray, precision } })
    }
}

impl Kind {
    pub fn numpy(precision: Precision) -> Self {
        Self { is_ndarray: false, precision }
    }

    pub fn can_hold(self, numbers: &[f64]) -> bool {
        numbers.iter().fold(true, |all, &number| all & self.precision.round(number).is_finite())
    }

    pub fn make(self, interp: &mut Interp, numbers: &[f64]) -> Result<Value> {
        let array = floats(interp, numbers, self.precision).map(|view| interp.array(view))?;
        if !self.is_ndarray {
            return Ok(array);
        }
        let make = interp.module_member("taichi", "ndarray")?;
        let ndarray = interp.call_with(&make, &[self.precision.scalar_type().into(), numbers.len().into()])?;
        interp.call_method(&ndarray, "from_numpy", &[array]).map(|_| ndarray)
    }
}
