//! The operands of a ufunc, and NumPy's rule for their common type.

use std::borrow::Cow;

use fajin_script::python::value::{Complex, Value};
use fajin_script::taichi::views::{default_type, to_cell};
use fajin_script::{Interp, Result};
use fajin_vm::ScalarType::{self, F64, I64, U1};
use fajin_vm::{Operand, Scalar};

use crate::numpy::Dtype;
use crate::numpy::array::{NumpyArray, to_array};

#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// A number of Python's, which takes the others' type if that is of its kind.
    Weak(&'a Value),
    Cell(Scalar),
    Array(&'a NumpyArray),
}

impl<'a> Input<'a> {
    /// `room` keeps the array that a list becomes.
    #[inline]
    pub fn of(interp: &mut Interp, value: &'a Value, room: &'a mut Option<Box<NumpyArray>>) -> Result<Self> {
        Ok(match value {
            Value::Typed(number) => Self::Cell(number.scalar()),
            _ if value.is_number() => Self::Weak(value),
            _ if let Some(array) = value.downcast() => Self::Array(array),
            _ if value.downcast::<Complex>().is_some() => Self::Weak(value),
            _ => Self::Array(room.insert(to_array(interp, value, None).map(Cow::into_owned)?.into())),
        })
    }

    #[inline]
    pub fn dtype(self) -> Dtype {
        match self {
            Self::Weak(Value::Object(_)) => Dtype::complex(F64),
            Self::Weak(number) => default_type(number).into(),
            Self::Cell(cell) => cell.ty().into(),
            Self::Array(array) => array.dtype(),
        }
    }

    /// It must be real. A number of Python's must fit `ty`.
    #[inline]
    pub fn operand(self, ty: ScalarType) -> Result<Operand<'a>> {
        Ok(match self {
            Self::Weak(number) => Operand::Cell(to_cell(number, ty)?),
            Self::Cell(cell) => Operand::Cell(cell),
            Self::Array(array) if array.shape().is_empty() => Operand::Cell(array.view.get(&[])?),
            Self::Array(array) => Operand::Array(&array.view),
        })
    }

    /// An integer of Python's may become any integer.
    pub fn stays_in_kind_as(self, dtype: Dtype) -> bool {
        self.dtype().stays_in_kind_as(dtype) || matches!(self, Self::Weak(Value::Int(_))) && dtype.kind() == 'u'
    }

    pub fn to_value(self) -> Value {
        match self {
            Self::Weak(number) => number.clone(),
            Self::Cell(cell) => crate::numpy::scalar::scalar(cell),
            Self::Array(array) => array.clone().into(),
        }
    }
}

#[inline]
pub fn common_type(inputs: &[Input]) -> Dtype {
    let (mut weak, mut strong) = (None, None);
    for input in inputs {
        let so_far: &mut Option<Dtype> = if let Input::Weak(_) = input { &mut weak } else { &mut strong };
        *so_far = Some(so_far.map_or(input.dtype(), |so_far| so_far.promote(input.dtype())));
    }
    let generality =
        |dtype: Dtype| u8::from(dtype.part != U1) + u8::from(dtype.part.is_float()) + u8::from(dtype.is_complex);
    match (weak, strong) {
        (Some(weak), Some(strong)) if generality(weak) <= generality(strong) => strong,
        (Some(weak), Some(strong)) if weak.is_complex && strong.part.is_float() => Dtype::complex(strong.part),
        (Some(weak), Some(_)) if generality(weak) == 1 => I64.into(),
        _ => weak.or(strong).unwrap_or(F64.into()),
    }
}
