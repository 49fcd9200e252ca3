//! The language's `min` and `max` of floats, which skip a NaN. The ops do so only for their first operand.

use fajin_vm::bytecode::Op::{self, *};
use fajin_vm::bytecode::Ty;

use super::{Graph, Id, Kind};

/// How far to look for a reason why a float is not a NaN.
const DEPTH: u32 = 4;

impl Graph<'_> {
    /// `op` is a `min` or a `max`.
    pub fn extreme(&mut self, op: Op, a: Id, b: Id) -> Id {
        let (equal, at_most) = if op.result() == Ty::F32 { (EqF32, LeF32) } else { (EqF64, LeF64) };
        match (self.as_float(a), self.as_float(b)) {
            (_, Some(known)) if known.is_nan() => a,
            (Some(known), _) if known.is_nan() => b,
            _ if self.is_number(b, DEPTH) => self.compute(op, &[a, b]),
            // Only a tie between two zeros shows which operand came first.
            (Some(known), _) if known != 0.0 => self.compute(op, &[b, a]),
            _ if self.is_number(a, DEPTH) => {
                let second_wins = self.compute(at_most, &if matches!(op, MinF32 | MinF64) { [b, a] } else { [a, b] });
                self.select(second_wins, b, a)
            }
            _ => {
                let (is_number, extreme) = (self.compute(equal, &[b, b]), self.compute(op, &[a, b]));
                self.select(is_number, extreme, a)
            }
        }
    }

    /// Whether it is sure not to be a NaN.
    fn is_number(&self, id: Id, depth: u32) -> bool {
        let Kind::Compute(op) = self[id].kind else { return self.as_float(id).is_some_and(|known| !known.is_nan()) };
        let is_number = |operand: usize| depth > 0 && self.is_number(self[id].operands[operand], depth - 1);
        match op {
            I32ToF32 | U32ToF32 | I64ToF32 | U64ToF32 | I32ToF64 | U32ToF64 | I64ToF64 | U64ToF64 => true,
            NegF32 | NegF64 | AbsF32 | AbsF64 | F32ToF64 | F64ToF32 => is_number(0),
            MinF32 | MinF64 | MaxF32 | MaxF64 => is_number(1),
            SelectF32 | SelectF64 => {
                let (condition, chosen) = (&self[self[id].operands[0]], self[id].operands[1]);
                let is_ordered = matches!(condition.kind, Kind::Compute(LtF32 | LtF64 | LeF32 | LeF64));
                is_number(2) && ((is_ordered && condition.operands.contains(&chosen)) || is_number(1))
            }
            _ => false,
        }
    }
}
