//! The fast path of arithmetic, on numbers that fit a register.
//!
//! Nothing here has an effect, so giving up at any point is safe: the general path then starts afresh.

use super::Frame;
use crate::Interp;
use crate::python::seam::Reading;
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

    /// Staging must know all that it has read, and [`Self::eval_small`] tells it nothing.
    #[inline(always)]
    pub(super) fn note_small(&mut self, frame: &Frame, expr: &Expr) {
        if self.is_staging() {
            self.read_again(frame, expr);
        }
    }

    #[inline(never)]
    fn read_again(&mut self, frame: &Frame, expr: &Expr) {
        match &expr.kind {
            ExprKind::Variable(variable) => _ = self.read(frame, variable),
            ExprKind::Attribute(owner, name) => {
                self.read_again(frame, owner);
                self.peek(frame, owner).cloned().inspect(|owner| self.note_attribute(owner, name, None));
            }
            ExprKind::Binary(_, first, second) | ExprKind::Subscript(first, second) => {
                self.read_again(frame, first);
                self.read_again(frame, second);
            }
            ExprKind::Call(call) => {
                self.read_again(frame, &call.callee);
                call.positional.iter().for_each(|argument| self.read_again(frame, argument));
            }
            ExprKind::Unary(_, operand) => self.read_again(frame, operand),
            ExprKind::Compare(first, chain) => {
                self.read_again(frame, first);
                chain.iter().for_each(|(_, next)| self.read_again(frame, next));
            }
            _ => {}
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
