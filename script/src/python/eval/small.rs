//! The fast path of arithmetic, on numbers that fit a register.
//!
//! Nothing here has an effect, so giving up at any point is safe: the general path then starts afresh.

use super::Frame;
use crate::Interp;
use crate::python::value::{Small, Value};
use crate::syntax::{Call, Expr, ExprKind, Literal, Operator};

impl Interp {
    /// The value of an expression that is only arithmetic on literals, variables and their parts.
    #[inline(always)]
    pub(super) fn eval_small(&self, frame: &Frame, expr: &Expr) -> Option<Small> {
        match &expr.kind {
            ExprKind::Literal(Literal::Int(int)) => Some(Small::int(*int)),
            ExprKind::Literal(Literal::Float(float)) => Some(Small::float(*float)),
            ExprKind::Variable(_) if let Some(value) = self.peek(frame, expr) => Small::of(value),
            _ if expr.is_arithmetic => self.eval_small_compound(frame, expr),
            _ => None,
        }
    }

    #[inline(always)]
    fn eval_small_compound(&self, frame: &Frame, expr: &Expr) -> Option<Small> {
        match &expr.kind {
            ExprKind::Binary(op, left, right) => self.eval_small_binary(frame, *op, left, right),
            ExprKind::Attribute(owner, name) => self.eval_small_attribute(frame, expr, owner, name),
            ExprKind::Call(call) => self.eval_small_call(frame, call),
            _ => self.eval_small_operand(frame, expr),
        }
    }

    #[inline(never)]
    fn eval_small_binary(&self, frame: &Frame, op: Operator, left: &Expr, right: &Expr) -> Option<Small> {
        self.eval_small(frame, left)?.apply(op, self.eval_small(frame, right)?)
    }

    #[inline(never)]
    fn eval_small_attribute(&self, frame: &Frame, expr: &Expr, owner: &Expr, name: &str) -> Option<Small> {
        self.with_attribute(self.peek(frame, owner)?, expr, name, Small::of)?
    }

    #[inline(never)]
    fn eval_small_call(&self, frame: &Frame, Call { callee, positional, .. }: &Call) -> Option<Small> {
        let shortcut = |callee: &Value| if let Value::Native(native) = callee { native.shortcut } else { None };
        let shortcut = match &callee.kind {
            ExprKind::Attribute(owner, name) => match self.peek(frame, owner)? {
                module @ Value::Module(_) => self.with_attribute(module, callee, name, shortcut),
                _ => None,
            },
            _ => self.with_variable(frame, callee, shortcut),
        };
        shortcut??(self.eval_small(frame, &positional[0])?)
    }

    #[inline(never)]
    fn eval_small_operand(&self, frame: &Frame, expr: &Expr) -> Option<Small> {
        match &expr.kind {
            ExprKind::Variable(_) => self.with_variable(frame, expr, Small::of)?,
            ExprKind::Subscript(owner, index) => self.with_item(frame, [owner, index], Small::of)?,
            ExprKind::Unary(_, operand) => self.eval_small(frame, operand)?.negated(),
            _ => None,
        }
    }
}
