//! The derivative of each operation, for both modes.

use fajin_vm::bytecode::AtomicOp;
use fajin_vm::{Scalar, ScalarType};

use crate::staged::{Action, BinaryOp, Builder, CompareOp, Fusion, UnaryOp, Value};

/// A tangent or an adjoint.
#[derive(Clone, Copy)]
pub(super) struct Seed {
    pub value: Value,
    /// Whether it may be zero because a branch was not taken. It must then stay zero, even times a NaN.
    pub is_conditional: bool,
}

impl Seed {
    pub fn certain(value: Value) -> Self {
        Self { value, is_conditional: false }
    }

    pub fn conditional(value: Value) -> Self {
        Self { value, is_conditional: true }
    }

    pub fn added_to(self, sum: Option<Self>, builder: &mut Builder) -> Self {
        sum.map_or(self, |sum| Self {
            value: builder.binary(BinaryOp::Add, sum.value, self.value),
            is_conditional: sum.is_conditional && self.is_conditional,
        })
    }
}

/// An atomic's new value as arithmetic, with the operands in the order that gives the same answer to a tie.
pub(super) fn as_arithmetic(op: AtomicOp, old: Value, value: Value) -> Action {
    Action::Binary(op.into(), value, old)
}

/// `seed` times the derivative of `result`, which `action` made, by its operand with this number. `None` is zero.
/// The type is the seed's, so a cast is left to the caller.
pub(super) fn chain(builder: &mut Builder, action: &Action, result: Value, operand: usize, seed: Seed) -> Option<Seed> {
    let mut rule = Rule { ty: builder.type_of(seed.value), builder, seed };
    Some(match *action {
        Action::Cast(_) | Action::BitCast(_) => seed,
        Action::Unary(op, a) => rule.unary(op, a, result)?,
        Action::Binary(op, a, b) => rule.binary(op, [a, b], result, operand)?,
        Action::Fused(fusion, operands) => {
            let is_negated = fusion == if operand == 2 { Fusion::Sub } else { Fusion::SubFrom };
            rule.seed = if is_negated { rule.negated() } else { seed };
            if operand == 2 { rule.seed } else { rule.product(operands[1 - operand]) }
        }
        Action::Select([condition, ..]) => rule.when(condition, operand == 1),
        _ => return None,
    })
}

struct Rule<'b> {
    builder: &'b mut Builder,
    ty: ScalarType,
    seed: Seed,
}

impl Rule<'_> {
    fn unary(&mut self, op: UnaryOp, a: Value, result: Value) -> Option<Seed> {
        use BinaryOp::*;
        let one = self.number(1.0);
        let (how, term) = match op {
            UnaryOp::Neg => return Some(self.negated()),
            UnaryOp::Abs => {
                let (zero, negated) = (self.number(0.0), self.negated().value);
                let [is_above, is_below] = [CompareOp::Gt, CompareOp::Lt].map(|op| self.builder.compare(op, a, zero));
                let unless_above = self.builder.select(is_below, negated, zero);
                return Some(Seed { value: self.builder.select(is_above, self.seed.value, unless_above), ..self.seed });
            }
            UnaryOp::Sqrt => (Div, self.op(Add, result, result)),
            UnaryOp::Rsqrt => {
                let (square, half) = (self.op(Mul, result, result), self.number(-0.5));
                let scaled = self.op(Mul, result, half);
                (Mul, self.op(Mul, square, scaled))
            }
            UnaryOp::Sin => (Mul, self.builder.unary(UnaryOp::Cos, a)),
            UnaryOp::Cos => {
                self.seed = self.negated();
                (Mul, self.builder.unary(UnaryOp::Sin, a))
            }
            UnaryOp::Tan | UnaryOp::Tanh => {
                let square = self.op(Mul, result, result);
                (Mul, self.op(if op == UnaryOp::Tan { Add } else { Sub }, one, square))
            }
            UnaryOp::Asin | UnaryOp::Acos => {
                self.seed = if op == UnaryOp::Acos { self.negated() } else { self.seed };
                let (below, above) = (self.op(Sub, one, a), self.op(Add, one, a));
                let square = self.op(Mul, below, above);
                (Div, self.builder.unary(UnaryOp::Sqrt, square))
            }
            UnaryOp::Exp => (Mul, result),
            UnaryOp::Log => (Div, a),
            UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Round => return None,
            UnaryOp::BitNot | UnaryOp::CountOnes | UnaryOp::LeadingZeros => return None,
        };
        Some(self.guarded(how, term))
    }

    fn binary(&mut self, op: BinaryOp, [a, b]: [Value; 2], result: Value, operand: usize) -> Option<Seed> {
        use BinaryOp::*;
        let term = match (op, operand) {
            (DifferentiatedAs, 0) => return None,
            (Add | DifferentiatedAs, _) | (Sub | Rem | Mod, 0) => return Some(self.seed),
            (Sub, _) => return Some(self.negated()),
            (Mul, _) => return Some(self.product([b, a][operand])),
            (Div, 0) => return Some(self.guarded(Div, b)),
            (Div, _) => {
                self.seed = self.negated();
                self.op(Div, result, b)
            }
            (Rem | Mod, _) => {
                let taken = self.op(Sub, result, a);
                let quotient = self.op(Div, taken, b);
                self.builder.unary(UnaryOp::Round, quotient)
            }
            // A tie goes to the second operand.
            (Min | Max, _) => {
                let is_beyond = self.builder.compare(if op == Min { CompareOp::Lt } else { CompareOp::Gt }, a, b);
                let is_alone = self.builder.compare(CompareOp::Ne, b, b);
                let first_wins = self.op(Or, is_beyond, is_alone);
                return Some(self.when(first_wins, operand == 0));
            }
            (Pow, 0) => {
                let one = self.number(1.0);
                let lowered = self.op(Sub, b, one);
                let power = self.op(Pow, a, lowered);
                self.strong_product(b, power)
            }
            (Pow, _) => {
                let log = self.builder.unary(UnaryOp::Log, a);
                self.strong_product(result, log)
            }
            (Atan2, _) => {
                self.seed = if operand == 1 { self.negated() } else { self.seed };
                let (a_square, b_square) = (self.op(Mul, a, a), self.op(Mul, b, b));
                let sum = self.op(Add, a_square, b_square);
                self.op(Div, [b, a][operand], sum)
            }
            (FloorDiv | And | Or | Xor | Shl | Shr | LogicalShr, _) => return None,
        };
        Some(self.guarded(Mul, term))
    }

    fn negated(&mut self) -> Seed {
        Seed { value: self.builder.unary(UnaryOp::Neg, self.seed.value), ..self.seed }
    }

    fn when(&mut self, condition: Value, holds: bool) -> Seed {
        let (zero, seed) = (self.number(0.0), self.seed.value);
        let (yes, no) = if holds { (seed, zero) } else { (zero, seed) };
        Seed::conditional(self.builder.select(condition, yes, no))
    }

    fn product(&mut self, factor: Value) -> Seed {
        if self.seed.is_conditional {
            return self.guarded(BinaryOp::Mul, factor);
        }
        Seed::certain(self.op(BinaryOp::Mul, self.seed.value, factor))
    }

    /// The seed times or over a term that may be infinite or NaN where the seed is zero. That gives zero.
    fn guarded(&mut self, op: BinaryOp, term: Value) -> Seed {
        let is_harmless = self.builder.as_constant(term).is_some_and(|term| term.to_float().is_normal());
        let plain = self.op(op, self.seed.value, term);
        Seed { value: if is_harmless { plain } else { self.zero_where_zero(self.seed.value, plain) }, ..self.seed }
    }

    fn strong_product(&mut self, factor: Value, other: Value) -> Value {
        let plain = self.op(BinaryOp::Mul, factor, other);
        self.zero_where_zero(factor, plain)
    }

    fn zero_where_zero(&mut self, tested: Value, value: Value) -> Value {
        let zero = self.number(0.0);
        let is_zero = self.builder.compare(CompareOp::Eq, tested, zero);
        self.builder.select(is_zero, zero, value)
    }

    fn op(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.builder.binary(op, a, b)
    }

    fn number(&mut self, number: f64) -> Value {
        self.builder.constant(Scalar::from_float(self.ty, number))
    }
}
