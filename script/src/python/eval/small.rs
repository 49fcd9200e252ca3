//! The fast path of arithmetic: numbers that fit a register, and the operations on them that cannot fail.
//!
//! Nothing here has an effect, so giving up at any point is safe: the general path then starts afresh.

use super::Frame;
use crate::Interp;
use crate::python::value::Value;
use crate::syntax::{Expr, ExprKind, Literal, Operator};

/// Bounds both the recursion and the work that giving up wastes.
const DEEPEST: u32 = 6;

#[derive(Clone, Copy)]
pub enum Small {
    Int(i64),
    Float(f64),
}

impl Small {
    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Int(int) => Some(Self::Int(int)),
            Value::Float(float) => Some(Self::Float(float)),
            _ => None,
        }
    }

    fn to_float(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
        }
    }

    #[inline]
    pub fn order(self, other: Self) -> Option<std::cmp::Ordering> {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(&b)),
            (Self::Float(a), Self::Float(b)) => a.partial_cmp(&b),
            _ => super::number::order(&self.into(), &other.into()),
        }
    }

    /// None for overflow, division by zero and every other case that needs care.
    #[inline]
    pub fn apply(self, op: Operator, other: Self) -> Option<Self> {
        let (Self::Int(a), Self::Int(b)) = (self, other) else {
            let (a, b) = (self.to_float(), other.to_float());
            return Some(Self::Float(match op {
                Operator::Add => a + b,
                Operator::Sub => a - b,
                Operator::Mul => a * b,
                Operator::Div if b != 0.0 => a / b,
                _ => return None,
            }));
        };
        Some(Self::Int(match op {
            Operator::Add => a.checked_add(b)?,
            Operator::Sub => a.checked_sub(b)?,
            Operator::Mul => a.checked_mul(b)?,
            Operator::Div if b != 0 && (a.unsigned_abs() | b.unsigned_abs()) < 1 << f64::MANTISSA_DIGITS => {
                return Some(Self::Float(a as f64 / b as f64));
            }
            Operator::FloorDiv if b > 0 => a.div_euclid(b),
            Operator::Mod if b > 0 => a.rem_euclid(b),
            Operator::Pow => a.checked_pow(b.try_into().ok()?)?,
            Operator::Shl if (0..63).contains(&b) => a.checked_mul(1 << b)?,
            Operator::Shr if b >= 0 => a >> b.min(63),
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::Xor => a ^ b,
            _ => return None,
        }))
    }
}

impl From<Small> for Value {
    #[inline]
    fn from(small: Small) -> Self {
        match small {
            Small::Int(int) => Self::Int(int),
            Small::Float(float) => Self::Float(float),
        }
    }
}

impl Interp {
    /// The value of an expression that is only arithmetic on literals, variables and their parts.
    #[inline(always)]
    pub(super) fn eval_small(&self, frame: &Frame, expr: &Expr, depth: u32) -> Option<Small> {
        match &expr.kind {
            ExprKind::Literal(Literal::Int(int)) => Some(Small::Int(*int)),
            ExprKind::Literal(Literal::Float(float)) => Some(Small::Float(*float)),
            ExprKind::Variable(_) => Small::of(self.peek(frame, expr)?),
            ExprKind::Binary(op, left, right) if depth < DEEPEST => {
                self.eval_small_binary(frame, *op, left, right, depth + 1)
            }
            ExprKind::Attribute(..) | ExprKind::Subscript(..) if (1..DEEPEST).contains(&depth) => {
                self.eval_small_part(frame, expr, depth + 1)
            }
            _ => None,
        }
    }

    fn eval_small_part(&self, frame: &Frame, expr: &Expr, depth: u32) -> Option<Small> {
        match &expr.kind {
            ExprKind::Attribute(owner, name) => self.with_attribute(self.peek(frame, owner)?, name, Small::of)?,
            ExprKind::Subscript(owner, index) => self.with_item(frame, [owner, index], depth, Small::of)?,
            _ => None,
        }
    }

    fn eval_small_binary(&self, frame: &Frame, op: Operator, left: &Expr, right: &Expr, depth: u32) -> Option<Small> {
        self.eval_small(frame, left, depth)?.apply(op, self.eval_small(frame, right, depth)?)
    }
}
