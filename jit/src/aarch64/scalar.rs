//! Selects instructions for ops on scalars, and for the conditions of branches and selections.
//!
//! The hardware's division, shifts and conversions to integers have the op table's meaning as they are.

use dynasmrt::aarch64::{encode_logical_immediate_32bit, encode_logical_immediate_64bit};
use fajin_vm::bytecode::{Op, Ty};

use super::Neon;
use super::forms::Form;
use super::opcode::{Code, Condition, Opcode, Source};
use crate::mir::{Bank, VReg};
use crate::target::{Question, Select, Test};

impl Neon {
    pub(super) fn scalar_op(&mut self, op: Op, args: &[VReg]) -> VReg {
        use Op::*;
        let wide = op.operands()[0].size() == 8;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(VReg::NONE));
        let less = if wide { LtF64 } else { LtF32 };
        let form = match op {
            AddI32 | AddI64 => return self.add(wide, a, b),
            SubI32 | SubI64 => return self.subtract(wide, a, b),
            MulI32 | MulI64 => return self.multiply(wide, a, b),
            AndBool | AndI32 | AndI64 => return self.logical(Form::And, Form::AndImmediate, wide, a, b),
            OrBool | OrI32 | OrI64 => return self.logical(Form::Orr, Form::OrrImmediate, wide, a, b),
            XorBool | XorI32 | XorI64 => return self.logical(Form::Eor, Form::EorImmediate, wide, a, b),
            NotBool => Form::Not,
            AndNotBool => Form::Bic,
            MulHighU32 => {
                let product = self.emit(Form::MulLong, args);
                return self.with_immediate(Form::LsrImmediate, true, &[product], 32);
            }
            MulHighU64 => Form::MulHigh,
            DivI32 | DivI64 => Form::Sdiv,
            DivU32 | DivU64 => Form::Udiv,
            ShlI32 | ShlI64 => return self.shift(Form::Lsl, Form::LslImmediate, wide, a, b),
            ShrI32 | ShrI64 => return self.shift(Form::Asr, Form::AsrImmediate, wide, a, b),
            ShrU32 | ShrU64 => return self.shift(Form::Lsr, Form::LsrImmediate, wide, a, b),
            MinI32 => return self.choose(Test::compare(LtI32, a, b), Ty::I32, a, b),
            MaxI32 => return self.choose(Test::compare(LtI32, a, b), Ty::I32, b, a),
            MinU32 => return self.choose(Test::compare(LtU32, a, b), Ty::I32, a, b),
            MaxU32 => return self.choose(Test::compare(LtU32, a, b), Ty::I32, b, a),
            AbsI32 => {
                let (zero, negated) = (self.code.int(0), self.emit(Form::Sub, &[VReg::NONE, a]));
                return self.choose(Test::compare(LtI32, a, zero), Ty::I32, negated, a);
            }
            CountOnesI32 => {
                let lanes = self.emit(Form::MoveIn, args);
                let counts = self.count_ones(lanes);
                return self.first_lane(counts);
            }
            LeadingZerosI32 => Form::Clz,

            EqI32 | NeI32 | LtI32 | LeI32 | LtU32 | LeU32 | EqI64 | NeI64 | LtI64 | LeI64 | LtU64 | LeU64 | EqF32
            | NeF32 | LtF32 | LeF32 | EqF64 | NeF64 | LtF64 | LeF64 => {
                let (condition, operands) = self.condition(Test::compare(op, a, b));
                return self.code.pure(Opcode::Set(condition), Bank::Int, &operands);
            }
            SelectBool | SelectI32 | SelectI64 | SelectF32 | SelectF64 => {
                let is_set = Test::compare(NeI32, a, self.code.int(0));
                return self.choose(is_set, op.result(), b, args[2]);
            }

            AddF32 | AddF64 => Form::Fadd,
            SubF32 | SubF64 => Form::Fsub,
            MulF32 | MulF64 => Form::Fmul,
            DivF32 | DivF64 => Form::Fdiv,
            MinF32 | MinF64 => return self.choose(Test::compare(less, a, b), op.result(), a, b),
            MaxF32 | MaxF64 => return self.choose(Test::compare(less, b, a), op.result(), a, b),
            FmaF32 | FmaF64 => Form::Fmadd,
            FmsF32 | FmsF64 => Form::Fnmsub,
            FnmaF32 | FnmaF64 => Form::Fmsub,
            NegF32 | NegF64 => Form::Fneg,
            AbsF32 | AbsF64 => Form::Fabs,
            SqrtF32 | SqrtF64 => Form::Fsqrt,
            FloorF32 | FloorF64 => Form::Floor,
            CeilF32 | CeilF64 => Form::Ceil,
            TruncF32 | TruncF64 => Form::Trunc,

            I32ToI64 => Form::SignExtend,
            U32ToI64 => return a,
            I64ToI32 => Form::Truncate,
            I32ToF32 | I64ToF32 => Form::SignedToF32,
            I32ToF64 | I64ToF64 => Form::SignedToF64,
            U32ToF32 | U64ToF32 => Form::UnsignedToF32,
            U32ToF64 | U64ToF64 => Form::UnsignedToF64,
            F32ToI32 | F64ToI32 => Form::ToI32,
            F64ToU32 => Form::ToU32,
            F64ToI64 => Form::ToI64,
            F64ToU64 => Form::ToU64,
            F32ToF64 | F64ToF32 => Form::ToOtherFloat,
            F16ToBits => {
                let half = self.emit(Form::ToHalf, args);
                return self.first_lane(half);
            }
            F16FromBits => {
                let half = self.emit(Form::MoveIn, args);
                return self.emit(Form::FromHalf, &[half]);
            }
            F32ToBits | F64ToBits => Form::MoveOut,
            F32FromBits | F64FromBits => Form::MoveIn,

            FloorDivI32 | FloorDivI64 => unreachable!("the lowering expands `{}`", op.name()),
            RemF64 | SinWhereF32 | CosWhereF32 | TanWhereF32 | SinWhereF64 | CosWhereF64 | TanWhereF64 => {
                unreachable!("the lowering runs `{}` by reference", op.name())
            }
        };
        self.sized(form, wide, args)
    }

    /// A constant whose magnitude fits the twelve bits of `add`, `sub` and `cmp`.
    fn small_constant(&self, wide: bool, operand: VReg) -> Option<i16> {
        let word = self.code.word_of(operand)?;
        let value = if wide { word as i64 } else { i64::from(word as i32) };
        (value.unsigned_abs() < 1 << 12).then_some(value as i16)
    }

    fn constant_last(&self, a: VReg, b: VReg) -> (VReg, VReg) {
        if self.code.word_of(a).is_some() { (b, a) } else { (a, b) }
    }

    fn add_small(&mut self, wide: bool, a: VReg, step: i16) -> VReg {
        let form = if step < 0 { Form::SubImmediate } else { Form::AddImmediate };
        self.with_immediate(form, wide, &[a], step.unsigned_abs().into())
    }

    fn add(&mut self, wide: bool, a: VReg, b: VReg) -> VReg {
        let (a, b) = self.constant_last(a, b);
        match self.small_constant(wide, b) {
            Some(step) => self.add_small(wide, a, step),
            None => self.sized(Form::Add, wide, &[a, b]),
        }
    }

    fn subtract(&mut self, wide: bool, a: VReg, b: VReg) -> VReg {
        match self.small_constant(wide, b) {
            Some(step) => self.add_small(wide, a, -step),
            None => self.sized(Form::Sub, wide, &[self.or_zero_register(a), b]),
        }
    }

    fn multiply(&mut self, wide: bool, a: VReg, b: VReg) -> VReg {
        let (a, b) = self.constant_last(a, b);
        match self.code.word_of(b) {
            Some(factor) if factor.is_power_of_two() => {
                self.with_immediate(Form::LslImmediate, wide, &[a], factor.ilog2().into())
            }
            Some(factor @ 3..) if (factor - 1).is_power_of_two() => {
                self.with_immediate(Form::AddShifted, wide, &[a, a], factor.ilog2().into())
            }
            _ => self.sized(Form::Mul, wide, &[a, b]),
        }
    }

    fn logical(&mut self, by_register: Form, by_constant: Form, wide: bool, a: VReg, b: VReg) -> VReg {
        let (a, b) = self.constant_last(a, b);
        let fits = |&word: &u64| match wide {
            true => encode_logical_immediate_64bit(word).is_some(),
            false => encode_logical_immediate_32bit(word as u32).is_some(),
        };
        match self.code.word_of(b).filter(fits) {
            Some(word) => self.with_immediate(by_constant, wide, &[a], word),
            None => self.sized(by_register, wide, &[a, b]),
        }
    }

    fn shift(&mut self, by_register: Form, by_constant: Form, wide: bool, a: VReg, count: VReg) -> VReg {
        match self.code.word_of(count).map(|count| count % if wide { 64 } else { 32 }) {
            Some(0) => a,
            Some(count) => self.with_immediate(by_constant, wide, &[a], count),
            None => self.sized(by_register, wide, &[a, count]),
        }
    }

    /// Emits nothing: between the branches of one fork, a shared value would be missing on the path of the first.
    pub(super) fn condition(&self, test: Test) -> (Condition, [VReg; 2]) {
        let (source, code, operands) = match test.question {
            Question::Compare(op, a, b) => self.comparison(op, a, b),
            Question::AnyLane(mask) => (Source::SetLanes, Code::NOT_EQUAL, [mask, VReg::NONE]),
            Question::AnyLaneOutside(all, mask) if self.code.word_of(all) == Some(u64::MAX) => {
                (Source::ClearLanes, Code::NOT_EQUAL, [mask, VReg::NONE])
            }
            Question::AnyLaneOutside(mask, bounds) => (Source::LanesOutside, Code::NOT_EQUAL, [mask, bounds]),
            Question::ByteIsSet(base, offset) => (Source::Byte(offset), Code::NOT_EQUAL, [base, VReg::NONE]),
        };
        (Condition { source, code: code.is(test.answer) }, operands)
    }

    fn comparison(&self, op: Op, a: VReg, b: VReg) -> (Source, Code, [VReg; 2]) {
        use Op::*;
        let wide = op.operands()[0].size() == 8;
        let floats = |code| (Source::Floats { wide }, code, [a, b]);
        let (code, swapped_code) = match op {
            EqI32 | EqI64 => (Code::EQUAL, Code::EQUAL),
            NeI32 | NeI64 => (Code::NOT_EQUAL, Code::NOT_EQUAL),
            LtI32 | LtI64 => (Code::LESS, Code::GREATER),
            LeI32 | LeI64 => (Code::NOT_GREATER, Code::NOT_LESS),
            LtU32 | LtU64 => (Code::LOWER, Code::HIGHER),
            LeU32 | LeU64 => (Code::NOT_HIGHER, Code::NOT_LOWER),
            EqF32 | EqF64 => return floats(Code::EQUAL),
            NeF32 | NeF64 => return floats(Code::NOT_EQUAL),
            // Unlike the signed codes, these are false for a NaN.
            LtF32 | LtF64 => return floats(Code::MINUS),
            LeF32 | LeF64 => return floats(Code::NOT_HIGHER),
            _ => unreachable!("`{}` is not a comparison", op.name()),
        };
        let (a, b, code) = if self.code.word_of(a).is_some() { (b, a, swapped_code) } else { (a, b, code) };
        let immediate = self.small_constant(wide, b);
        (Source::Ints { wide, immediate }, code, [a, if immediate.is_some() { VReg::NONE } else { b }])
    }
}
