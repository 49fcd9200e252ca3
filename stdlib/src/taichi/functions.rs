//! The functions of scalars. Each also applies to every entry of a matrix, and computes at once on plain numbers.

use fajin_compiler::{BinaryOp, UnaryOp};
use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Comparison, Interp, Operator, Result, bail};

/// Those that `taichi.math` has too.
pub const COMMON: &[Native] = &[
    Native::new("sin", |interp, args| real(interp, args, UnaryOp::Sin, libm::sin)),
    Native::new("cos", |interp, args| real(interp, args, UnaryOp::Cos, libm::cos)),
    Native::new("tan", |interp, args| real(interp, args, UnaryOp::Tan, libm::tan)),
    Native::new("asin", |interp, args| real(interp, args, UnaryOp::Asin, libm::asin)),
    Native::new("acos", |interp, args| real(interp, args, UnaryOp::Acos, libm::acos)),
    Native::new("tanh", |interp, args| real(interp, args, UnaryOp::Tanh, libm::tanh)),
    Native::new("exp", |interp, args| real(interp, args, UnaryOp::Exp, libm::exp)),
    Native::new("log", |interp, args| real(interp, args, UnaryOp::Log, libm::log)),
    Native::new("sqrt", |interp, args| interp.sqrt(&args.exactly::<1>()?[0])),
    Native::new("floor", |interp, args| rounding(interp, args, UnaryOp::Floor, libm::floor)),
    Native::new("ceil", |interp, args| rounding(interp, args, UnaryOp::Ceil, libm::ceil)),
    Native::new("round", |interp, args| rounding(interp, args, UnaryOp::Round, f64::round_ties_even)),
    Native::new("min", |interp, args| extreme(interp, args, Comparison::Lt)),
    Native::new("max", |interp, args| extreme(interp, args, Comparison::Gt)),
    Native::new("pow", |interp, args| args.exactly().and_then(|[a, b]| interp.binary(Operator::Pow, a, b))),
    Native::new("atan2", |interp, args| {
        interp.elementwise(args.exactly()?.each_ref(), |interp, [y, x]| match y.is_number() && x.is_number() {
            true => Ok(libm::atan2(y.as_float()?, x.as_float()?).into()),
            false => interp.stage_on_floats(BinaryOp::Atan2, y, x),
        })
    }),
];

pub const TAICHI_ONLY: &[Native] = &[
    Native::new("abs", |interp, args| interp.abs(&args.exactly::<1>()?[0])),
    Native::new("rsqrt", |interp, args| interp.rsqrt(&args.exactly::<1>()?[0])),
    Native::new("raw_div", |interp, args| machine(interp, args, BinaryOp::Div)),
    Native::new("raw_mod", |interp, args| machine(interp, args, BinaryOp::Rem)),
    Native::new("bit_shr", |interp, args| machine(interp, args, BinaryOp::LogicalShr)),
    Native::new("select", |interp, args| args.exactly().and_then(|[test, yes, no]| interp.select(test, yes, no)))
        .with_doc("select(test, yes, no)\nChooses for each entry between two values, both of which are computed."),
    Native::new("cast", |interp, args| {
        let ([value, dtype], []) = args.bind(["obj", "dtype"], [])?;
        interp.cast(value, interp.to_scalar_type(dtype)?)
    })
    .with_doc("cast(obj, dtype)\nConverts a scalar, or each entry of a matrix."),
    Native::new("bit_cast", bit_cast)
        .with_doc("bit_cast(obj, dtype)\nReads the bits as another type of the same width."),
    Native::new("random", |interp, args| {
        interp.require_kernel(args.callee)?;
        let ([], [dtype]) = args.bind([], ["dtype"])?;
        let ty = dtype.map_or(Ok(interp.taichi.settings.default_float), |dtype| interp.to_scalar_type(dtype))?;
        Ok(interp.emit(|builder| builder.random(ty)))
    })
    .with_doc("random(dtype=float)\nIn a kernel, a float from 0 to 1, or an integer of random bits."),
    Native::new("zero", |interp, args| filled_like(interp, args, 0)),
    Native::new("one", |interp, args| filled_like(interp, args, 1)),
];

pub const MATH_ONLY: &[Native] = &[
    Native::new("popcnt", |interp, args| count_bits(interp, args, UnaryOp::CountOnes)),
    Native::new("clz", |interp, args| count_bits(interp, args, UnaryOp::LeadingZeros)),
];

fn real(interp: &mut Interp, args: Args, op: UnaryOp, now: fn(f64) -> f64) -> Result<Value> {
    interp.real_function(op, now, &args.exactly::<1>()?[0])
}

fn rounding(interp: &mut Interp, args: Args, op: UnaryOp, now: fn(f64) -> f64) -> Result<Value> {
    let ([value], [dtype]) = args.bind(["x"], ["dtype"])?;
    let rounded = interp.real_function(op, now, value)?;
    let Some(dtype) = dtype else { return Ok(rounded) };
    interp.cast(&rounded, interp.to_scalar_type(dtype)?)
}

fn extreme(interp: &mut Interp, args: Args, better: Comparison) -> Result<Value> {
    let (first, rest) = args.first()?;
    rest.variadic()?.iter().try_fold(first.clone(), |best, next| interp.extreme(better, &best, next))
}

/// An operation that depends on the operands' types, so that it has no meaning for Python's numbers.
fn machine(interp: &mut Interp, args: Args, op: BinaryOp) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    interp.elementwise(args.exactly()?.each_ref(), |interp, [a, b]| interp.stage_op(op, a, b))
}

fn count_bits(interp: &mut Interp, args: Args, op: UnaryOp) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    interp.elementwise(args.exactly()?.each_ref(), |interp, [value]| {
        interp.stage_integer(value, "the operand").map(|value| interp.emit(|builder| builder.unary(op, value)))
    })
}

fn bit_cast(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let ([value, dtype], []) = args.bind(["obj", "dtype"], [])?;
    let to = interp.to_scalar_type(dtype)?;
    interp.elementwise([value], |interp, [value]| {
        let value = interp.stage_scalar(value)?;
        match interp.builder().type_of(value) {
            from if from.bits() != to.bits() => bail!(TypeError, "cannot bit_cast {from} to {to}: their widths differ"),
            _ => Ok(interp.emit(|builder| builder.bit_cast(value, to))),
        }
    })
}

fn filled_like(interp: &mut Interp, args: Args, fill: i64) -> Result<Value> {
    interp.require_kernel(args.callee)?;
    let [model] = args.exactly()?;
    let ty = interp.variable_type(model)?.ok_or_else(|| model.expected("a scalar, a matrix or a struct"))?;
    ty.convert(interp, &Value::Int(fill), Interp::cast_exactly)
}
