//! The functions of `taichi` that are the kernel language's syntax in all but form.

use super::Signature;
use super::array::StagedArray;
use super::func::Func;
use super::loops::{Grouped, NdRange};
use super::real_func::{RealFunc, Reference};
use crate::python::value::{Args, Native, Value};
use crate::taichi::data::{Field, Ndarray, Node};
use crate::{Interp, Result, bail};

/// Each is a level of loops.
const NDRANGE_AXES: usize = 64;

pub fn real_func(interp: &mut Interp, args: Args) -> Result<Value> {
    Ok(Value::object(RealFunc(Signature::of(interp, &args.exactly::<1>()?[0], false)?)))
}

pub fn grouped(_: &mut Interp, args: Args) -> Result<Value> {
    match args.exactly()? {
        [domain]
            if domain.downcast::<Field>().is_some()
                || domain.downcast::<StagedArray>().is_some()
                || domain.downcast::<Ndarray>().is_some()
                || domain.downcast::<Node>().is_some()
                || domain.downcast::<NdRange>().is_some() =>
        {
            Ok(Value::object(Grouped(domain.clone())))
        }
        [other] => Err(other.expected("a field, an array, a node or an ndrange")),
    }
}

/// It only checks and returns its arguments. The statements that hold a call of it give it its meaning.
pub static STATIC: Native = Native::new("static", |_, args| {
    if let Some(staged) = args.variadic()?.iter().find(|value| matches!(value, Value::Staged(_))) {
        return Err(staged.expected("a value"));
    }
    Ok(if let [only] = args.positional { only.clone() } else { Value::tuple(args.positional.to_vec()) })
})
.with_doc("static(x, *others)\nEvaluates a condition, a loop's items or a name when the kernel is compiled.")
.taking_places();

/// `ti.template()` gives `ti.template` itself.
pub static TEMPLATE: Native = Native::new("template", |_, args| args.exactly().map(|[]| Value::Native(&TEMPLATE)))
    .with_doc("template()\nAnnotates a parameter that takes a field or a Python value itself.");

/// `ti.ref`, which `ti.types` has too.
pub static REF: Native = Native::new("ref", |interp, args| {
    let [annotation] = args.exactly()?;
    interp.to_type(annotation).map(|_| Value::object(Reference(annotation.clone())))
})
.with_doc("ref(dtype)\nAnnotates a parameter of a `real_func` that takes a variable or a cell.");

/// `typing.Any`, which is as good as no annotation.
pub static ANY: Native = Native::new("Any", crate::python::builtins::unsupported);

pub(crate) fn is_static(callee: &Value) -> bool {
    callee.is(&Value::Native(&STATIC))
}

pub(super) fn is_template(annotation: &Value) -> bool {
    annotation.is(&Value::Native(&TEMPLATE))
}

pub fn func(interp: &mut Interp, args: Args, runs_on_host: bool) -> Result<Value> {
    Ok(Value::object(Func { signature: Signature::of(interp, &args.exactly::<1>()?[0], true)?, runs_on_host }))
}

pub fn ndrange(interp: &mut Interp, args: Args) -> Result<Value> {
    if args.positional.len() > NDRANGE_AXES {
        bail!(TaichiSyntaxError, "an ndrange may have at most {NDRANGE_AXES} axes");
    }
    let axis = |axis: &Value| match axis {
        Value::Tuple(_) | Value::List(_) | Value::Matrix(_) => match <[Value; 2]>::try_from(interp.collect(axis)?) {
            Ok(bounds) => Ok(bounds),
            Err(_) => bail!(TaichiSyntaxError, "each argument of ndrange() is a stop, or a start and a stop"),
        },
        stop => Ok([Value::Int(0), stop.clone()]),
    };
    let axes: Vec<[Value; 2]> = args.variadic()?.iter().map(axis).collect::<Result<_>>()?;
    if let Some(Value::Float(bound)) =
        axes.iter().flatten().find(|bound| matches!(bound, Value::Float(own) if own.fract() != 0.0))
    {
        bail!(TaichiTypeError, "a bound of ndrange() must be an integer, not {bound}");
    }
    Ok(Value::object(NdRange(axes.into_iter().collect())))
}

/// Only running in order changes a loop's meaning. The other options tune Taichi's own scheduler.
pub fn loop_config(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let names = ["serialize", "parallelize", "block_dim", "block_dim_adaptive", "bit_vectorize"];
    let ([], [serialize, threads, ..]) = args.bind([], names)?;
    let serialize = interp.truth_or(serialize, false)?;
    interp.stage().serialize_next_loop |= serialize || matches!(threads, Some(Value::Int(1)));
    Ok(Value::None)
}
