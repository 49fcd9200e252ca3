//! The array that a result goes to, if the caller names one.

use fajin_script::python::value::Value;
use fajin_script::taichi::views::shape_text;
use fajin_script::{Interp, Result, bail};

use crate::numpy::Dtype;
use crate::numpy::array::{NumpyArray, check_writable, common_shape, to_array};

#[derive(Clone, Copy, Default)]
pub(super) struct Options<'a> {
    pub out: Option<&'a NumpyArray>,
    pub dtype: Option<Dtype>,
    /// Whether a cast to `dtype` or to `out` may go to a lesser kind.
    pub is_unsafe: bool,
}

pub(super) fn check_out(
    interp: &Interp,
    out: &NumpyArray,
    result: Dtype,
    shape: &[usize],
    options: Options,
) -> Result<()> {
    check_writable(interp, out)?;
    if !options.is_unsafe && !result.stays_in_kind_as(out.dtype()) {
        bail!(TypeError, "the result is {}, which an array of {} cannot hold", result.name(), out.dtype().name());
    } else if *common_shape([shape, out.shape()].into_iter())? != *out.shape() {
        bail!(
            ValueError,
            "a result of shape {} does not fit an array of shape {}",
            shape_text(shape),
            shape_text(out.shape())
        );
    }
    Ok(())
}

#[inline]
pub(super) fn deliver(interp: &mut Interp, result: Value, options: Options) -> Result<Value> {
    let Some(out) = options.out else { return Ok(result) };
    let result = to_array(interp, &result, None)?;
    check_out(interp, out, result.dtype(), result.shape(), options)?;
    out.copy_from(interp, &result).map(Value::from)
}

/// Puts a finished result into `out`, and gives whichever the caller gets.
pub fn with_out(interp: &mut Interp, result: Value, out: Option<&Value>) -> Result<Value> {
    let Some((value, out)) = out.map(out_array).transpose()? else { return Ok(result) };
    if let Some(shape) = Some(to_array(interp, &result, None)?.shape()).filter(|&shape| shape != out.shape()) {
        bail!(ValueError, "`out` has the shape {}, and the result {}", shape_text(out.shape()), shape_text(shape));
    }
    deliver(interp, result, Options { out: Some(out), is_unsafe: true, dtype: None }).map(|_| value.clone())
}

pub(super) fn out_array(out: &Value) -> Result<(&Value, &NumpyArray)> {
    let out = if let Value::Tuple(items) = out
        && let [only] = &**items
    {
        only
    } else {
        out
    };
    out.downcast().map(|array| (out, array)).ok_or_else(|| out.expected("an array as `out`"))
}
