//! Reductions and running results along axes.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Comparison, Interp, Result, bail};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::{self, I64, U1, U64};
use fajin_vm::bulk::{Function, Order, memory_order};
use fajin_vm::storage::View;

use super::array::{Contents, NumpyArray, array, to_array, to_real_view};
use super::call;
use super::dtype::{Dtype, optional_dtype};
use super::scalar::scalar;
use super::shapes::{to_axes, to_axis};
use super::ufunc::{ADD, IS_NAN, LOGICAL_AND, LOGICAL_OR, MAXIMUM, MINIMUM, MULTIPLY, Ufunc, for_comparison, with_out};

pub const SUM: Native = Native::new("sum", |interp, args| with_dtype(interp, &ADD, args, None));
pub const PROD: Native = Native::new("prod", |interp, args| with_dtype(interp, &MULTIPLY, args, None));
pub const MIN: Native = Native::new("min", |interp, args| without_dtype(interp, &MINIMUM, args));
pub const MAX: Native = Native::new("max", |interp, args| without_dtype(interp, &MAXIMUM, args));
pub const ANY: Native = Native::new("any", |interp, args| without_dtype(interp, &LOGICAL_OR, args));
pub const ALL: Native = Native::new("all", |interp, args| without_dtype(interp, &LOGICAL_AND, args));

pub const FUNCTIONS: &[Native] = &[SUM, PROD, MIN, MAX, ANY, ALL, Native::new("_position_of", position_of)];

pub const OF_UFUNCS: &[Native] = &[
    Native::new("reduce", |interp, args| {
        let (ufunc, args) = args.receiver()?;
        let is_axis_given = args.positional.len() > 1 || args.keyword("axis").is_some();
        with_dtype(interp, ufunc, args, (!is_axis_given).then_some(&Value::Int(0)))
    }),
    Native::new("accumulate", accumulate),
];

fn with_dtype(interp: &mut Interp, ufunc: &Ufunc, args: Args, default_axis: Option<&Value>) -> Result<Value> {
    let ([data], [axis, dtype, out, keep, initial]) =
        args.bind(["a"], ["axis", "dtype", "out", "keepdims", "initial"])?;
    let dtype = optional_dtype(interp, dtype)?;
    reduce(interp, ufunc, data, dtype, [axis.or(default_axis), out, keep, initial])
}

fn without_dtype(interp: &mut Interp, ufunc: &Ufunc, args: Args) -> Result<Value> {
    let ([data], options) = args.bind(["a"], ["axis", "out", "keepdims", "initial"])?;
    reduce(interp, ufunc, data, None, options)
}

/// Sums and products of integers have 64 bits.
fn function_for(ufunc: &Ufunc, own: ScalarType, wanted: Option<Dtype>) -> Result<(Function, ScalarType)> {
    let ty = ufunc.working_type(match wanted {
        Some(dtype) => dtype.part,
        None if own.is_float() || !["add", "multiply"].contains(&ufunc.names) => own,
        None if own.is_signed() || own == U1 => I64,
        None => U64,
    });
    match ufunc.function_for(ty)? {
        (function, result)
            if result == ty
                && function.arity() == 2
                && !matches!(function, Function::Less | Function::LessOrEqual | Function::Power) =>
        {
            Ok((function, ty))
        }
        _ => bail!(TypeError, "fajin cannot reduce with `{}`", ufunc.name()),
    }
}

fn reduce(
    interp: &mut Interp,
    ufunc: &Ufunc,
    data: &Value,
    dtype: Option<Dtype>,
    options: [Option<&Value>; 4],
) -> Result<Value> {
    let [axis, out, keeps_axes, initial] = options;
    if initial.is_some_and(|initial| !initial.is_number()) {
        bail!(TypeError, "`initial` must be a real number");
    }
    let mut source = to_array(interp, data, None)?;
    let dtype = dtype.or(widening(out, &source));
    if dtype.is_some_and(|dtype| dtype.is_complex)
        || source.imaginary.is_some() && ufunc.working_type(source.view.ty()) == U1
    {
        source = to_array(interp, data, dtype.or(Some(U1.into())))?;
    }
    let (rank, keeps_axes) = (source.shape().len(), interp.truth_or(keeps_axes, false)?);
    let axes = axis.map_or_else(|| Ok(Order::from_iter(0..rank)), |axis| to_axes(interp, axis, rank))?;
    let order = Order::from_iter(
        (0..rank).filter(|axis| !axes.contains(axis)).chain((0..rank).filter(|axis| axes.contains(axis))),
    );
    let source =
        if order.is_sorted() { source } else { std::borrow::Cow::Owned(source.viewed(|part| part.permuted(&order))) };
    let (shape, reduced) = source.shape().split_at(rank - axes.len());

    let mut result = if source.imaginary.is_some() && ufunc.names != "add" {
        let lanes = call(
            interp,
            "_reduce_complex",
            &[Value::object(*ufunc), source.clone().into_owned().into(), axes.len().into()],
        )?;
        to_array(interp, &lanes, None)?.into_owned()
    } else {
        let (function, ty) = function_for(ufunc, source.view.ty(), dtype)?;
        let kept = Order::from_iter(
            memory_order(rank, [&source.view].into_iter()).into_iter().filter(|&axis| axis < shape.len()),
        );
        let result = NumpyArray::new(interp, Dtype { part: ty, ..source.dtype() }, shape, &kept, Contents::Unset)?;
        if reduced.contains(&0) {
            let start = identity(function, ty).map(scalar).or(initial.cloned());
            let Some(start) = start else { bail!(ValueError, "an empty array has no {}", ufunc.name()) };
            to_array(interp, &start, Some(result.dtype())).and_then(|start| result.copy_from(interp, &start))?;
        } else {
            for (target, part) in result.parts().zip(source.parts()) {
                interp.bulk(|runtime| runtime.reduce(function, ty, target, part))?;
            }
        }
        result
    };
    if let Some(initial) = initial {
        if !["add", "multiply", "minimum", "maximum"].contains(&ufunc.names) {
            bail!(NotImplementedError, "fajin does not support `initial` with `{}`", ufunc.name());
        }
        let initial = to_array(interp, initial, Some(result.dtype()))?.into_owned().into();
        let combined = ufunc.call_plainly(interp, &[initial, result.into()])?;
        result = to_array(interp, &combined, None)?.into_owned();
    }
    for axis in (0..rank).filter(|axis| keeps_axes && axes.contains(axis)) {
        result = result.viewed(|part| part.with_axis(axis));
    }
    result.or_scalar(interp).and_then(|result| with_out(interp, result, out))
}

/// The work is done in a type that also holds the values of `out`.
fn widening(out: Option<&Value>, source: &NumpyArray) -> Option<Dtype> {
    out?.downcast::<NumpyArray>().map(|out| out.dtype().promote(source.dtype()))
}

fn identity(function: Function, ty: ScalarType) -> Option<Scalar> {
    match function {
        Function::Add | Function::Or | Function::Xor => Some(Scalar::from_int(ty, 0)),
        Function::Multiply => Some(Scalar::from_int(ty, 1)),
        Function::And => Some(Scalar::from_int(ty, -1)),
        _ => None,
    }
}

fn accumulate(interp: &mut Interp, args: Args) -> Result<Value> {
    let (ufunc, args) = args.receiver::<Ufunc>()?;
    let ([data], [axis, dtype, out]) = args.bind(["array"], ["axis", "dtype", "out"])?;
    let dtype = optional_dtype(interp, dtype)?.or(widening(out, &*to_array(interp, data, None)?));
    let source = to_array(interp, data, dtype.filter(|dtype| dtype.is_complex))?;
    if source.imaginary.is_some() && ufunc.names != "add" {
        bail!(TypeError, "fajin does not support running results of `{}` on complex numbers", ufunc.name());
    }
    let ((function, ty), rank) = (function_for(ufunc, source.view.ty(), dtype)?, source.shape().len());
    let axis = to_axis(axis.unwrap_or(&Value::Int(0)), rank)?;
    let result = NumpyArray::new(
        interp,
        Dtype { part: ty, ..source.dtype() },
        source.shape(),
        &source.order(),
        Contents::Unset,
    )?;
    let order = Order::from_iter((0..rank).filter(|&other| other != axis).chain([axis]));
    for (target, part) in result.parts().zip(source.parts()) {
        interp.bulk(|runtime| runtime.accumulate(function, ty, &target.permuted(&order), &part.permuted(&order)))?;
    }
    with_out(interp, result.into(), out)
}

/// Takes an array and its extremes along the last axis, which they keep. Gives where each first is, or a NaN.
fn position_of(interp: &mut Interp, args: Args) -> Result<Value> {
    let operands @ [data, extremes] = args.exactly()?;
    let mut found = for_comparison(Comparison::Eq).call_plainly(interp, operands)?;
    let has_nan =
        IS_NAN.call_plainly(interp, std::slice::from_ref(extremes)).and_then(|it| call(interp, "any", &[it]))?;
    if interp.truth(&has_nan)? {
        let nans = IS_NAN.call_plainly(interp, std::slice::from_ref(data))?;
        found = LOGICAL_OR.call_plainly(interp, &[found, nans])?;
    }
    let found = to_real_view(interp, &found, "argmax")?;
    let found: View = if found.is_packed_from(0) { found } else { interp.packed_copy(&found, U1)? };
    if found.shape().is_empty() {
        bail!(ValueError, "a number has no axis to search along");
    }
    interp.bulk(|runtime| runtime.first_true(&found)).map(array)
}
