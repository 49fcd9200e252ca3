//! Makes pure nodes, folding constants and applying identities on the way.
//! Every rule for floats gives the same bits for every input, `-0.0` included.

use fajin_vm::bytecode::Op::{self, *};
use fajin_vm::bytecode::Ty;

use super::{Graph, Id, Kind};

const FARTHEST_BITS: usize = 16;
const TRUE: u64 = u32::MAX as u64;

impl Graph<'_> {
    pub fn compute(&mut self, op: Op, operands: &[Id]) -> Id {
        let mut words = [0; 3];
        if operands.iter().zip(&mut words).all(|(&id, word)| self.as_constant(id).map(|known| *word = known).is_some())
        {
            return self.constant(op.result(), op.evaluate(words));
        }
        let mut ordered = [operands[0]; 3];
        ordered[..operands.len()].copy_from_slice(operands);
        // Constants go second, where the rules look for them.
        let rank = |id: Id| (self.as_constant(id).is_some(), id);
        if commutes(op) && rank(ordered[0]) > rank(ordered[1]) {
            ordered.swap(0, 1);
        }
        let simpler = match (op, op.operands()[0]) {
            _ if op == Op::select(op.result()) => self.simplify_select(op, ordered),
            (_, Ty::Bool) => self.simplify_logic(op, ordered),
            (_, Ty::I32 | Ty::I64) => self.simplify_integer(op, ordered),
            (_, Ty::F32 | Ty::F64) => self.simplify_float(op, ordered),
        };
        let id = simpler.unwrap_or_else(|| self.numbered(Kind::Compute(op), op.result(), &ordered[..operands.len()]));
        let range = self[id].interval;
        if range.low == range.high { self.int(range.low as i32) } else { id }
    }

    pub fn with_int(&mut self, op: Op, a: Id, b: i32) -> Id {
        let b = self.constant(
            op.operands()[1],
            if op.operands()[1] == Ty::I64 { i64::from(b) as u64 } else { (b as u32).into() },
        );
        self.compute(op, &[a, b])
    }

    pub fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        self.compute(Op::select(self[yes].ty), &[condition, yes, no])
    }

    pub fn boolean(&mut self, value: bool) -> Id {
        self.constant(Ty::Bool, if value { TRUE } else { 0 })
    }

    /// The value of a float that is a constant.
    pub fn as_float(&self, id: Id) -> Option<f64> {
        let word = self.as_constant(id)?;
        Some(if self[id].ty == Ty::F32 { f32::from_bits(word as u32).into() } else { f64::from_bits(word) })
    }

    /// The operands of `id`, if it is this op.
    pub fn operands_of(&self, op: Op, id: Id) -> Option<&[Id]> {
        (self[id].kind == Kind::Compute(op)).then_some(self[id].operands)
    }

    /// The opposite of a condition, if that needs no `not`.
    pub fn opposite(&mut self, condition: Id) -> Option<Id> {
        let (Kind::Compute(op), operands) = (self[condition].kind, self[condition].operands) else { return None };
        let pairs = [
            (EqI32, NeI32),
            (LtI32, LeI32),
            (LtU32, LeU32),
            (EqI64, NeI64),
            (LtI64, LeI64),
            (LtU64, LeU64),
            (EqF32, NeF32),
            (EqF64, NeF64),
        ];
        match pairs.into_iter().find(|&(a, b)| op == a || op == b) {
            Some((a, b)) => Some(self.compute(if op == a { b } else { a }, &[operands[1], operands[0]])),
            None => (op == NotBool).then(|| operands[0]),
        }
    }

    fn simplify_select(&mut self, op: Op, [condition, yes, no]: [Id; 3]) -> Option<Id> {
        let under_same_condition = |id| self.operands_of(op, id).filter(|inner| inner[0] == condition);
        Some(match (self.as_constant(condition), self.as_constant(yes), self.as_constant(no)) {
            (Some(0), ..) => no,
            (Some(_), ..) => yes,
            _ if yes == no => yes,
            _ if let Some(&[inner]) = self.operands_of(NotBool, condition) => self.select(inner, no, yes),
            _ if let Some(&[_, yes, _]) = under_same_condition(yes) => self.select(condition, yes, no),
            _ if let Some(&[_, _, no]) = under_same_condition(no) => self.select(condition, yes, no),
            _ if op != SelectBool => return None,
            (_, _, known) if known == Some(0) || no == condition => self.compute(AndBool, &[condition, yes]),
            (_, known, _) if known == Some(TRUE) || yes == condition => self.compute(OrBool, &[condition, no]),
            (_, Some(0), _) => self.compute(AndNotBool, &[no, condition]),
            _ => return None,
        })
    }

    fn simplify_logic(&mut self, op: Op, [a, b, c]: [Id; 3]) -> Option<Id> {
        let negated = |id| self.operands_of(NotBool, id).map(|inner| inner[0]);
        // `a and (a and x)` is what a short-circuit operator leaves behind.
        let absorbs = |outer, inner: Id| self.operands_of(op, outer).is_some_and(|operands| operands.contains(&inner));
        Some(match (op, self.as_constant(b)) {
            (NotBool, _) => return self.opposite(a),
            (AndBool, Some(TRUE)) | (OrBool | XorBool | AndNotBool, Some(0)) => a,
            (AndBool, Some(0)) | (OrBool, Some(TRUE)) => b,
            (AndNotBool, Some(_)) => self.boolean(false),
            (XorBool, Some(_)) => self.compute(NotBool, &[a]),
            (AndNotBool, _) if self.as_constant(a).is_some() => {
                let not_b = self.compute(NotBool, &[b]);
                self.compute(AndBool, &[a, not_b])
            }
            (AndBool | OrBool, _) if a == b || absorbs(b, a) => b,
            (AndBool, _) if let Some(b) = negated(b) => self.compute(AndNotBool, &[a, b]),
            (AndBool, _) if let Some(a) = negated(a) => self.compute(AndNotBool, &[b, a]),
            _ if op.mends_rare_lanes() && self.as_constant(a) == Some(0) => c,
            _ => return None,
        })
    }

    fn simplify_integer(&mut self, op: Op, [a, b, _]: [Id; 3]) -> Option<Id> {
        let (x, y) = (self[a].interval, self[b].interval);
        let known =
            self.as_constant(b).map(|word| if self[b].ty == Ty::I32 { (word as i32).into() } else { word as i64 });
        // `inner op constant`
        let split =
            |op, id| self.operands_of(op, id).and_then(|parts| Some((parts[0], self.as_constant(parts[1])? as i32)));
        let neither_negative = x.low >= 0 && y.low >= 0;
        Some(match (op, known) {
            (AddI32 | SubI32 | OrI32 | XorI32 | ShlI32 | ShrI32 | ShrU32, Some(0)) => a,
            (AddI64 | SubI64 | OrI64 | XorI64 | ShlI64 | ShrI64 | ShrU64, Some(0)) => a,
            (MulI32 | MulI64 | DivI32 | DivI64 | DivU32 | DivU64, Some(1)) | (AndI32 | AndI64, Some(-1)) => a,
            (MulI32 | MulI64 | AndI32 | AndI64, Some(0)) => b,
            (SubI32 | SubI64 | XorI32 | XorI64, _) if a == b => self.constant(op.result(), 0),
            (AndI32, Some(mask)) if mask > 0 && (mask + 1).count_ones() == 1 && x.is_below(mask + 1) => a,

            // Sums are kept as `terms + constant`, and shifts as products, so that linear indices stay linear.
            (SubI32, Some(k)) => self.with_int(AddI32, a, (k as i32).wrapping_neg()),
            (ShlI32, Some(count)) => self.with_int(MulI32, a, 1 << (count & 31)),
            (AddI32, Some(k)) if let Some((inner, j)) = split(AddI32, a) => {
                self.with_int(AddI32, inner, j.wrapping_add(k as i32))
            }
            (MulI32, Some(k)) if let Some((inner, j)) = split(MulI32, a) => {
                self.with_int(MulI32, inner, j.wrapping_mul(k as i32))
            }

            (MinI32, _) if x.high <= y.low => a,
            (MinI32, _) if y.high <= x.low => b,
            (MaxI32, _) if x.low >= y.high => a,
            (MaxI32, _) if y.low >= x.high => b,
            (AbsI32, _) if x.low >= 0 => a,
            (LtU32, _) if neither_negative => self.compute(LtI32, &[a, b]),
            (LeU32, _) if neither_negative => self.compute(LeI32, &[a, b]),
            (U32ToF32, _) if x.low >= 0 => self.compute(I32ToF32, &[a]),
            (U32ToF64, _) if x.low >= 0 => self.compute(I32ToF64, &[a]),
            (LtI32, _) if x.high < y.low || x.low >= y.high => self.boolean(x.high < y.low),
            (LeI32, _) if x.high <= y.low || x.low > y.high => self.boolean(x.high <= y.low),
            (EqI32 | NeI32, _) if x.high < y.low || x.low > y.high => self.boolean(op == NeI32),
            (EqI32 | NeI32, Some(0))
                if let Some((whole, mask)) = split(AndI32, a)
                    && let (source, mask) = self.source_of_bits(whole, mask as u32)
                    && source != whole =>
            {
                let bits = self.with_int(AndI32, source, mask as i32);
                self.compute(op, &[bits, b])
            }
            (EqI32 | NeI32, Some(_))
                if let Some(&[condition, yes, no]) = self.operands_of(SelectI32, a)
                    && self.as_constant(yes).and(self.as_constant(no)).is_some() =>
            {
                let (yes, no) = (self.compute(op, &[yes, b]), self.compute(op, &[no, b]));
                self.select(condition, yes, no)
            }

            (I64ToI32, _) => self.operands_of(I32ToI64, a).or(self.operands_of(U32ToI64, a))?[0],
            (I64ToF32, _) if let Some(&[narrow]) = self.operands_of(I32ToI64, a) => self.compute(I32ToF32, &[narrow]),
            (I64ToF64, _) if let Some(&[narrow]) = self.operands_of(I32ToI64, a) => self.compute(I32ToF64, &[narrow]),
            (F32FromBits, _) => self.operands_of(F32ToBits, a)?[0],
            (F64FromBits, _) => self.operands_of(F64ToBits, a)?[0],
            _ => return None,
        })
    }

    /// The earliest value that has the bits under a mask, with where it has them. A test of those need not wait for the rest.
    fn source_of_bits(&self, mut id: Id, mut mask: u32) -> (Id, u32) {
        for _ in 0..FARTHEST_BITS {
            let constant = |id| self.as_constant(id).map(|word| word as u32);
            let lacks = |id| match self.operands_of(SelectI32, id) {
                Some(&[_, yes, no]) => constant(yes).zip(constant(no)).is_some_and(|(yes, no)| (yes | no) & mask == 0),
                _ => constant(id).is_some_and(|bits| bits & mask == 0),
            };
            (id, mask) = match (self[id].kind, self[id].operands) {
                (Kind::Compute(XorI32 | OrI32), &[a, b] | &[b, a]) if lacks(b) => (a, mask),
                (Kind::Compute(ShrU32), &[a, by])
                    if let Some(by) = constant(by).filter(|&by| by < mask.leading_zeros()) =>
                {
                    (a, mask << by)
                }
                _ => break,
            };
        }
        (id, mask)
    }

    fn simplify_float(&mut self, op: Op, [a, b, c]: [Id; 3]) -> Option<Id> {
        let is_single = self[a].ty == Ty::F32;
        let value = |id| self.as_float(id);
        let is = |id, wanted: f64| value(id).is_some_and(|value| value.to_bits() == wanted.to_bits());
        let (add, sub, mul, neg) =
            if is_single { (AddF32, SubF32, MulF32, NegF32) } else { (AddF64, SubF64, MulF64, NegF64) };
        let negated = |id| self.operands_of(neg, id).map(|inner| inner[0]);
        // Then rounding the product first changes nothing.
        let product_is_exact = is(b, 1.0)
            || is(b, -1.0)
            || (value(a).is_some() && value(b).is_some() && (is(a, 0.0) || is(b, 0.0) || is(a, 1.0)));
        Some(match op {
            AddF32 | AddF64 if is(b, -0.0) => a,
            SubF32 | SubF64 if is(b, 0.0) => a,
            MulF32 | MulF64 if is(b, 1.0) => a,
            MulF32 | MulF64 if is(b, -1.0) => self.compute(neg, &[a]),
            AddF32 | AddF64 if let Some(b) = negated(b) => self.compute(sub, &[a, b]),
            AddF32 | AddF64 if let Some(a) = negated(a) => self.compute(sub, &[b, a]),
            SubF32 | SubF64 if let Some(b) = negated(b) => self.compute(add, &[a, b]),
            NegF32 | NegF64 => negated(a)?,
            DivF32 | DivF64 if value(b).is_some_and(is_moderate_power_of_two) => {
                let one = self.constant(self[a].ty, if is_single { 1f32.to_bits().into() } else { 1f64.to_bits() });
                let reciprocal = self.compute(op, &[one, b]);
                self.compute(mul, &[a, reciprocal])
            }
            FmaF32 | FmaF64 if is(c, -0.0) => self.compute(mul, &[a, b]),
            FmaF32 | FmaF64 | FmsF32 | FmsF64 | FnmaF32 | FnmaF64 if product_is_exact => {
                let product = self.compute(mul, &[a, b]);
                match op {
                    FmaF32 | FmaF64 => self.compute(add, &[product, c]),
                    FmsF32 | FmsF64 => self.compute(sub, &[product, c]),
                    _ => self.compute(sub, &[c, product]),
                }
            }
            FmaF32 | FmaF64 if let Some((a, b)) = negated(a).map(|a| (a, b)).or(negated(b).map(|b| (a, b))) => {
                self.compute(if is_single { FnmaF32 } else { FnmaF64 }, &[a, b, c])
            }
            LtF32 | LeF32 | LtF64 | LeF64 => self.compare_square(op, a, b)?,
            F32ToBits => self.operands_of(F32FromBits, a)?[0],
            F64ToBits => self.operands_of(F64FromBits, a)?[0],
            F64ToF32 => self.operands_of(F32ToF64, a)?[0],
            _ => return None,
        })
    }
}

/// Whether its reciprocal is exact in `f32` and `f64`.
fn is_moderate_power_of_two(value: f64) -> bool {
    value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs())
}

/// In the first two operands.
#[rustfmt::skip]
fn commutes(op: Op) -> bool {
    matches!(op,
        AndBool | OrBool | XorBool
        | AddI32 | MulI32 | MulHighU32 | AndI32 | OrI32 | XorI32 | MinI32 | MaxI32 | MinU32 | MaxU32 | EqI32 | NeI32
        | AddI64 | MulI64 | AndI64 | OrI64 | XorI64 | EqI64 | NeI64
        | AddF32 | MulF32 | FmaF32 | FmsF32 | FnmaF32 | EqF32 | NeF32
        | AddF64 | MulF64 | FmaF64 | FmsF64 | FnmaF64 | EqF64 | NeF64)
}
