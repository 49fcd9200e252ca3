//! Lowers the division of integers. No vector unit has it, so lanes divide as floats.
//!
//! That is exact if the dividend is at most half of the first integer that the float cannot hold. A quotient that is
//! not whole then lies too far from the next integer to round to it, and so does one whose divisor had to be rounded.

use fajin_vm::bytecode::Op::{self, *};
use fajin_vm::bytecode::Ty;
use smallvec::smallvec;

use super::Lowering;
use crate::mir::{Parts, VReg};
use crate::target::{Question, Select, Test};

// An integer of so many bits, and perhaps a sign, is *small*: it divides exactly as an `f32`, or as an `f64`.
const SMALL_I32_BITS: u32 = 23;
const SMALL_I64_BITS: u32 = 51;
/// The bits of the `f64` that, with a small integer added to it, has that integer added to its bits.
const UNITS: u64 = ((3u64 << SMALL_I64_BITS) as f64).to_bits();

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn floor_divide(&mut self, ty: Ty, a: VReg, b: VReg) -> VReg {
        let sized = |narrow, wide| if ty == Ty::I32 { narrow } else { wide };
        let (xor, zero) = (sized(XorI32, XorI64), self.int(0u32));
        let sign_of = |this: &mut Self, value| this.op_with(sized(ShrI32, ShrI64), value, 8 * ty.size() as u32 - 1);
        let by_any = |this: &mut Self| {
            let quotient = this.op(sized(DivI32, DivI64), &[a, b]);
            let (whole, signs) = (this.op(sized(MulI32, MulI64), &[quotient, b]), this.op(xor, &[a, b]));
            let operands = [quotient, sign_of(this, signs)];
            let lower = this.op(sized(AddI32, AddI64), &operands);
            let rounded = this.isa.choose(Test::compare(sized(EqI32, EqI64), whole, a), ty, quotient, lower);
            smallvec![this.isa.choose(Test::compare(sized(EqI32, EqI64), b, zero), ty, zero, rounded).into()]
        };
        // Flipping the bits of a negative number before and after turns truncation into flooring.
        let by_positive = |this: &mut Self| {
            let sign = sign_of(this, a);
            let magnitude = this.op(xor, &[a, sign]);
            let quotient = this.op(sized(DivU32, DivU64), &[magnitude, b]);
            smallvec![this.op(xor, &[quotient, sign]).into()]
        };
        self.fork(&[Test::compare(sized(LeI32, LeI64), b, zero)], by_any, by_positive)[0].low()
    }

    pub(super) fn divide_narrow_lanes(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        // An unsigned divisor must not convert as a negative one.
        let tested = if op == DivU32 { self.vector_op(OrI32, &[a, b]) } else { a };
        let as_doubles = |this: &mut Self| {
            let floats = [a, b].map(|int| this.vector_op(if op == DivU32 { U32ToF64 } else { I32ToF64 }, &[int]));
            let quotient = this.divide_doubles(op, floats);
            this.vector_op(I64ToI32, &[quotient])
        };
        let as_singles = |this: &mut Self| {
            let floats = [a, b].map(|int| this.vector_op(I32ToF32, &[int]));
            let exact = this.vector_op(DivF32, &floats);
            let rounded = if op == FloorDivI32 { this.vector_op(FloorF32, &[exact]) } else { exact };
            this.isa.truncate_lanes(rounded.low()).into()
        };
        let quotient = self.by_size(Ty::I32, op != DivU32, &[tested], as_doubles, as_singles);
        self.zero_without_divisor(Ty::I32, b, quotient)
    }

    pub(super) fn divide_wide_lanes(&mut self, op: Op, a: Parts, b: Parts) -> Parts {
        let is_signed = op != DivU64;
        let by_lane = |this: &mut Self| this.lane_by_lane(op, &[a, b]);
        let large_dividends = |this: &mut Self| {
            let dividend = this.isa.vector(if is_signed { I64ToF64 } else { U64ToF64 }, &[a]).filter(|_| op != DivI64);
            let Some(dividend) = dividend else { return by_lane(this) };
            this.by_size(Ty::I64, is_signed, &[b], by_lane, |this| this.divide_twice(is_signed, dividend, a, b))
        };
        let small_dividends = |this: &mut Self| {
            let floats = [a, b].map(|int| this.small_to_double(int));
            this.divide_doubles(op, floats)
        };
        let quotient = self.by_size(Ty::I64, is_signed, &[a, b], large_dividends, small_dividends);
        self.zero_without_divisor(Ty::I64, b, quotient)
    }

    /// Rounds down, for a small divisor. The first quotient may be off by some thousands, so its remainder is small.
    fn divide_twice(&mut self, is_signed: bool, dividend: Parts, a: Parts, b: Parts) -> Parts {
        let divisor = self.vector_op(I64ToF64, &[b]);
        let estimate = self.vector_op(DivF64, &[dividend, divisor]);
        let estimate = self.vector_op(if is_signed { F64ToI64 } else { F64ToU64 }, &[estimate]);
        let whole = self.vector_op(MulI64, &[estimate, b]);
        let rest = self.vector_op(SubI64, &[a, whole]);
        let rest = self.vector_op(I64ToF64, &[rest]);
        let correction = self.divide_doubles(FloorDivI64, [rest, divisor]);
        self.vector_op(AddI64, &[estimate, correction])
    }

    /// Runs `small` if every lane of `values` is small, and otherwise `large`, out of line.
    fn by_size(
        &mut self,
        ty: Ty,
        is_signed: bool,
        values: &[Parts],
        large: impl FnOnce(&mut Self) -> Parts,
        small: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        let (bits, [add, or, shift, differs]) = match ty {
            Ty::I32 => (SMALL_I32_BITS, [AddI32, OrI32, ShrU32, NeI32]),
            _ => (SMALL_I64_BITS, [AddI64, OrI64, ShrU64, NeI64]),
        };
        let mut all = None;
        for &value in values {
            let raised = if is_signed { self.vector_op_with(add, value, 1u64 << bits) } else { value };
            all = Some(all.map_or(raised, |others| self.vector_op(or, &[others, raised])));
        }
        let excess = self.vector_op_with(shift, all.expect("there is a value"), bits + u32::from(is_signed));
        let is_large = Test::that(Question::AnyLane(self.vector_op_with(differs, excess, 0u32).low()));
        self.fork(&[is_large], |this| smallvec![large(this)], |this| smallvec![small(this)])[0]
    }

    fn small_to_double(&mut self, int: Parts) -> Parts {
        let bits = self.vector_op_with(AddI64, int, UNITS);
        let sum = self.vector_op(F64FromBits, &[bits]);
        self.vector_op_with(SubF64, sum, UNITS)
    }

    /// The quotient as an `i64`, rounded as `op` does, if it is small.
    fn divide_doubles(&mut self, op: Op, floats: [Parts; 2]) -> Parts {
        let exact = self.vector_op(DivF64, &floats);
        let rounded = self.vector_op(if matches!(op, DivI32 | DivI64) { TruncF64 } else { FloorF64 }, &[exact]);
        let sum = self.vector_op_with(AddF64, rounded, UNITS);
        let bits = self.vector_op(F64ToBits, &[sum]);
        self.vector_op_with(SubI64, bits, UNITS)
    }

    fn zero_without_divisor(&mut self, ty: Ty, divisor: Parts, quotient: Parts) -> Parts {
        let has_divisor = self.vector_op_with(if ty == Ty::I32 { NeI32 } else { NeI64 }, divisor, 0u32);
        let zero = self.vector_constant(ty, 0u32);
        self.vector_op(Op::select(ty), &[has_divisor, quotient, zero])
    }
}
