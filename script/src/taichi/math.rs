//! The numeric functions that are not operators. Each takes numbers, staged values and matrices of either.

use fajin_compiler::{BinaryOp, UnaryOp};
use fajin_vm::ScalarType;

use crate::python::value::Value;
use crate::syntax::Comparison;
use crate::{Interp, Result};

impl Interp {
    /// A function of floats: `op` in a kernel, and `now` for a number.
    pub fn real_function(&mut self, op: UnaryOp, now: fn(f64) -> f64, value: &Value) -> Result<Value> {
        self.elementwise([value], |interp, [value]| match value {
            Value::Staged(_) => interp.stage_float(value).map(|x| interp.emit(|builder| builder.unary(op, x))),
            _ => Ok(now(value.as_float()?).into()),
        })
    }

    pub fn sqrt(&mut self, value: &Value) -> Result<Value> {
        self.real_function(UnaryOp::Sqrt, libm::sqrt, value)
    }

    pub fn rsqrt(&mut self, value: &Value) -> Result<Value> {
        self.real_function(UnaryOp::Rsqrt, |x| 1.0 / libm::sqrt(x), value)
    }

    /// The lesser operand for `Lt`, and the greater for `Gt`, in their promoted type. A NaN is skipped.
    pub fn extreme(&mut self, better: Comparison, a: &Value, b: &Value) -> Result<Value> {
        self.poll()?;
        let (a, b) = (&*a.untyped(), &*b.untyped());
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
}

/// A number in the type that it would have beside `other` in a kernel.
fn promoted(number: &Value, other: &Value) -> Result<Value> {
    match (&*number.untyped(), &*other.untyped()) {
        (Value::Bool(_) | Value::Int(_) | Value::BigInt(_), Value::Float(_)) => number.as_float().map(Value::Float),
        (Value::Bool(flag), Value::Int(_)) => Ok(Value::Int((*flag).into())),
        _ => Ok(number.clone()),
    }
}
