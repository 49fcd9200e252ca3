//! Numbers that fit a register, and the operations on them that cannot fail.

use std::cmp::Ordering;

use super::Value;
use crate::syntax::Operator;

/// An integer or a float. As an enum it would be returned through memory.
#[derive(Clone, Copy)]
pub struct Small {
    is_float: bool,
    bits: i64,
}

impl Small {
    #[inline(always)]
    pub fn int(int: i64) -> Self {
        Self { is_float: false, bits: int }
    }

    #[inline(always)]
    pub fn float(float: f64) -> Self {
        Self { is_float: true, bits: float.to_bits() as i64 }
    }

    #[inline(always)]
    pub fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Int(int) => Some(Self::int(int)),
            Value::Float(float) => Some(Self::float(float)),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn as_int(self) -> Option<i64> {
        (!self.is_float).then_some(self.bits)
    }

    #[inline(always)]
    pub fn to_float(self) -> f64 {
        if self.is_float { f64::from_bits(self.bits as u64) } else { self.bits as f64 }
    }

    #[inline(always)]
    pub(crate) fn put_in(self, out: &mut Value) {
        if self.is_float { out.fill(Value::Float(self.to_float())) } else { out.fill(Value::Int(self.bits)) }
    }

    #[inline(always)]
    pub(crate) fn order(self, other: Self) -> Option<Ordering> {
        match (self.is_float, other.is_float) {
            (false, false) => Some(self.bits.cmp(&other.bits)),
            (true, true) => self.to_float().partial_cmp(&other.to_float()),
            _ => crate::python::eval::order(&self.into(), &other.into()),
        }
    }

    #[inline(always)]
    pub fn negated(self) -> Option<Self> {
        if self.is_float { Some(Self::float(-self.to_float())) } else { self.bits.checked_neg().map(Self::int) }
    }

    /// None for overflow, division by zero and every other case that needs care.
    #[inline(always)]
    pub fn apply(self, op: Operator, other: Self) -> Option<Self> {
        if self.is_float || other.is_float {
            let (a, b) = (self.to_float(), other.to_float());
            return Some(Self::float(match op {
                Operator::Add => a + b,
                Operator::Sub => a - b,
                Operator::Mul => a * b,
                Operator::Div if b != 0.0 => a / b,
                Operator::Pow if b == 2.0 && (a * a).is_finite() => a * a,
                _ => return None,
            }));
        }
        let (a, b) = (self.bits, other.bits);
        Some(Self::int(match op {
            Operator::Add => a.checked_add(b)?,
            Operator::Sub => a.checked_sub(b)?,
            Operator::Mul => a.checked_mul(b)?,
            Operator::Div if b != 0 && (a.unsigned_abs() | b.unsigned_abs()) < 1 << f64::MANTISSA_DIGITS => {
                return Some(Self::float(a as f64 / b as f64));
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
        small.as_int().map_or(Self::Float(small.to_float()), Self::Int)
    }
}
