//! Decides which sums round only once with their product. It is decided here, so that no later pass changes a float's
//! bits.
//!
//! An exact product minus an equal one that was rounded is not zero. So a product is never fused with what may be
//! another product of the opposite sign: `a * b - b * a` and `v.cross(v)` must be exactly zero.

use fajin_vm::ScalarType;

use super::{Action, BinaryOp, Builder, Fusion, Local, UnaryOp, Value};

/// What is known of how a float was made.
#[derive(Clone, Copy, Default)]
pub(super) struct Making {
    factors: Option<[Value; 2]>,
    may_be_product: bool,
    /// Whether the program may have turned its sign, or that of a factor.
    is_negated: bool,
    /// Whether it may be the constant zero, with which a sum starts.
    may_be_zero: bool,
}

impl Making {
    fn or(self, other: Self) -> Self {
        let (may_be_product, is_negated) =
            (self.may_be_product || other.may_be_product, self.is_negated || other.is_negated);
        Self { factors: None, may_be_product, is_negated, may_be_zero: self.may_be_zero || other.may_be_zero }
    }
}

impl Builder {
    /// Of a product that may be fused.
    pub(super) fn factors_of(&self, value: Value) -> Option<[Value; 2]> {
        self.making_of(value).factors
    }

    /// Makes a product count as a value that was read from memory.
    pub(super) fn forbid_fusing(&mut self, value: Value) -> Value {
        self.values[value.0 as usize].making.factors = None;
        value
    }

    pub(super) fn fused(&self, op: BinaryOp, a: Value, b: Value) -> Option<Action> {
        let (left, right) = (self.making_of(a), self.making_of(b));
        let are_opposed = op == BinaryOp::Sub || left.is_negated || right.is_negated;
        match (op, left.factors, right.factors) {
            _ if are_opposed && left.may_be_product && right.may_be_product => None,
            (BinaryOp::Add, _, Some([x, y])) => Some(Action::Fused(Fusion::Add, [x, y, a])),
            (BinaryOp::Add, Some([x, y]), _) => Some(Action::Fused(Fusion::Add, [x, y, b])),
            (BinaryOp::Sub, _, Some([x, y])) => Some(Action::Fused(Fusion::SubFrom, [x, y, a])),
            (BinaryOp::Sub, Some([x, y]), _) => Some(Action::Fused(Fusion::Sub, [x, y, b])),
            _ => None,
        }
    }

    /// Takes note of a step that is about to be recorded, and tells how its values are made.
    pub(super) fn note_making(&mut self, action: &Action) -> Making {
        let of = |value| self.making_of(value);
        match *action {
            Action::Constant(scalar) => {
                let number = scalar.to_float();
                Making { is_negated: number < 0.0, may_be_zero: number == 0.0, ..Making::default() }
            }
            Action::Binary(BinaryOp::Mul, a, b) => {
                let can_fuse =
                    self.program.options.fast_math && matches!(self.type_of(a), ScalarType::F32 | ScalarType::F64);
                let is_negated = of(a).or(of(b)).is_negated;
                Making { factors: can_fuse.then_some([a, b]), may_be_product: true, is_negated, may_be_zero: false }
            }
            // Zero plus a product is that product, rounded.
            Action::Fused(fusion, [a, b, start]) if of(start).may_be_zero => {
                let is_negated = fusion == Fusion::SubFrom || of(a).or(of(b)).is_negated;
                Making { may_be_product: true, is_negated, ..Making::default() }
            }
            Action::Unary(UnaryOp::Neg, a) => Making { factors: None, is_negated: true, ..of(a) },
            Action::Unary(UnaryOp::Abs, a) | Action::Cast(a) => Making { factors: None, ..of(a) },
            Action::Binary(BinaryOp::Min | BinaryOp::Max, a, b) | Action::Select([_, a, b]) => of(a).or(of(b)),
            Action::Set(local, value) => {
                let assigned = self.making_in(local).or(of(value));
                self.assigned.resize(self.program.locals.len(), Making::default());
                self.assigned[local.0 as usize] = assigned;
                Making::default()
            }
            // A later step of the loop may yet assign it.
            Action::Get(local) => {
                self.making_in(local).or(Making { may_be_product: self.may_be_carried(local), ..Making::default() })
            }
            ref action => Making { may_be_product: !action.is_arithmetic(), ..Making::default() },
        }
    }

    fn making_of(&self, value: Value) -> Making {
        self.values[value.0 as usize].making
    }

    fn making_in(&self, local: Local) -> Making {
        self.assigned.get(local.0 as usize).copied().unwrap_or_default()
    }
}
