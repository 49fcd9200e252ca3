//! Selects instructions for ops on scalars, and for the conditions of branches and selections.

use fajin_vm::bytecode::{Op, Ty};

use super::opcode::{Arithmetic, Code, Condition, Count, Flags, Opcode, Shift};
use super::vector::{CEIL, FLOOR, LESS, TRUNCATE, predicate};
use super::vex::Vex;
use super::{VectorUnit, X86};
use crate::mir::{Bank, VReg};
use crate::target::{Question, Select, Test};

pub const TWO_TO_THE_63: f64 = (1u64 << 63) as f64;

impl<const LANES: usize> X86<LANES>
where
    Self: VectorUnit,
{
    pub(super) fn scalar_op(&mut self, op: Op, args: &[VReg]) -> VReg {
        use Op::*;
        let wide = op.operands()[0].size() == 8;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(VReg::NONE));
        let by_width = |single, double| if wide { double } else { single };
        match op {
            AddI32 | AddI64 => self.arithmetic(Arithmetic::Add, wide, a, b),
            SubI32 | SubI64 => self.arithmetic(Arithmetic::Sub, wide, a, b),
            MulI32 | MulI64 => self.arithmetic(Arithmetic::Mul, wide, a, b),
            AndBool | AndI32 | AndI64 => self.arithmetic(Arithmetic::And, wide, a, b),
            OrBool | OrI32 | OrI64 => self.arithmetic(Arithmetic::Or, wide, a, b),
            XorBool | XorI32 | XorI64 => self.arithmetic(Arithmetic::Xor, wide, a, b),
            NotBool => self.scalar_with(XorI32, a, u32::MAX.into()),
            AndNotBool => {
                let not_b = self.scalar_op(NotBool, &[b]);
                self.scalar_op(AndBool, &[a, not_b])
            }
            MulHighU32 => {
                let product = self.scalar_op(MulI64, args);
                self.scalar_with(ShrU64, product, 32)
            }
            MulHighU64 => self.int(Opcode::MultiplyHigh, args),
            DivI32 | DivI64 => self.int(Opcode::Divide { signed: true, wide }, args),
            DivU32 | DivU64 => self.int(Opcode::Divide { signed: false, wide }, args),
            ShlI32 | ShlI64 => self.shift(Shift::Left, by_width(Vex::Shlx32, Vex::Shlx64), wide, a, b),
            ShrI32 | ShrI64 => self.shift(Shift::RightSigned, by_width(Vex::Sarx32, Vex::Sarx64), wide, a, b),
            ShrU32 | ShrU64 => self.shift(Shift::Right, by_width(Vex::Shrx32, Vex::Shrx64), wide, a, b),
            MinI32 => self.choose_int(Test::compare(LtI32, a, b), a, b),
            MaxI32 => self.choose_int(Test::compare(LtI32, a, b), b, a),
            MinU32 => self.choose_int(Test::compare(LtU32, a, b), a, b),
            MaxU32 => self.choose_int(Test::compare(LtU32, a, b), b, a),
            AbsI32 => {
                let zero = self.code.int(0);
                let negated = self.scalar_op(SubI32, &[zero, a]);
                self.scalar_op(MaxI32, &[a, negated])
            }
            CountOnesI32 => self.int(Opcode::Count(Count::Ones), args),
            LeadingZerosI32 => self.int(Opcode::Count(Count::LeadingZeros), args),

            EqI32 | NeI32 | LtI32 | LeI32 | LtU32 | LeU32 | EqI64 | NeI64 | LtI64 | LeI64 | LtU64 | LeU64 | LtF32
            | LeF32 | LtF64 | LeF64 => self.boolean(Test::compare(op, a, b)),
            EqF32 | NeF32 | EqF64 | NeF64 => {
                let mask = self.compare_floats(by_width(Vex::Cmpss, Vex::Cmpsd), [a, b], predicate(op));
                self.first_boolean(mask)
            }
            SelectBool | SelectI32 | SelectI64 | SelectF32 | SelectF64 => {
                let is_set = Test::compare(NeI32, a, self.code.int(0));
                self.choose(is_set, op.result(), b, args[2])
            }

            AddF32 | AddF64 => self.vex(by_width(Vex::Addss, Vex::Addsd), args),
            SubF32 | SubF64 => self.vex(by_width(Vex::Subss, Vex::Subsd), args),
            MulF32 | MulF64 => self.vex(by_width(Vex::Mulss, Vex::Mulsd), args),
            DivF32 | DivF64 => self.vex(by_width(Vex::Divss, Vex::Divsd), args),
            MinF32 | MinF64 => self.vex(by_width(Vex::Minss, Vex::Minsd), args),
            MaxF32 | MaxF64 => self.vex(by_width(Vex::Maxss, Vex::Maxsd), args),
            FmaF32 | FmaF64 => self.fused(by_width(Vex::Fmaddss, Vex::Fmaddsd), args),
            FmsF32 | FmsF64 => self.fused(by_width(Vex::Fmsubss, Vex::Fmsubsd), args),
            FnmaF32 | FnmaF64 => self.fused(by_width(Vex::Fnmaddss, Vex::Fnmaddsd), args),
            NegF32 | NegF64 => self.flip_sign(op.result(), a),
            AbsF32 | AbsF64 => self.clear_sign(op.result(), a),
            SqrtF32 | SqrtF64 => self.vex(by_width(Vex::Sqrtss, Vex::Sqrtsd), &[a, a]),
            FloorF32 | FloorF64 => self.vex_with(by_width(Vex::Roundss, Vex::Roundsd), &[a, a], FLOOR),
            CeilF32 | CeilF64 => self.vex_with(by_width(Vex::Roundss, Vex::Roundsd), &[a, a], CEIL),
            TruncF32 | TruncF64 => self.vex_with(by_width(Vex::Roundss, Vex::Roundsd), &[a, a], TRUNCATE),

            I32ToI64 => self.int(Opcode::SignExtend, args),
            U32ToI64 => a,
            I64ToI32 => self.int(Opcode::Truncate, args),
            I32ToF32 => self.int_to_float(Vex::Cvtsi2ss32, a),
            I32ToF64 => self.int_to_float(Vex::Cvtsi2sd32, a),
            U32ToF32 | I64ToF32 => self.int_to_float(Vex::Cvtsi2ss64, a),
            U32ToF64 | I64ToF64 => self.int_to_float(Vex::Cvtsi2sd64, a),
            U64ToF32 => self.unsigned_to_float(I64ToF32, AddF32, a),
            U64ToF64 => self.unsigned_to_float(I64ToF64, AddF64, a),
            F32ToI32 => {
                let lanes = self.f32_to_i32(a);
                self.first_lane(lanes)
            }
            F64ToI32 => {
                let clamped = self.clamp_f64(a, i32::MIN.into(), i32::MAX.into());
                let whole = self.vex_to_int(Vex::Cvttsd2si64, &[clamped]);
                self.int(Opcode::Truncate, &[whole])
            }
            F64ToU32 => {
                let clamped = self.clamp_f64(a, 0.0, u32::MAX.into());
                self.vex_to_int(Vex::Cvttsd2si64, &[clamped])
            }
            F64ToI64 => self.f64_to_i64(a),
            F64ToU64 => self.f64_to_u64(a),
            F32ToF64 => self.vex(Vex::Cvtss2sd, &[a, a]),
            F64ToF32 => self.vex(Vex::Cvtsd2ss, &[a, a]),
            F16ToBits => {
                let lanes = self.f32_to_f16(a);
                self.first_lane(lanes)
            }
            F16FromBits => {
                let bits = self.vex(Vex::MovdIn, args);
                self.vex(Vex::Cvtph2ps, &[bits])
            }
            F32ToBits | F64ToBits => self.vex_to_int(by_width(Vex::MovdOut, Vex::MovqOut), args),
            F32FromBits | F64FromBits => self.vex(by_width(Vex::MovdIn, Vex::MovqIn), args),

            FloorDivI32 | FloorDivI64 => unreachable!("the lowering expands `{}`", op.name()),
            RemF64 | SinWhereF32 | CosWhereF32 | TanWhereF32 | SinWhereF64 | CosWhereF64 | TanWhereF64 => {
                unreachable!("the lowering runs `{}` by reference", op.name())
            }
        }
    }

    fn int(&mut self, opcode: Opcode, operands: &[VReg]) -> VReg {
        self.code.pure(opcode, Bank::Int, operands)
    }

    fn scalar_with(&mut self, op: Op, a: VReg, word: u64) -> VReg {
        let b = self.code.int(word);
        self.scalar_op(op, &[a, b])
    }

    pub(super) fn immediate(&self, wide: bool, operand: VReg) -> Option<i32> {
        let word = self.code.word_of(operand)?;
        if wide { i32::try_from(word as i64).ok() } else { Some(word as i32) }
    }

    fn arithmetic(&mut self, op: Arithmetic, wide: bool, a: VReg, b: VReg) -> VReg {
        let (a, b) = if op != Arithmetic::Sub && self.code.word_of(a).is_some() { (b, a) } else { (a, b) };
        match (op, self.immediate(wide, b)) {
            (_, None) => self.int(Opcode::Arithmetic { op, wide, immediate: None }, &[a, b]),
            (Arithmetic::Mul, Some(factor @ 4..)) if factor.count_ones() == 1 => {
                self.int(Opcode::Shift { op: Shift::Left, wide, count: factor.ilog2() as u8 }, &[a])
            }
            (Arithmetic::Sub, Some(step)) if step != i32::MIN => {
                self.int(Opcode::Arithmetic { op: Arithmetic::Add, wide, immediate: Some(-step) }, &[a])
            }
            (_, immediate) => self.int(Opcode::Arithmetic { op, wide, immediate }, &[a]),
        }
    }

    fn shift(&mut self, op: Shift, by_register: Vex, wide: bool, a: VReg, count: VReg) -> VReg {
        match self.code.word_of(count).map(|count| count as u8 % if wide { 64 } else { 32 }) {
            Some(0) => a,
            Some(count) => self.int(Opcode::Shift { op, wide, count }, &[a]),
            None => self.vex_to_int(by_register, &[a, count]),
        }
    }

    pub(super) fn condition(&mut self, test: Test) -> (Condition, [VReg; 2]) {
        let (source, code, operands) = match test.question {
            Question::Compare(op, a, b) => self.comparison(op, a, b),
            Question::AnyLane(mask) => (Flags::Vex(Self::TEST_MASKS), Code::NOT_EQUAL, [mask, mask]),
            Question::AnyLaneOutside(all, bounds) if LANES == 16 && self.code.word_of(all) == Some(0xFFFF) => {
                (Flags::Vex(Vex::Kortest), Code::NOT_BELOW, [bounds, bounds])
            }
            Question::AnyLaneOutside(mask, bounds) => (Flags::Vex(Self::TEST_MASKS), Code::NOT_BELOW, [bounds, mask]),
            Question::ByteIsSet(base, offset) => (Flags::Byte(offset), Code::NOT_EQUAL, [base, VReg::NONE]),
        };
        (Condition { source, code: code.is(test.answer) }, operands)
    }

    fn comparison(&mut self, op: Op, a: VReg, b: VReg) -> (Flags, Code, [VReg; 2]) {
        use Op::*;
        let wide = op.operands()[0].size() == 8;
        let unordered = Flags::Vex(if wide { Vex::Ucomisd } else { Vex::Ucomiss });
        let (code, swapped_code) = match op {
            EqI32 | EqI64 => (Code::EQUAL, Code::EQUAL),
            NeI32 | NeI64 => (Code::NOT_EQUAL, Code::NOT_EQUAL),
            LtI32 | LtI64 => (Code::LESS, Code::GREATER),
            LeI32 | LeI64 => (Code::NOT_GREATER, Code::NOT_LESS),
            LtU32 | LtU64 => (Code::BELOW, Code::ABOVE),
            LeU32 | LeU64 => (Code::NOT_ABOVE, Code::NOT_BELOW),
            // A NaN counts as below, so only this way round do these come out false for it.
            LtF32 | LtF64 => return (unordered, Code::ABOVE, [b, a]),
            LeF32 | LeF64 => return (unordered, Code::NOT_BELOW, [b, a]),
            _ => {
                let (holds, zero) = (self.scalar_op(op, &[a, b]), self.code.int(0));
                return self.comparison(NeI32, holds, zero);
            }
        };
        let (a, b, code) = if self.code.word_of(a).is_some() { (b, a, swapped_code) } else { (a, b, code) };
        let immediate = self.immediate(wide, b);
        (Flags::Compare { wide, immediate }, code, [a, if immediate.is_some() { VReg::NONE } else { b }])
    }

    fn boolean(&mut self, test: Test) -> VReg {
        let (condition, operands) = self.condition(test);
        self.int(Opcode::Set(condition), &operands)
    }

    pub(super) fn choose_int(&mut self, test: Test, then: VReg, otherwise: VReg) -> VReg {
        let (condition, [a, b]) = self.condition(test);
        self.int(Opcode::Choose(condition), &[a, b, then, otherwise])
    }

    pub(super) fn choose_float(&mut self, test: Test, ty: Ty, then: VReg, otherwise: VReg) -> VReg {
        let compare = if ty == Ty::F64 { Vex::Cmpsd } else { Vex::Cmpss };
        let (then, otherwise) = if test.answer { (then, otherwise) } else { (otherwise, then) };
        let mask = match test.question {
            Question::Compare(op, a, b) if op.operands()[0] == ty => {
                self.compare_floats(compare, [a, b], predicate(op))
            }
            question => {
                let holds = self.boolean(Test::that(question));
                self.spread(Ty::Bool, holds).low()
            }
        };
        self.blend(ty.size(), mask, then, otherwise)
    }

    /// The upper lanes come from a zero, so that the conversion waits for nothing else.
    fn int_to_float(&mut self, row: Vex, int: VReg) -> VReg {
        let zero = self.code.repeated(8, 0);
        self.vex(row, &[zero, int])
    }

    /// A value above `i64::MAX` is halved, keeping its last bit so that it rounds the same, and doubled afterwards.
    fn unsigned_to_float(&mut self, convert: Op, add: Op, a: VReg) -> VReg {
        let (half, last) = (self.scalar_with(Op::ShrU64, a, 1), self.scalar_with(Op::AndI64, a, 1));
        let half = self.scalar_op(Op::OrI64, &[half, last]);
        let [small, half] = [a, half].map(|int| self.scalar_op(convert, &[int]));
        let (large, zero) = (self.scalar_op(add, &[half, half]), self.code.int(0));
        self.choose_float(Test::compare(Op::LtI64, a, zero), convert.result(), large, small)
    }

    fn f64_to_i64(&mut self, a: VReg) -> VReg {
        let (number, limit) = (self.zero_nan(a), self.code.repeated(8, TWO_TO_THE_63.to_bits()));
        // What does not fit gives `i64::MIN`, which is right on the negative side.
        let (whole, greatest) = (self.vex_to_int(Vex::Cvttsd2si64, &[number]), self.code.int(i64::MAX as u64));
        self.choose_int(Test::compare(Op::LtF64, number, limit), whole, greatest)
    }

    fn f64_to_u64(&mut self, a: VReg) -> VReg {
        let [zero, limit] = [0.0, TWO_TO_THE_63].map(|value| self.code.repeated(8, value.to_bits()));
        let positive = self.vex(Vex::Maxsd, &[a, zero]);
        let fits = self.compare_floats(Vex::Cmpsd, [positive, limit], LESS);
        let taken_off = self.blend(8, fits, zero, limit);
        let rest = self.vex(Vex::Subsd, &[positive, taken_off]);
        let small = self.f64_to_i64(rest);
        let large = self.scalar_with(Op::OrI64, small, 1 << 63);
        self.choose_int(Test::compare(Op::LtF64, positive, limit), small, large)
    }
}
