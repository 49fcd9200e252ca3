//! Which function of the VM each ufunc is.

use fajin_script::{Comparison, Operator};
use fajin_vm::bulk::Function::{self, *};

use super::{Rule, Ufunc};

const fn ufunc(names: &'static str, function: Function, rule: Rule) -> Ufunc {
    Ufunc { names, function, in_singles: None, rule, is_swapped: false }
}

const fn real(names: &'static str, function: fn(f64) -> f64) -> Ufunc {
    ufunc(names, Real(function), Rule::Real)
}

const fn quick(names: &'static str, function: fn(f64) -> f64, in_singles: Function) -> Ufunc {
    Ufunc { in_singles: Some(in_singles), ..real(names, function) }
}

const fn swapped(names: &'static str, function: Function) -> Ufunc {
    Ufunc { is_swapped: true, ..ufunc(names, function, Rule::Comparison) }
}

pub const ADD: Ufunc = ufunc("add", Add, Rule::Common);
pub const MULTIPLY: Ufunc = ufunc("multiply", Multiply, Rule::Common);
pub const MINIMUM: Ufunc = ufunc("minimum", Minimum, Rule::Common);
pub const MAXIMUM: Ufunc = ufunc("maximum", Maximum, Rule::Common);
pub const LOGICAL_AND: Ufunc = ufunc("logical_and", And, Rule::Logical);
pub const LOGICAL_OR: Ufunc = ufunc("logical_or", Or, Rule::Logical);
pub const NEGATIVE: Ufunc = ufunc("negative", Negative, Rule::Common);
pub const ABSOLUTE: Ufunc = ufunc("absolute abs", Absolute, Rule::Common);
pub const INVERT: Ufunc = ufunc("invert bitwise_not", Invert, Rule::Common);
pub const IS_NAN: Ufunc = ufunc("isnan", IsNan, Rule::Real);
pub(super) const WHERE: Ufunc = ufunc("where", Select, Rule::Common);

static OPERATORS: [(Operator, Ufunc); 12] = [
    (Operator::Add, ADD),
    (Operator::Sub, ufunc("subtract", Subtract, Rule::Common)),
    (Operator::Mul, MULTIPLY),
    (Operator::Div, ufunc("divide true_divide", Divide, Rule::Quotient)),
    (Operator::FloorDiv, ufunc("floor_divide", FloorDivide, Rule::Numeric)),
    (Operator::Mod, ufunc("remainder mod", Remainder, Rule::Numeric)),
    (Operator::Pow, ufunc("power pow", Power, Rule::Numeric)),
    (Operator::Shl, ufunc("left_shift", ShiftLeft, Rule::Numeric)),
    (Operator::Shr, ufunc("right_shift", ShiftRight, Rule::Numeric)),
    (Operator::And, ufunc("bitwise_and", And, Rule::Common)),
    (Operator::Or, ufunc("bitwise_or", Or, Rule::Common)),
    (Operator::Xor, ufunc("bitwise_xor", Xor, Rule::Common)),
];

/// In the order of [`Comparison`].
static COMPARISONS: [Ufunc; 6] = [
    ufunc("equal", Equal, Rule::Comparison),
    ufunc("not_equal", NotEqual, Rule::Comparison),
    ufunc("less", Less, Rule::Comparison),
    ufunc("less_equal", LessOrEqual, Rule::Comparison),
    swapped("greater", Less),
    swapped("greater_equal", LessOrEqual),
];

const OTHERS: &[Ufunc] = &[
    MINIMUM,
    MAXIMUM,
    LOGICAL_AND,
    LOGICAL_OR,
    NEGATIVE,
    ABSOLUTE,
    INVERT,
    IS_NAN,
    ufunc("logical_xor", Xor, Rule::Logical),
    ufunc("logical_not", Invert, Rule::Logical),
    ufunc("isinf", IsInfinite, Rule::Real),
    ufunc("isfinite", IsFinite, Rule::Real),
    ufunc("sqrt", Sqrt, Rule::Real),
    ufunc("fabs", Absolute, Rule::Real),
    ufunc("rint", Round, Rule::Real),
    ufunc("copysign", CopySign, Rule::Real),
    ufunc("floor", Floor, Rule::Rounding),
    ufunc("ceil", Ceil, Rule::Rounding),
    ufunc("trunc", Trunc, Rule::Rounding),
    ufunc("arctan2 atan2", RealOfTwo(pxfm::f_atan2), Rule::Real),
    ufunc("hypot", RealOfTwo(pxfm::f_hypot), Rule::Real),
    quick("sin", pxfm::f_sin, Sin),
    quick("cos", pxfm::f_cos, Cos),
    quick("exp", pxfm::f_exp, Exp),
    quick("log", pxfm::f_log, Log),
    real("tan", pxfm::f_tan),
    real("arcsin asin", pxfm::f_asin),
    real("arccos acos", pxfm::f_acos),
    real("arctan atan", pxfm::f_atan),
    real("sinh", pxfm::f_sinh),
    real("cosh", pxfm::f_cosh),
    real("tanh", pxfm::f_tanh),
    real("arcsinh", pxfm::f_asinh),
    real("arccosh", pxfm::f_acosh),
    real("arctanh", pxfm::f_atanh),
    real("cbrt", pxfm::f_cbrt),
    real("exp2", pxfm::f_exp2),
    real("expm1", pxfm::f_expm1),
    real("log2", pxfm::f_log2),
    real("log10", pxfm::f_log10),
    real("log1p", pxfm::f_log1p),
    real("radians deg2rad", f64::to_radians),
    real("degrees rad2deg", f64::to_degrees),
];

pub fn all() -> impl Iterator<Item = &'static Ufunc> {
    OPERATORS.iter().map(|(_, ufunc)| ufunc).chain(&COMPARISONS).chain(OTHERS)
}

/// None for `@`.
#[inline]
pub(super) fn for_operator(op: Operator) -> Option<&'static Ufunc> {
    OPERATORS.iter().find(|(own, _)| *own == op).map(|(_, ufunc)| ufunc)
}

#[inline]
pub fn for_comparison(op: Comparison) -> &'static Ufunc {
    &COMPARISONS[op as usize]
}
