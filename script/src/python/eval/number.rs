//! Python's arithmetic. Integers grow as they need to and never wrap.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::python::value::{Complex, Small, Value};
use crate::syntax::{Operator, UnaryOperator};
use crate::{Result, bail, error, limits};

/// None if the operands are not numbers that the operator takes.
#[inline]
pub fn binary(op: Operator, left: &Value, right: &Value) -> Option<Result<Value>> {
    let is_bitwise = matches!(op, Operator::And | Operator::Or | Operator::Xor);
    let small = |value: &Value| match value {
        Value::Bool(flag) if !is_bitwise => Some(Small::int((*flag).into())),
        _ => Small::of(value),
    };
    match small(left).zip(small(right)).and_then(|(a, b)| a.apply(op, b)) {
        Some(result) => Some(Ok(result.into())),
        None if left.is_untyped_number() && right.is_untyped_number() => in_general(op, left, right).transpose(),
        None => None,
    }
}

fn in_general(op: Operator, left: &Value, right: &Value) -> Result<Option<Value>> {
    match (left, right) {
        (Value::Float(_), _) | (_, Value::Float(_)) => real(op, left.as_float()?, right.as_float()?).transpose(),
        (Value::Bool(a), Value::Bool(b)) if matches!(op, Operator::And | Operator::Or | Operator::Xor) => {
            Ok(Small::int((*a).into()).apply(op, Small::int((*b).into())).map(|bit| (bit.as_int() == Some(1)).into()))
        }
        _ if op == Operator::MatMul => Ok(None),
        _ => big(op, left.as_big_int()?, right.as_big_int()?).map(Some),
    }
}

fn big(op: Operator, a: BigInt, b: BigInt) -> Result<Value> {
    let count = b.to_u64().unwrap_or(u64::MAX);
    let result_bits = match op {
        Operator::Div | Operator::FloorDiv | Operator::Mod if b.is_zero() => {
            bail!(ZeroDivisionError, "division by zero")
        }
        Operator::Shl | Operator::Shr if b.is_negative() => bail!(ValueError, "negative shift count"),
        Operator::Pow if b.is_negative() => return power(Value::from(a).as_float()?, Value::from(b).as_float()?),
        Operator::Mul => a.bits() + b.bits(),
        Operator::Pow => a.bits().saturating_sub(1).saturating_mul(count),
        Operator::Shl => a.bits().saturating_add(count),
        _ => 0,
    };
    limits::check_bits(result_bits)?;
    Ok(match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul | Operator::MatMul => a * b,
        Operator::Div => return quotient(&a, &b),
        Operator::FloorDiv => a.div_floor(&b),
        Operator::Mod => a.mod_floor(&b),
        Operator::Pow => num_traits::Pow::pow(a, b.magnitude()),
        Operator::Shl => a << count,
        Operator::Shr => a >> count.min(limits::INT_BITS * 2),
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
    }
    .into())
}

/// Rounds once, even when the operands are too large to be floats.
fn quotient(a: &BigInt, b: &BigInt) -> Result<Value> {
    let shift = 66 + b.bits() as i64 - a.bits() as i64;
    let (whole, rest) = (a.abs() << shift.max(0)).div_rem(&(b.abs() << (-shift).max(0)));
    let sticky = whole.to_u128().unwrap_or_default() | u128::from(!rest.is_zero());
    let magnitude = libm::ldexp(sticky as f64, -shift as i32);
    if magnitude.is_infinite() {
        bail!(OverflowError, "integer division result too large for a float");
    }
    Ok(Value::Float(if a.is_negative() == b.is_negative() { magnitude } else { -magnitude }))
}

fn real(op: Operator, a: f64, b: f64) -> Option<Result<Value>> {
    Some(Ok(Value::Float(match op {
        Operator::Add => a + b,
        Operator::Sub => a - b,
        Operator::Mul => a * b,
        Operator::Div | Operator::FloorDiv | Operator::Mod if b == 0.0 => {
            return Some(Err(error!(ZeroDivisionError, "float division by zero")));
        }
        Operator::Div => a / b,
        Operator::FloorDiv => {
            let rest = libm::fmod(a, b);
            ((a - rest) / b - f64::from(rest != 0.0 && (rest < 0.0) != (b < 0.0))).round().copysign(a / b)
        }
        Operator::Mod => modulo(a, b),
        Operator::Pow => return Some(power(a, b)),
        _ => return None,
    })))
}

fn modulo(a: f64, b: f64) -> f64 {
    match libm::fmod(a, b) {
        0.0 => 0f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

fn power(base: f64, exponent: f64) -> Result<Value> {
    match pxfm::f_pow(base, exponent) {
        result if result.is_finite() || !base.is_finite() || !exponent.is_finite() => Ok(result.into()),
        _ if base == 0.0 => bail!(ZeroDivisionError, "0.0 cannot be raised to a negative power"),
        result if result.is_nan() => {
            let [base, exponent] = [base, exponent].map(|real| Complex { real, imaginary: 0.0 });
            base.power(exponent).map(Value::from)
        }
        _ => bail!(OverflowError, "the result is too large for a float"),
    }
}

pub fn unary(op: UnaryOperator, operand: &Value) -> Option<Result<Value>> {
    match (op, operand) {
        (UnaryOperator::Minus, Value::Float(float)) => Some(Ok(Value::Float(-float))),
        (UnaryOperator::Plus, _) => binary(Operator::Mul, &Value::Int(1), operand),
        (UnaryOperator::Minus, _) => binary(Operator::Sub, &Value::Int(0), operand),
        (UnaryOperator::Invert, _) => binary(Operator::Xor, &Value::Int(-1), operand),
    }
}

/// The exact order of two numbers, or None if one is NaN.
#[inline]
pub fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Bool(_) | Value::Int(_), Value::Bool(_) | Value::Int(_)) => {
            Some(left.as_int().ok().cmp(&right.as_int().ok()))
        }
        (Value::Typed(_), _) | (_, Value::Typed(_)) => order_of_typed(left, right),
        (Value::Float(float), int) => order_with_float(int, *float).map(Ordering::reverse),
        (int, Value::Float(float)) => order_with_float(int, *float),
        _ => Some(left.as_big_int().ok()?.cmp(&right.as_big_int().ok()?)),
    }
}

#[inline(never)]
fn order_of_typed(left: &Value, right: &Value) -> Option<Ordering> {
    order(&left.untyped(), &right.untyped())
}

fn order_with_float(int: &Value, float: f64) -> Option<Ordering> {
    match int {
        Value::Int(int) if int.unsigned_abs() < 1 << 53 => (*int as f64).partial_cmp(&float),
        _ if !float.is_finite() => 0f64.partial_cmp(&float),
        _ => Some(int.as_big_int().ok()?.cmp(&BigInt::from_f64(float)?).then(0f64.partial_cmp(&float.fract())?)),
    }
}

/// Drops the fraction.
pub fn truncate(float: f64) -> Result<Value> {
    match float {
        _ if float.abs() < 9e18 => Ok(Value::Int(float as i64)),
        _ if float.is_nan() => bail!(ValueError, "cannot convert float NaN to integer"),
        _ => (BigInt::from_f64(float).map(Value::from))
            .ok_or_else(|| error!(OverflowError, "cannot convert float infinity to integer")),
    }
}
