//! The special methods that arrays and scalars share.

use fajin_script::python::value::{Args, Complex, Value};
use fajin_script::taichi::views::position_on_axis;
use fajin_script::{Comparison, Interp, Result, bail};

use super::{NumpyArray, is_array_like};
use crate::numpy::{call, ufunc};

/// A table of these and of those that are given.
macro_rules! special_methods {
    ($($more:expr),* $(,)?) => {{
        use fajin_script::Comparison;
        use $crate::numpy::array::special;
        use $crate::numpy::ufunc;
        &[
            Native::new("__eq__", |interp, args| special::compare(interp, args, Comparison::Eq)),
            Native::new("__ne__", |interp, args| special::compare(interp, args, Comparison::Ne)),
            Native::new("__lt__", |interp, args| special::compare(interp, args, Comparison::Lt)),
            Native::new("__le__", |interp, args| special::compare(interp, args, Comparison::Le)),
            Native::new("__gt__", |interp, args| special::compare(interp, args, Comparison::Gt)),
            Native::new("__ge__", |interp, args| special::compare(interp, args, Comparison::Ge)),
            Native::new("__neg__", |interp, args| ufunc::NEGATIVE.call_plainly(interp, args.variadic()?)),
            Native::new("__abs__", |interp, args| ufunc::ABSOLUTE.call_plainly(interp, args.variadic()?)),
            Native::new("__invert__", |interp, args| ufunc::INVERT.call_plainly(interp, args.variadic()?)),
            Native::new("__pos__", special::positive),
            Native::new("__bool__", special::truth),
            Native::new("__int__", special::to_int),
            Native::new("__float__", special::to_float),
            Native::new("__complex__", special::to_complex),
            Native::new("__format__", special::format),
            $($more),*
        ]
    }};
}

pub(crate) use special_methods;

pub fn compare(interp: &mut Interp, args: Args, op: Comparison) -> Result<Value> {
    let operands = args.exactly::<2>()?;
    match &operands[1] {
        other if is_array_like(other) => ufunc::for_comparison(op).call_plainly(interp, operands),
        // Like NaN, these equal no number.
        Value::None | Value::Str(_) if matches!(op, Comparison::Eq | Comparison::Ne) => {
            ufunc::for_comparison(op).call_plainly(interp, &[operands[0].clone(), f64::NAN.into()])
        }
        _ => Ok(Value::not_implemented()),
    }
}

pub fn positive(interp: &mut Interp, args: Args) -> Result<Value> {
    call(interp, "positive", args.variadic()?)
}

pub fn truth(interp: &mut Interp, args: Args) -> Result<Value> {
    let [this] = args.exactly()?;
    let number = match this.downcast::<NumpyArray>() {
        Some(array) if array.view.len() != 1 => {
            bail!(
                ValueError,
                "the truth value of an array of {} cells is ambiguous; use any() or all()",
                array.view.len()
            )
        }
        Some(array) => array.only_item()?,
        None => this.clone(),
    };
    interp.truth(&number).map(Value::from)
}

/// Python's own number for a scalar, or for an array with no axes.
pub fn number(value: &Value) -> Result<Value> {
    match value.downcast::<NumpyArray>() {
        Some(array) if array.shape().is_empty() => array.only_item(),
        Some(_) => bail!(TypeError, "only 0-dimensional arrays can be converted to Python scalars"),
        None => Ok(value.untyped().into_owned()),
    }
}

pub fn to_int(_: &mut Interp, args: Args) -> Result<Value> {
    match number(&args.exactly::<1>()?[0])? {
        Value::Float(float) => fajin_script::truncate(float),
        ref int => int.as_big_int().map(Value::from),
    }
}

pub fn to_float(_: &mut Interp, args: Args) -> Result<Value> {
    number(&args.exactly::<1>()?[0])?.as_float().map(Value::from)
}

pub fn to_complex(_: &mut Interp, args: Args) -> Result<Value> {
    Ok(Complex::of(&number(&args.exactly::<1>()?[0])?)?.map(Value::from).unwrap_or_default())
}

pub fn format(interp: &mut Interp, args: Args) -> Result<Value> {
    let [this, spec] = args.exactly()?;
    match (number(this), spec.as_str()?) {
        (Ok(number), spec) => interp.format(&number, spec).map(Value::from),
        (_, "") => interp.str(this).map(Value::from),
        _ => bail!(TypeError, "unsupported format string passed to numpy.ndarray.__format__"),
    }
}

pub(super) fn contains(interp: &mut Interp, args: Args) -> Result<Value> {
    let [array, item] = args.exactly()?;
    let equal = interp.compare(Comparison::Eq, array, item)?;
    call(interp, "any", &[equal])
}

pub(super) fn item(interp: &mut Interp, args: Args) -> Result<Value> {
    let (array, rest) = args.receiver::<NumpyArray>()?;
    let index = match rest.variadic()? {
        [] => return array.only_item(),
        [flat] if flat.is_number() => {
            let mut rest = position_on_axis(flat.as_int()?.into(), 0, array.view.len())?;
            let mut index = vec![Value::None; array.shape().len()];
            for (part, &extent) in index.iter_mut().zip(array.shape()).rev() {
                (*part, rest) = ((rest % extent).into(), rest / extent);
            }
            Value::tuple(index)
        }
        [index] => index.clone(),
        indices => Value::tuple(indices.iter().cloned()),
    };
    number(&super::index::read(interp, array, &index)?)
}
