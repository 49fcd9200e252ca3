//! Functions of each cell, and reductions along the last axis.

use std::cmp::Ordering::{self, Greater, Less};

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::to_view;
use fajin_script::{Interp, Operator, Result};
use fajin_vm::{Scalar, ScalarType};

use super::array::{
    Reduction, accumulate, array, array_or_number, beats, map_cells, real_type, reduce, unify, zip_cells,
};

macro_rules! natives {
    ($($run:ident { $($name:literal => $detail:expr,)* })*) => {
        &[$($(Native::new($name, |interp, args| $run(interp, args, $detail)),)*)*]
    };
}

pub const FUNCTIONS: &[Native] = natives! {
    real {
        "sqrt" => libm::sqrt, "cbrt" => libm::cbrt, "exp" => libm::exp, "exp2" => libm::exp2, "expm1" => libm::expm1,
        "log" => libm::log, "log2" => libm::log2, "log10" => libm::log10, "log1p" => libm::log1p,
        "sin" => libm::sin, "cos" => libm::cos, "tan" => libm::tan,
        "arcsin" => libm::asin, "arccos" => libm::acos, "arctan" => libm::atan,
        "sinh" => libm::sinh, "cosh" => libm::cosh, "tanh" => libm::tanh,
        "radians" => f64::to_radians, "deg2rad" => f64::to_radians,
        "degrees" => f64::to_degrees, "rad2deg" => f64::to_degrees,
        "fabs" => f64::abs, "rint" => f64::round_ties_even,
    }
    whole { "floor" => f64::floor, "ceil" => f64::ceil, "trunc" => f64::trunc, }
    test { "isnan" => f64::is_nan, "isinf" => f64::is_infinite, "isfinite" => f64::is_finite, }
    real_of_two { "arctan2" => libm::atan2, "hypot" => libm::hypot, "copysign" => f64::copysign, }
    extreme { "minimum" => Less, "maximum" => Greater, }
    along_last {
        "_sum" => Reduction::Fold(Operator::Add), "_pairwise_sum" => Reduction::PairwiseSum,
        "_prod" => Reduction::Fold(Operator::Mul),
        "_min" => Reduction::Extreme(Less), "_max" => Reduction::Extreme(Greater),
        "_argmin" => Reduction::PositionOf(Less), "_argmax" => Reduction::PositionOf(Greater),
    }
};

pub const HELPERS: &[Native] = &[Native::new("_cumsum", running_sums), Native::new("_unify", unified)];

fn map(
    interp: &mut Interp,
    args: Args,
    result: fn(ScalarType) -> ScalarType,
    function: impl Fn(Scalar) -> Scalar,
) -> Result<Value> {
    let view = to_view(interp, &args.exactly::<1>()?[0], None)?;
    array_or_number(map_cells(interp, result(view.ty()), &view, function)?)
}

fn float(value: f64) -> Scalar {
    Scalar::from_float(ScalarType::F64, value)
}

fn real(interp: &mut Interp, args: Args, function: fn(f64) -> f64) -> Result<Value> {
    match args.exactly()? {
        [number] if number.is_number() => Ok(function(number.as_float()?).into()),
        _ => map(interp, args, real_type, |cell| float(function(cell.to_float()))),
    }
}

fn whole(interp: &mut Interp, args: Args, round: fn(f64) -> f64) -> Result<Value> {
    map(interp, args, |ty| ty, |cell| if cell.ty().is_float() { float(round(cell.to_float())) } else { cell })
}

fn test(interp: &mut Interp, args: Args, holds: fn(f64) -> bool) -> Result<Value> {
    map(interp, args, |_| ScalarType::U1, |cell| Scalar::from_int(ScalarType::U1, holds(cell.to_float()).into()))
}

fn real_of_two(interp: &mut Interp, args: Args, function: fn(f64, f64) -> f64) -> Result<Value> {
    let operands = unify(interp, args.exactly()?.each_ref(), real_type)?;
    array_or_number(zip_cells(interp, operands[0].ty(), &operands, |a, b| float(function(a.to_float(), b.to_float())))?)
}

fn extreme(interp: &mut Interp, args: Args, better: Ordering) -> Result<Value> {
    let operands = unify(interp, args.exactly()?.each_ref(), |ty| ty)?;
    array_or_number(zip_cells(interp, operands[0].ty(), &operands, |a, b| if beats(better, b, a) { b } else { a })?)
}

fn along_last(interp: &mut Interp, args: Args, reduction: Reduction) -> Result<Value> {
    let view = to_view(interp, &args.exactly::<1>()?[0], None)?;
    reduce(interp, &view, reduction).map(array)
}

fn running_sums(interp: &mut Interp, args: Args) -> Result<Value> {
    let view = to_view(interp, &args.exactly::<1>()?[0], None)?;
    accumulate(interp, &view).map(array)
}

fn unified(interp: &mut Interp, args: Args) -> Result<Value> {
    Ok(Value::tuple(unify(interp, args.exactly()?.each_ref(), |ty| ty)?.map(array)))
}
