//! Compares a length with a constant by its square, so that only the code that needs the root waits for it.

use fajin_vm::bytecode::Op::{self, *};

use super::{Graph, Id, Kind};

/// How many terms a sum of squares may have.
const MOST_TERMS: u32 = 8;

impl Graph<'_> {
    /// `op` is a `lt` or a `le` of floats. A rounded root never falls as its operand rises, so some square is the last one
    /// on each side of the constant.
    pub(super) fn compare_square(&mut self, op: Op, a: Id, b: Id) -> Option<Id> {
        let ty = self[a].ty;
        let (sqrt, mul, less) =
            if matches!(op, LtF32 | LeF32) { (SqrtF32, MulF32, LtF32) } else { (SqrtF64, MulF64, LtF64) };
        let (root_is_first, root, limit) = if self.as_constant(b).is_some() { (true, a, b) } else { (false, b, a) };
        let square = self.operands_of(sqrt, root)?[0];
        // The limit's square must be a normal `f32`. And the root of a negative number is a NaN, which is below nothing.
        if !(1e-15..1e15).contains(&self.as_float(limit)?)
            || (root_is_first && !self.is_not_negative(square, MOST_TERMS))
        {
            return None;
        }
        let limit = self.as_constant(limit)?;
        let is_low = |square: u64| {
            let root = sqrt.evaluate([square, 0, 0]);
            if root_is_first { op.evaluate([root, limit, 0]) != 0 } else { op.evaluate([limit, root, 0]) == 0 }
        };
        // The bits of positive floats are in the order of their values. No square that has this root is 4 steps above its own.
        let mut last_low = mul.evaluate([limit, limit, 0]) + 4;
        while !is_low(last_low) {
            last_low -= 1;
        }
        let operands = match root_is_first {
            true => [square, self.constant(ty, last_low + 1)],
            false => [self.constant(ty, last_low), square],
        };
        Some(self.compute(less, &operands))
    }

    /// A NaN counts as such.
    fn is_not_negative(&self, id: Id, depth: u32) -> bool {
        let holds = |operand| depth > 0 && self.is_not_negative(operand, depth - 1);
        match (self[id].kind, self[id].operands) {
            (Kind::Compute(MulF32 | MulF64), &[a, b]) => a == b,
            (Kind::Compute(FmaF32 | FmaF64), &[a, b, c]) => a == b && holds(c),
            (Kind::Compute(AddF32 | AddF64), &[a, b]) => holds(a) && holds(b),
            _ => self.as_float(id).is_some_and(|known| known >= 0.0),
        }
    }
}
