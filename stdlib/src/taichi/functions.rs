//! The functions of scalars. Each also applies to every entry of a matrix, and computes at once on plain numbers.

use fajin_compiler::{BinaryOp, UnaryOp};
use fajin_script::python::value::{Args, Native, Value};
use fajin_script::{Comparison, Interp, Operator, Result, bail};

/// Those that `taichi.math` has too.
pub const COMMON: &[Native] = &[
    Native::new("sin", |interp, args| real(interp, args, UnaryOp::Sin, libm::sin))
        .with_doc("sin(x, /)\nThe sine of an angle in radians."),
    Native::new("cos", |interp, args| real(interp, args, UnaryOp::Cos, libm::cos))
        .with_doc("cos(x, /)\nThe cosine of an angle in radians."),
    Native::new("tan", |interp, args| real(interp, args, UnaryOp::Tan, libm::tan))
        .with_doc("tan(x, /)\nThe tangent of an angle in radians."),
    Native::new("asin", |interp, args| real(interp, args, UnaryOp::Asin, libm::asin))
        .with_doc("asin(x, /)\nThe angle whose sine is `x`."),
    Native::new("acos", |interp, args| real(interp, args, UnaryOp::Acos, libm::acos))
        .with_doc("acos(x, /)\nThe angle whose cosine is `x`."),
    Native::new("tanh", |interp, args| real(interp, args, UnaryOp::Tanh, libm::tanh))
        .with_doc("tanh(x, /)\nThe hyperbolic tangent."),
    Native::new("exp", |interp, args| real(interp, args, UnaryOp::Exp, libm::exp))
        .with_doc("exp(x, /)\ne to the power `x`."),
    Native::new("log", |interp, args| real(interp, args, UnaryOp::Log, libm::log))
        .with_doc("log(x, /)\nThe natural logarithm."),
    Native::new("sqrt", |interp, args| interp.sqrt(&args.exactly::<1>()?[0])).with_doc("sqrt(x, /)\nThe square root."),
    Native::new("floor", |interp, args| rounding(interp, args, UnaryOp::Floor, libm::floor))
        .with_doc("floor(x, dtype=None)\nRounds down, and converts to any `dtype`."),
    Native::new("ceil", |interp, args| rounding(interp, args, UnaryOp::Ceil, libm::ceil))
        .with_doc("ceil(x, dtype=None)\nRounds up, and converts to any `dtype`."),
    Native::new("round", |interp, args| rounding(interp, args, UnaryOp::Round, f64::round_ties_even))
        .with_doc("round(x, dtype=None)\nRounds to the nearest whole number, and converts to any `dtype`."),
    Native::new("min", |interp, args| extreme(interp, args, Comparison::Lt))
        .with_doc("min(*values)\nThe least, entry by entry."),
    Native::new("max", |interp, args| extreme(interp, args, Comparison::Gt))
        .with_doc("max(*values)\nThe greatest, entry by entry."),
    Native::new("pow", |interp, args| args.exactly().and_then(|[a, b]| interp.binary(Operator::Pow, a, b)))
        .with_doc("pow(base, exponent, /)\n`base ** exponent`."),
    Native::new("atan2", |interp, args| {
        interp.elementwise(args.exactly()?.each_ref(), |interp, [y, x]| match y.is_number() && x.is_number() {
            true => Ok(libm::atan2(y.as_float()?, x.as_float()?).into()),
            false => interp.stage_on_floats(BinaryOp::Atan2, y, x),
        })
    })
    .with_doc("atan2(y, x, /)\nThe angle of the point `(x, y)`."),
];

pub const TAICHI_ONLY: &[Native] = &[
    Native::new("abs", |interp, args| interp.abs(&args.exactly::<1>()?[0]))
        .with_doc("abs(x, /)\nThe magnitude of each entry."),
    Native::new("rsqrt", |interp, args| interp.rsqrt(&args.exactly::<1>()?[0])).with_doc("rsqrt(x, /)\n`1 / sqrt(x)`."),
    Native::new("raw_div", |interp, args| machine(interp, args, BinaryOp::Div))
        .with_doc("raw_div(a, b, /)\nDivides as C does, toward zero."),
    Native::new("raw_mod", |interp, args| machine(interp, args, BinaryOp::Rem))
        .with_doc("raw_mod(a, b, /)\nThe remainder of `raw_div`."),
    Native::new("bit_shr", |interp, args| machine(interp, args, BinaryOp::LogicalShr))
        .with_doc("bit_shr(a, b, /)\nShifts right, and fills with zeros."),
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
        let ty = interp.scalar_type_or(dtype, interp.taichi.settings.default_float)?;
        Ok(interp.emit(|builder| builder.random(ty)))
    })
    .with_doc("random(dtype=float)\nIn a kernel, a float from 0 to 1, or an integer of random bits."),
    Native::new("zero", |interp, args| filled_like(interp, args, 0))
        .with_doc("zero(like, /)\nZeros of the same type and shape."),
    Native::new("one", |interp, args| filled_like(interp, args, 1))
        .with_doc("one(like, /)\nOnes of the same type and shape."),
];

pub const MATH_ONLY: &[Native] = &[
    Native::new("popcnt", |interp, args| count_bits(interp, args, UnaryOp::CountOnes))
        .with_doc("popcnt(x, /)\nThe count of bits that are set."),
    Native::new("clz", |interp, args| count_bits(interp, args, UnaryOp::LeadingZeros))
        .with_doc("clz(x, /)\nThe count of leading zero bits."),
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
