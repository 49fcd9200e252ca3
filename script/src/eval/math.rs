//! The numeric functions that are not operators. Each takes numbers, staged values and matrices of either.

use fajin_compiler::{BinaryOp, UnaryOp};
use fajin_vm::ScalarType;

use super::number;
use crate::syntax::{Comparison, Operator, UnaryOperator};
use crate::value::Value;
use crate::{Interp, Result};

impl Interp {
    /// A function of floats: `op` in a kernel, and `now` for a number.
    pub fn real_function(&mut self, op: UnaryOp, now: fn(f64) -> f64, value: &Value) -> Result<Value> {
        self.elementwise([value], |interp, [value]| match value {
            Value::Staged(_) => interp.stage_float(value).map(|x| interp.emit(|builder| builder.unary(op, x))),
            _ => Ok(now(value.as_float()?).into()),
        })
    }

    /// Of a number, or of an object with `__float__`.
    pub fn real_number(&mut self, value: &Value) -> Result<f64> {
        self.call_special(value, "__float__", &[])?.as_ref().unwrap_or(value).as_float()
    }

    pub fn sqrt(&mut self, value: &Value) -> Result<Value> {
        self.real_function(UnaryOp::Sqrt, libm::sqrt, value)
    }

    pub fn rsqrt(&mut self, value: &Value) -> Result<Value> {
        self.real_function(UnaryOp::Rsqrt, |x| 1.0 / libm::sqrt(x), value)
    }

    pub fn abs(&mut self, value: &Value) -> Result<Value> {
        match value {
            Value::Matrix(_) => self.elementwise([value], |interp, [entry]| interp.abs(entry)),
            Value::Staged(_) => self.stage_scalar(value).map(|x| self.emit(|builder| builder.unary(UnaryOp::Abs, x))),
            Value::Float(float) => Ok(float.abs().into()),
            Value::Int(int) if let Some(magnitude) = int.checked_abs() => Ok(magnitude.into()),
            _ if value.is_number() => {
                let is_negative = Comparison::Lt.holds(number::order(value, &Value::Int(0)));
                self.unary(if is_negative { UnaryOperator::Minus } else { UnaryOperator::Plus }, value)
            }
            _ => self.call_special(value, "__abs__", &[])?.ok_or_else(|| value.expected("a number")),
        }
    }

    /// The lesser operand for `Lt`, and the greater for `Gt`, in their promoted type. A NaN is skipped.
    pub fn extreme(&mut self, better: Comparison, a: &Value, b: &Value) -> Result<Value> {
        self.poll()?;
        match (a, b) {
            (Value::Matrix(_), _) | (_, Value::Matrix(_)) => {
                self.elementwise([a, b], |i, [a, b]| i.extreme(better, a, b))
            }
            (Value::Staged(_), _) | (_, Value::Staged(_)) => {
                self.stage_op(if better == Comparison::Lt { BinaryOp::Min } else { BinaryOp::Max }, a, b)
            }
            (Value::Float(nan), _) if nan.is_nan() && b.is_number() => promoted(b, a),
            _ if self.holds(better, b, a)? => promoted(b, a),
            _ => promoted(a, b),
        }
    }

    /// In a kernel a literal takes its default type first, as it does in any other operation.
    pub fn cast(&mut self, value: &Value, ty: ScalarType) -> Result<Value> {
        self.elementwise([value], |interp, [value]| {
            if !interp.is_staging() {
                return value.to_scalar(ty).map(Value::from);
            }
            interp.stage_scalar(value).map(|x| interp.emit(|builder| builder.cast(x, ty)))
        })
    }

    /// Casts a scalar. A literal goes straight to the type, with all its precision.
    pub fn cast_exactly(&mut self, value: &Value, ty: ScalarType) -> Result<Value> {
        if self.is_staging() && value.is_number() {
            return value.to_scalar(ty).map(|constant| self.emit(|builder| builder.constant(constant)));
        }
        self.cast(value, ty)
    }

    /// Chooses for each entry between two values that are already computed.
    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
        self.elementwise([condition, yes, no], |interp, [condition, yes, no]| {
            if [condition, yes, no].iter().all(|operand| operand.is_number()) {
                return if interp.truth(condition)? { promoted(yes, no) } else { promoted(no, yes) };
            }
            let (condition, yes, no) =
                (interp.stage_condition(condition)?, interp.stage_scalar(yes)?, interp.stage_scalar(no)?);
            Ok(interp.emit(|builder| builder.select(condition, yes, no)))
        })
    }

    /// Whether any of the scalars is not zero, for `Or`, or all of them, for `And`.
    pub(crate) fn combine_truths(&mut self, op: Operator, scalars: &[Value]) -> Result<Value> {
        scalars.iter().try_fold(Value::Bool(op == Operator::And), |so_far, scalar| {
            let truth = self.compare(Comparison::Ne, scalar, &Value::Bool(false))?;
            self.binary(op, &so_far, &truth)
        })
    }
}

/// A number in the type that it would have beside `other` in a kernel.
fn promoted(number: &Value, other: &Value) -> Result<Value> {
    match (number, other) {
        (Value::Bool(_) | Value::Int(_) | Value::BigInt(_), Value::Float(_)) => number.as_float().map(Value::Float),
        (Value::Bool(flag), Value::Int(_)) => Ok(Value::Int((*flag).into())),
        _ => Ok(number.clone()),
    }
}
