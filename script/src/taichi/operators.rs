//! Python's operators on matrices and staged scalars. One on a matrix applies to each of its entries.

use fajin_compiler::UnaryOp;

use super::data::{matmul, on_entries, on_floats};
use crate::python::seam::KernelValues;
use crate::python::value::{BuiltinType, Value};
use crate::{Comparison, Interp, Operator, Result, UnaryOperator};

impl KernelValues for Interp {
    fn kernel_binary(&mut self, op: Operator, left: &Value, right: &Value) -> Result<Value> {
        match (left, right) {
            (Value::Matrix(a), Value::Matrix(b)) if op == Operator::MatMul => matmul(self, a, b),
            _ if let Some(result) = on_floats(op, left, right) => Ok(result),
            (Value::Matrix(_), _) | (_, Value::Matrix(_)) => {
                self.elementwise([left, right], |interp, [a, b]| on_entries(interp, op, a, b))
            }
            _ => self.stage_binary(op, left, right),
        }
    }

    fn kernel_compare(&mut self, op: Comparison, left: &Value, right: &Value) -> Result<Value> {
        match (left, right) {
            (Value::Matrix(_), _) | (_, Value::Matrix(_)) => {
                self.elementwise([left, right], |interp, [a, b]| interp.compare(op, a, b))
            }
            _ => self.stage_compare(op, left, right),
        }
    }

    fn kernel_unary(&mut self, op: UnaryOperator, operand: &Value) -> Result<Value> {
        match operand {
            Value::Matrix(_) => self.elementwise([operand], |interp, [entry]| interp.unary(op, entry)),
            _ => self.stage_unary(op, operand),
        }
    }

    fn kernel_not(&mut self, operand: &Value) -> Result<Value> {
        match operand {
            Value::Matrix(_) => self.elementwise([operand], |interp, [entry]| interp.not(entry)),
            _ => self.stage_not(operand),
        }
    }

    fn kernel_abs(&mut self, operand: &Value) -> Result<Value> {
        match operand {
            Value::Matrix(_) => self.elementwise([operand], |interp, [entry]| interp.abs(entry)),
            _ => self.stage_scalar(operand).map(|x| self.emit(|builder| builder.unary(UnaryOp::Abs, x))),
        }
    }

    fn kernel_extreme(&mut self, better: Comparison, a: &Value, b: &Value) -> Result<Value> {
        self.extreme(better, a, b)
    }

    fn kernel_cast(&mut self, value: &Value, to: &'static BuiltinType) -> Result<Value> {
        self.cast(value, self.to_scalar_type(&Value::Builtin(to))?)
    }
}
