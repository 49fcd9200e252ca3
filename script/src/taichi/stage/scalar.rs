//! Operations on staged scalars, by Taichi's rules of typing.

use fajin_compiler::{self as ir, BinaryOp, CompareOp, UnaryOp};
use fajin_vm::ScalarType;

use super::Detail;
use super::literal::holds;
use crate::python::eval::Values;
use crate::python::text::Text;
use crate::python::value::Value;
use crate::syntax::{Comparison, Operator, UnaryOperator};
use crate::{Interp, Result, bail, error, limits};

const NEGATIVE_POWER: &str = "an integer cannot be raised to a negative power";

impl Interp {
    /// Stages a scalar. A number becomes a constant of the default type.
    pub fn stage_scalar(&mut self, value: &Value) -> Result<ir::Value> {
        self.count_operand()?;
        if let Value::Staged(staged) = value {
            return self.check_stage(staged.stage).map(|()| staged.value);
        }
        let constant = value.to_scalar(self.scalar_type(value)?)?;
        match &mut self.taichi.stage {
            Some(stage) => Ok(stage.builder.constant(constant)),
            None => bail!(TaichiSyntaxError, "this operation is possible only in a kernel"),
        }
    }

    /// One statement can make any number of operations, as a product of matrices does.
    fn count_operand(&mut self) -> Result<()> {
        if let Some(stage) = &mut self.taichi.stage {
            stage.operands += 1;
            if stage.operands > limits::STAGED_OPERANDS {
                bail!(TaichiSyntaxError, "the kernel has more than {} operands once unrolled", limits::STAGED_OPERANDS);
            }
        }
        self.check_growth()
    }

    pub(super) fn scalar_type(&self, value: &Value) -> Result<ScalarType> {
        Ok(match value {
            Value::Staged(staged) => staged.ty,
            Value::Typed(_) => self.scalar_type(&value.untyped())?,
            Value::Bool(_) => ScalarType::U1,
            Value::Float(_) => self.taichi.settings.default_float,
            Value::Int(_) | Value::BigInt(_) => self.type_of_int(value)?,
            Value::Matrix(matrix) => bail!(TypeError, "expected a scalar, found a {}", matrix.shape),
            _ => return Err(value.expected("a number")),
        })
    }

    fn type_of_int(&self, literal: &Value) -> Result<ScalarType> {
        let ty = self.taichi.settings.default_int;
        if holds(ty, literal) {
            return Ok(ty);
        }
        let int = literal.as_big_int()?;
        Err(error!(TypeError, "the integer {int} does not fit the default type, {ty}")
            .with_help(format!("give it a type, as in `ti.i64({int})`")))
    }

    /// An integer becomes the default float.
    pub fn stage_float(&mut self, value: &Value) -> Result<ir::Value> {
        let (value, default) = (self.stage_scalar(value)?, self.taichi.settings.default_float);
        let builder = self.builder();
        Ok(if builder.type_of(value).is_float() { value } else { builder.cast(value, default) })
    }

    /// `role` says in the message what a float cannot be.
    pub fn stage_integer(&mut self, value: &Value, role: &str) -> Result<ir::Value> {
        let value = self.stage_scalar(value)?;
        match self.builder().type_of(value) {
            ty if ty.is_float() => bail!(TypeError, "{role} must be an integer, not {ty}"),
            _ => Ok(value),
        }
    }

    pub fn stage_condition(&mut self, value: &Value) -> Result<ir::Value> {
        self.stage_integer(value, "a condition").map_err(|error| match value {
            Value::Matrix(_) => error.with_help("reduce it with `.any()` or `.all()`"),
            Value::Staged(_) | Value::Float(_) => error.with_help("compare it, as in `x != 0`"),
            _ => error.with_help("a condition on Python values needs `ti.static(...)`"),
        })
    }

    /// Stages scalars and promotes them to one type.
    pub fn stage_together(&mut self, values: &[Value]) -> Result<Values> {
        let staged = values.iter().map(|value| self.stage_scalar(value)).collect::<Result<Vec<_>>>()?;
        let ty = staged.iter().map(|&value| self.builder().type_of(value)).fold(ScalarType::U1, ScalarType::promote);
        Ok(staged.into_iter().map(|value| self.emit(|builder| builder.cast(value, ty))).collect())
    }

    pub(crate) fn stage_binary(&mut self, op: Operator, a: &Value, b: &Value) -> Result<Value> {
        let op = match op {
            Operator::Div => return self.stage_on_floats(BinaryOp::Div, a, b),
            Operator::MatMul => bail!(TypeError, "`@` takes matrices, not scalars"),
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            Operator::Mul => BinaryOp::Mul,
            Operator::FloorDiv => BinaryOp::FloorDiv,
            Operator::Mod => BinaryOp::Mod,
            Operator::Pow => BinaryOp::Pow,
            Operator::Shl => BinaryOp::Shl,
            Operator::Shr => BinaryOp::Shr,
            Operator::And => BinaryOp::And,
            Operator::Or => BinaryOp::Or,
            Operator::Xor => BinaryOp::Xor,
        };
        self.stage_op(op, a, b)
    }

    /// Any operation but `Atan2`, which takes [`Self::stage_on_floats`].
    pub fn stage_op(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Result<Value> {
        use BinaryOp::*;
        let mut operand = |value| match op {
            And | Or | Xor | Shl | Shr | LogicalShr => self.stage_integer(value, "an operand of a bitwise operator"),
            _ => self.stage_scalar(value),
        };
        let (a, b) = (operand(a)?, operand(b)?);
        if matches!(op, Pow) {
            self.check_exponent(a, b)?;
        }
        if matches!(op, Div | Rem | FloorDiv | Mod) {
            self.site(Detail::None);
        }
        Ok(self.emit(|builder| builder.binary(op, a, b)))
    }

    fn check_exponent(&mut self, base: ir::Value, exponent: ir::Value) -> Result<()> {
        if self.builder().type_of(base).is_float() || self.builder().type_of(exponent).is_float() {
            return Ok(());
        }
        if self.builder().as_constant(exponent).is_some_and(|known| known.to_int() < 0) {
            return Err(
                error!(TypeError, "{NEGATIVE_POWER}").with_help("make the base a float, as in `float(n) ** -1`")
            );
        }
        if !self.taichi.settings.debug {
            return Ok(());
        }
        let exponent = self.emit(|_| exponent);
        let is_valid = self.stage_compare(Comparison::Ge, &exponent, &Value::Int(0))?;
        self.stage_assert(&is_valid, Text { tail: NEGATIVE_POWER.into(), ..Text::default() })
    }

    /// `item in container`, where either has run-time values.
    pub(crate) fn stage_membership(&mut self, item: &Value, container: &Value) -> Result<Value> {
        self.collect(container)?.iter().try_fold(Value::Bool(false), |found, candidate| {
            let is_equal = self.compare(Comparison::Eq, item, candidate)?;
            self.stage_op(BinaryOp::Or, &found, &is_equal)
        })
    }

    /// Two integers become default floats.
    pub fn stage_on_floats(&mut self, op: BinaryOp, a: &Value, b: &Value) -> Result<Value> {
        let (a, b, default) = (self.stage_scalar(a)?, self.stage_scalar(b)?, self.taichi.settings.default_float);
        Ok(self.emit(|builder| {
            let has_float = builder.type_of(a).promote(builder.type_of(b)).is_float();
            let a = if has_float { a } else { builder.cast(a, default) };
            builder.binary(op, a, b)
        }))
    }

    pub(crate) fn stage_unary(&mut self, op: UnaryOperator, operand: &Value) -> Result<Value> {
        let (op, operand) = match op {
            UnaryOperator::Plus => return Ok(operand.clone()),
            UnaryOperator::Minus => (UnaryOp::Neg, self.stage_scalar(operand)?),
            UnaryOperator::Invert => (UnaryOp::BitNot, self.stage_integer(operand, "the operand of `~`")?),
        };
        Ok(self.emit(|builder| builder.unary(op, operand)))
    }

    pub(crate) fn stage_not(&mut self, operand: &Value) -> Result<Value> {
        self.stage_negated(operand).map(|negated| self.emit(|_| negated))
    }

    pub(super) fn stage_negated(&mut self, condition: &Value) -> Result<ir::Value> {
        let condition = self.stage_condition(condition)?;
        let truth = self.builder().cast(condition, ScalarType::U1);
        Ok(self.builder().unary(UnaryOp::BitNot, truth))
    }

    pub(crate) fn stage_compare(&mut self, op: Comparison, a: &Value, b: &Value) -> Result<Value> {
        let op = match op {
            Comparison::Eq => CompareOp::Eq,
            Comparison::Ne => CompareOp::Ne,
            Comparison::Lt => CompareOp::Lt,
            Comparison::Le => CompareOp::Le,
            Comparison::Gt => CompareOp::Gt,
            Comparison::Ge => CompareOp::Ge,
        };
        let (a, b) = (self.stage_scalar(a)?, self.stage_scalar(b)?);
        Ok(self.emit(|builder| builder.compare(op, a, b)))
    }
}
