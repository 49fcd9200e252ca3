//! Selects instructions for ops on four lanes. 64-bit lanes take two registers; masks always have 32-bit lanes.

use fajin_vm::bytecode::{Op, Ty};
use smallvec::SmallVec;

use super::Neon;
use super::forms::Form;
use crate::mir::{Parts, VReg};

const SIGN_EXTEND: [Form; 2] = [Form::Sxtl, Form::Sxtl2];
const ZERO_EXTEND: [Form; 2] = [Form::Uxtl, Form::Uxtl2];
const ROUND_TO_F32: [Form; 2] = [Form::Fcvtn, Form::Fcvtn2];

impl Neon {
    pub(super) fn vector_op(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        use Op::*;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(Parts::NONE));
        let ty = op.operands()[0];
        Some(match op {
            AndBool | AndI32 | AndI64 => self.each(Form::VAnd, args),
            OrBool | OrI32 | OrI64 => self.each(Form::VOrr, args),
            XorBool | XorI32 | XorI64 => self.each(Form::VEor, args),
            AndNotBool => self.each(Form::VBic, args),
            NotBool => self.each(Form::VNot, args),
            SelectBool | SelectI32 | SelectF32 => self.select(a, b, args[2]),
            SelectI64 | SelectF64 => {
                let mask = Parts([Form::Zip1, Form::Zip2].map(|zip| self.emit(zip, &[a.low(); 2])));
                self.select(mask, b, args[2])
            }

            AddI32 | AddI64 => self.each(Form::VAdd, args),
            SubI32 | SubI64 => self.each(Form::VSub, args),
            MulI32 => match self.code.word_of(b.low()).map(|word| word as u32) {
                Some(factor) if factor.is_power_of_two() => self.each_with(Form::Shl, &[a], factor.ilog2().into()),
                _ => self.each(Form::VMul, args),
            },
            MulI64 => self.multiply_64(a, b),
            MulHighU32 => {
                let products = [Form::Umull, Form::Umull2].map(|form| self.emit(form, &[a.low(), b.low()]));
                self.emit(Form::Uzp2, &products).into()
            }
            ShlI32 | ShlI64 => self.shift_lanes(Form::Shl, Form::Ushl, ty, a, b),
            ShrI32 | ShrI64 => self.shift_lanes(Form::Sshr, Form::Sshl, ty, a, b),
            ShrU32 | ShrU64 => self.shift_lanes(Form::Ushr, Form::Ushl, ty, a, b),
            MinI32 => self.each(Form::Smin, args),
            MaxI32 => self.each(Form::Smax, args),
            MinU32 => self.each(Form::Umin, args),
            MaxU32 => self.each(Form::Umax, args),
            AbsI32 => self.each(Form::VAbs, args),
            CountOnesI32 => self.count_ones(a.low()).into(),
            LeadingZerosI32 => self.each(Form::VClz, args),

            NeI32 | NeI64 if self.code.word_of(b.low()) == Some(0) => self.compare(Form::Cmtst, a, a),
            NeI32 | NeI64 => self.differ(Form::Cmeq, a, b),
            EqI32 | EqI64 => self.compare(Form::Cmeq, a, b),
            LtI32 | LtI64 => self.compare(Form::Cmgt, b, a),
            LeI32 | LeI64 => self.compare(Form::Cmge, b, a),
            LtU32 | LtU64 => self.compare(Form::Cmhi, b, a),
            LeU32 | LeU64 => self.compare(Form::Cmhs, b, a),
            NeF32 | NeF64 => self.differ(Form::Fcmeq, a, b),
            EqF32 | EqF64 => self.compare(Form::Fcmeq, a, b),
            LtF32 | LtF64 => self.compare(Form::Fcmgt, b, a),
            LeF32 | LeF64 => self.compare(Form::Fcmge, b, a),

            AddF32 | AddF64 => self.each(Form::VFadd, args),
            SubF32 | SubF64 => self.each(Form::VFsub, args),
            MulF32 | MulF64 => self.each(Form::VFmul, args),
            DivF32 | DivF64 => self.each(Form::VFdiv, args),
            // `fmin` and `fminnm` differ from the op for a NaN and for two zeros.
            MinF32 | MinF64 => {
                let is_less = self.each(Form::Fcmgt, &[b, a]);
                self.select(is_less, a, b)
            }
            MaxF32 | MaxF64 => {
                let is_greater = self.each(Form::Fcmgt, args);
                self.select(is_greater, a, b)
            }
            FmaF32 | FmaF64 => self.each(Form::Fmla, args),
            FnmaF32 | FnmaF64 => self.each(Form::Fmls, args),
            FmsF32 | FmsF64 => {
                let negated = self.each(Form::VFneg, &args[2..]);
                self.each(Form::Fmla, &[a, b, negated])
            }
            NegF32 | NegF64 => self.each(Form::VFneg, args),
            AbsF32 | AbsF64 => self.each(Form::VFabs, args),
            SqrtF32 | SqrtF64 => self.each(Form::VFsqrt, args),
            FloorF32 | FloorF64 => self.each(Form::VFloor, args),
            CeilF32 | CeilF64 => self.each(Form::VCeil, args),
            TruncF32 | TruncF64 => self.each(Form::VTrunc, args),

            I32ToI64 => self.widen(SIGN_EXTEND, a),
            U32ToI64 => self.widen(ZERO_EXTEND, a),
            I64ToI32 => self.emit(Form::Uzp1, &a.0).into(),
            I32ToF32 | I64ToF64 => self.each(Form::Scvtf, args),
            U32ToF32 | U64ToF64 => self.each(Form::Ucvtf, args),
            I32ToF64 => self.int_32_to_f64(SIGN_EXTEND, a),
            U32ToF64 => self.int_32_to_f64(ZERO_EXTEND, a),
            I64ToF32 => {
                let magnitude = self.each(Form::VAbs, args);
                self.int_64_to_f32(Form::Scvtf, a, magnitude)
            }
            U64ToF32 => self.int_64_to_f32(Form::Ucvtf, a, a),
            F32ToI32 | F64ToI64 => self.each(Form::Fcvtzs, args),
            F64ToU64 => self.each(Form::Fcvtzu, args),
            F64ToI32 => {
                let whole = self.each(Form::Fcvtzs, args);
                self.narrow([Form::Sqxtn, Form::Sqxtn2], whole)
            }
            F64ToU32 => {
                let whole = self.each(Form::Fcvtzu, args);
                self.narrow([Form::Uqxtn, Form::Uqxtn2], whole)
            }
            F32ToF64 => self.widen([Form::Fcvtl, Form::Fcvtl2], a),
            F64ToF32 => self.narrow(ROUND_TO_F32, a),
            F16ToBits => self.chain(&[Form::ToHalves, Form::ZeroExtendHalves], a.low()).into(),
            F16FromBits => self.chain(&[Form::NarrowToHalves, Form::FromHalves], a.low()).into(),
            F32ToBits | F32FromBits | F64ToBits | F64FromBits => a,

            DivI32 | DivU32 | FloorDivI32 | DivI64 | DivU64 | FloorDivI64 | MulHighU64 => return None,
            RemF64 | SinWhereF32 | CosWhereF32 | TanWhereF32 | SinWhereF64 | CosWhereF64 | TanWhereF64 => {
                unreachable!("the lowering runs `{}` by reference", op.name())
            }
        })
    }

    /// Applies an instruction to each part, in the form for the lanes' width.
    fn each_with(&mut self, form: Form, args: &[Parts], immediate: u64) -> Parts {
        let wide = args[0].0[1].exists();
        Parts([0, 1].map(|part| {
            let operands: SmallVec<[VReg; 3]> = args.iter().map(|arg| arg.0[part]).collect();
            if operands[0].exists() { self.with_immediate(form, wide, &operands, immediate) } else { VReg::NONE }
        }))
    }

    fn each(&mut self, form: Form, args: &[Parts]) -> Parts {
        self.each_with(form, args, 0)
    }

    /// Applies instructions of one operand in turn.
    pub(super) fn chain(&mut self, forms: &[Form], a: VReg) -> VReg {
        forms.iter().fold(a, |value, &form| self.emit(form, &[value]))
    }

    fn constant(&mut self, ty: Ty, word: u64) -> Parts {
        Parts::repeat(ty, self.code.repeated(ty.size(), word))
    }

    /// The mask's lanes are as wide as the values'.
    fn select(&mut self, mask: Parts, then: Parts, otherwise: Parts) -> Parts {
        match (self.code.word_of(then.low()), self.code.word_of(otherwise.low())) {
            (_, Some(0)) => self.each(Form::VAnd, &[mask, then]),
            (Some(0), _) => self.each(Form::VBic, &[otherwise, mask]),
            _ => self.each(Form::Bsl, &[then, otherwise, mask]),
        }
    }

    fn compare(&mut self, form: Form, a: Parts, b: Parts) -> Parts {
        let mask = self.each(form, &[a, b]);
        if mask.0[1].exists() { self.emit(Form::Uzp1, &mask.0).into() } else { mask }
    }

    fn differ(&mut self, equal: Form, a: Parts, b: Parts) -> Parts {
        let are_equal = self.compare(equal, a, b);
        self.each(Form::VNot, &[are_equal])
    }

    fn widen(&mut self, forms: [Form; 2], a: Parts) -> Parts {
        Parts(forms.map(|form| self.emit(form, &[a.low()])))
    }

    fn narrow(&mut self, [into_low, into_high]: [Form; 2], Parts([low, high]): Parts) -> Parts {
        let low = self.emit(into_low, &[low]);
        self.emit(into_high, &[high, VReg::NONE, low]).into()
    }

    /// A shift by lanes goes left, or right for a negative count.
    fn shift_lanes(&mut self, by_constant: Form, by_lane: Form, ty: Ty, a: Parts, count: Parts) -> Parts {
        let limit = 8 * ty.size() as u64 - 1;
        match self.code.word_of(count.low()).map(|count| count & limit) {
            Some(0) => a,
            Some(count) => self.each_with(by_constant, &[a], count),
            None => {
                let limit = self.constant(ty, limit);
                let count = self.each(Form::VAnd, &[count, limit]);
                let left = if by_constant == Form::Shl { count } else { self.each(Form::VNeg, &[count]) };
                self.each(by_lane, &[a, left])
            }
        }
    }

    /// From the products of 32-bit halves. That of the two upper halves is out of range.
    fn multiply_64(&mut self, a: Parts, b: Parts) -> Parts {
        let [[a_low, a_high], [b_low, b_high]] =
            [a, b].map(|operand| [Form::Uzp1, Form::Uzp2].map(|half| self.emit(half, &operand.0)));
        let crossed = self.emit(Form::VMul, &[a_low, b_high]);
        let crossed = self.emit(Form::Mla, &[a_high, b_low, crossed]);
        Parts([[Form::Shll, Form::Umlal], [Form::Shll2, Form::Umlal2]].map(|[raise, add_product]| {
            let upper = self.emit(raise, &[crossed]);
            self.emit(add_product, &[a_low, b_low, upper])
        }))
    }

    pub(super) fn count_ones(&mut self, a: VReg) -> VReg {
        self.chain(&[Form::Cnt, Form::AddBytePairs, Form::AddHalfPairs], a)
    }

    fn int_32_to_f64(&mut self, extend: [Form; 2], a: Parts) -> Parts {
        let wide = self.widen(extend, a);
        self.each(Form::Scvtf, &[wide])
    }

    /// The way leads through `f64`, which must not round. So in a value too long for it, the low eleven bits are
    /// cleared, and the next is set if any of them was: that is all that rounding to `f32` needs of them.
    fn int_64_to_f32(&mut self, convert: Form, a: Parts, magnitude: Parts) -> Parts {
        let longest = self.constant(Ty::I64, 1 << f64::MANTISSA_DIGITS);
        let is_long = self.each(Form::Cmhi, &[magnitude, longest]);
        let spare_bits = self.each_with(Form::Ushr, &[is_long], f64::MANTISSA_DIGITS.into());
        let lost = self.each(Form::VAnd, &[a, spare_bits]);
        let carried = self.each(Form::VAdd, &[lost, spare_bits]);
        let marked = self.each(Form::VOrr, &[a, carried]);
        let short = self.each(Form::VBic, &[marked, spare_bits]);
        let exact = self.each(convert, &[short]);
        self.narrow(ROUND_TO_F32, exact)
    }
}
