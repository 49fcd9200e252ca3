//! Python's operators on arrays and scalars.

use fajin_script::python::value::{Small, Value};
use fajin_script::{Interp, Operator, Result};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::{F32, F64};

use super::operands::Input;
use super::out::{Options, deliver};
use super::table::for_operator;
use crate::numpy::array::{NumpyArray, is_array_like, to_array};
use crate::numpy::linalg;
use crate::numpy::scalar::scalar;

/// A short cut for loops over cells: a float of NumPy's with another of its type, or with a number of Python's.
#[inline(always)]
fn on_cells(op: Operator, [left, right]: [&Value; 2]) -> Option<Scalar> {
    let ((Value::Typed(own), _) | (_, Value::Typed(own))) = (left, right) else { return None };
    let ty = Some(own.scalar().ty()).filter(|ty| matches!(ty, F32 | F64))?;
    let float = |operand: &Value| match *operand {
        Value::Typed(number) if number.scalar().ty() == ty => Some(Small::float(number.scalar().to_float())),
        _ => Small::of(operand).map(|number| Small::float(Scalar::from_float(ty, number.to_float()).to_float())),
    };
    // Rounding twice does no harm, since `f64` has over twice the digits of `f32`.
    float(left)?.apply(op, float(right)?).map(|result| Scalar::from_float(ty, result.to_float()))
}

/// For a scalar on either side.
pub fn operate(interp: &mut Interp, op: Operator, [left, right]: [&Value; 2]) -> Result<Option<Value>> {
    if let Some(cell) = on_cells(op, [left, right]) {
        return Ok(Some(scalar(cell)));
    }
    let Some(ufunc) = for_operator(op).filter(|_| is_array_like(left) && is_array_like(right)) else { return Ok(None) };
    let [left_room, right_room] = &mut [None, None];
    let inputs = [Input::of(interp, left, left_room)?, Input::of(interp, right, right_room)?];
    ufunc.apply(interp, &inputs, Options::default()).map(Some)
}

pub fn operate_on(
    interp: &mut Interp,
    op: Operator,
    array: &NumpyArray,
    other: &Value,
    reflected: bool,
) -> Result<Value> {
    let Some(ufunc) = for_operator(op) else {
        let other = &*to_array(interp, other, None)?;
        return linalg::matmul(interp, if reflected { [other, array] } else { [array, other] });
    };
    let room = &mut None;
    let (own, other) = (Input::Array(array), Input::of(interp, other, room)?);
    ufunc.apply(interp, &if reflected { [other, own] } else { [own, other] }, Options::default())
}

/// `array op= other`
pub fn update(interp: &mut Interp, op: Operator, array: &NumpyArray, other: &Value) -> Result<()> {
    let (options, room) = (Options { out: Some(array), ..Options::default() }, &mut None);
    match for_operator(op) {
        Some(ufunc) => {
            let inputs = [Input::Array(array), Input::of(interp, other, room)?];
            ufunc.apply(interp, &inputs, options).map(drop)
        }
        None => {
            operate_on(interp, op, array, other, false).and_then(|product| deliver(interp, product, options)).map(drop)
        }
    }
}
