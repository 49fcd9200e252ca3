//! Selects instructions for ops on eight lanes. 64-bit lanes take two registers; masks always have 32-bit lanes.

use fajin_vm::bytecode::{Op, Ty};
use smallvec::SmallVec;

use super::Avx2;
use super::opcode::Opcode;
use super::vex::Vex;
use crate::mir::{Bank, Parts, VReg};

// Rounding modes, with the bit that keeps them quiet.
pub const FLOOR: u8 = 9;
pub const CEIL: u8 = 10;
pub const TRUNCATE: u8 = 11;
const NEAREST: u8 = 0;

// Predicates of the float comparisons.
const EQUAL: u8 = 0;
pub const LESS: u8 = 1;
const LESS_OR_EQUAL: u8 = 2;
const NOT_EQUAL: u8 = 4;
const ORDERED: u8 = 7;
const GREATER_OR_EQUAL: u8 = 13;

pub fn predicate(comparison: Op) -> u8 {
    match comparison {
        Op::EqF32 | Op::EqF64 => EQUAL,
        Op::LtF32 | Op::LtF64 => LESS,
        Op::LeF32 | Op::LeF64 => LESS_OR_EQUAL,
        _ => NOT_EQUAL,
    }
}

/// The immediate of a shuffle that takes these four places in turn.
pub const fn order(places: [u8; 4]) -> u8 {
    places[0] | places[1] << 2 | places[2] << 4 | places[3] << 6
}

/// The `f64` whose low 32 bits are added to it exactly.
const TWO_TO_THE_52: u64 = 0x4330 << 48;

impl Avx2 {
    pub(super) fn vector_op(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        use Op::*;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(Parts::NONE));
        let ty = op.operands()[0];
        let by_width = |single, double| if ty.size() == 8 { double } else { single };
        Some(match op {
            AndBool | AndI32 | AndI64 => self.each(Vex::Pand, args),
            OrBool | OrI32 | OrI64 => self.each(Vex::Por, args),
            XorBool | XorI32 | XorI64 => self.each(Vex::Pxor, args),
            AndNotBool => self.each(Vex::Pandn, &[b, a]),
            NotBool => self.not(a.low()).into(),
            SelectBool | SelectI32 | SelectF32 => self.each_by(args, |this, x| this.select(Vex::Blendvps, x)),
            SelectI64 | SelectF64 => {
                let mask = self.widen(Vex::Pmovsxdq, a.low());
                self.each_by(&[mask, b, args[2]], |this, x| this.select(Vex::Blendvpd, x))
            }

            AddI32 | AddI64 => self.each(by_width(Vex::Paddd, Vex::Paddq), args),
            SubI32 | SubI64 => self.each(by_width(Vex::Psubd, Vex::Psubq), args),
            MulI32 => match self.code.word_of(b.low()).map(|word| word as u32) {
                Some(factor) if factor.is_power_of_two() => self.each_with(Vex::Pslld, &[a], factor.ilog2() as u8),
                _ => self.each(Vex::Pmulld, args),
            },
            MulI64 => self.each_by(args, |this, x| this.multiply_64(x[0], x[1])),
            MulHighU32 => self.multiply_high(a.low(), b.low()).into(),
            DivI32 | DivU32 => self.divide_32(op == DivI32, a.low(), b.low()).into(),
            ShlI32 | ShlI64 => {
                self.shift_lanes(by_width(Vex::Pslld, Vex::Psllq), by_width(Vex::Psllvd, Vex::Psllvq), ty, args)
            }
            ShrU32 | ShrU64 => {
                self.shift_lanes(by_width(Vex::Psrld, Vex::Psrlq), by_width(Vex::Psrlvd, Vex::Psrlvq), ty, args)
            }
            ShrI32 => self.shift_lanes(Vex::Psrad, Vex::Psravd, ty, args),
            ShrI64 => {
                let zero = self.constant(ty, 0);
                let sign = self.each(Vex::Pcmpgtq, &[zero, a]);
                let positive = self.each(Vex::Pxor, &[a, sign]);
                let shifted = self.vector_op(ShrU64, &[positive, b])?;
                self.each(Vex::Pxor, &[shifted, sign])
            }
            MinI32 => self.each(Vex::Pminsd, args),
            MaxI32 => self.each(Vex::Pmaxsd, args),
            MinU32 => self.each(Vex::Pminud, args),
            MaxU32 => self.each(Vex::Pmaxud, args),
            AbsI32 => self.each(Vex::Pabsd, args),
            CountOnesI32 => self.count_ones(a.low()).into(),
            LeadingZerosI32 => self.leading_zeros(a.low()).into(),

            EqI32 | EqI64 => self.compare(by_width(Vex::Pcmpeqd, Vex::Pcmpeqq), args, 0),
            LtI32 | LtI64 => self.compare(by_width(Vex::Pcmpgtd, Vex::Pcmpgtq), &[b, a], 0),
            LeU32 => {
                let least = self.each(Vex::Pminud, args);
                self.each(Vex::Pcmpeqd, &[least, a])
            }
            LtU64 => {
                let signed = [a, b].map(|operand| operand.map(|part| self.flip_sign(ty, part)));
                self.vector_op(LtI64, &signed)?
            }
            NeI32 => self.negation(EqI32, a, b)?,
            NeI64 => self.negation(EqI64, a, b)?,
            LeI32 => self.negation(LtI32, b, a)?,
            LeI64 => self.negation(LtI64, b, a)?,
            LtU32 => self.negation(LeU32, b, a)?,
            LeU64 => self.negation(LtU64, b, a)?,
            EqF32 | NeF32 | LtF32 | LeF32 | EqF64 | NeF64 | LtF64 | LeF64 => {
                self.compare(by_width(Vex::Cmpps, Vex::Cmppd), args, predicate(op))
            }

            AddF32 | AddF64 => self.each(by_width(Vex::Addps, Vex::Addpd), args),
            SubF32 | SubF64 => self.each(by_width(Vex::Subps, Vex::Subpd), args),
            MulF32 | MulF64 => self.each(by_width(Vex::Mulps, Vex::Mulpd), args),
            DivF32 | DivF64 => self.each(by_width(Vex::Divps, Vex::Divpd), args),
            MinF32 | MinF64 => self.each(by_width(Vex::Minps, Vex::Minpd), args),
            MaxF32 | MaxF64 => self.each(by_width(Vex::Maxps, Vex::Maxpd), args),
            SqrtF32 | SqrtF64 => self.each(by_width(Vex::Sqrtps, Vex::Sqrtpd), args),
            FmaF32 | FmaF64 => self.each_by(args, |this, x| this.fused(by_width(Vex::Fmaddps, Vex::Fmaddpd), x)),
            FmsF32 | FmsF64 => self.each_by(args, |this, x| this.fused(by_width(Vex::Fmsubps, Vex::Fmsubpd), x)),
            FnmaF32 | FnmaF64 => self.each_by(args, |this, x| this.fused(by_width(Vex::Fnmaddps, Vex::Fnmaddpd), x)),
            NegF32 | NegF64 => a.map(|part| self.flip_sign(ty, part)),
            AbsF32 | AbsF64 => a.map(|part| self.clear_sign(ty, part)),
            FloorF32 | FloorF64 => self.each_with(by_width(Vex::Roundps, Vex::Roundpd), args, FLOOR),
            CeilF32 | CeilF64 => self.each_with(by_width(Vex::Roundps, Vex::Roundpd), args, CEIL),
            TruncF32 | TruncF64 => self.each_with(by_width(Vex::Roundps, Vex::Roundpd), args, TRUNCATE),

            I32ToI64 => self.widen(Vex::Pmovsxdq, a.low()),
            U32ToI64 => self.widen(Vex::Pmovzxdq, a.low()),
            I64ToI32 => self.low_halves(a).into(),
            I32ToF32 => self.each(Vex::Cvtdq2ps, args),
            U32ToF32 => self.u32_to_f32(a.low()).into(),
            I32ToF64 => self.widen(Vex::Cvtdq2pd, a.low()),
            U32ToF64 => self.u32_to_f64(a.low()),
            F32ToI32 => self.f32_to_i32(a.low()).into(),
            F64ToI32 => {
                let clamped = a.map(|part| self.clamp_f64(part, i32::MIN.into(), i32::MAX.into()));
                self.narrow(Vex::Cvttpd2dq, clamped).into()
            }
            F64ToU32 => {
                let clamped = a.map(|part| self.clamp_f64(part, 0.0, u32::MAX.into()));
                self.truncate_to_u32(clamped).into()
            }
            F32ToF64 => self.widen(Vex::Cvtps2pd, a.low()),
            F64ToF32 => self.narrow(Vex::Cvtpd2ps, a).into(),
            F16ToBits => self.f32_to_f16(a.low()).into(),
            F16FromBits => {
                let halves = self.pack(2, a.low());
                self.vex(Vex::Cvtph2ps, &[halves]).into()
            }
            F32ToBits | F32FromBits | F64ToBits | F64FromBits => a,

            DivI64 | DivU64 | I64ToF32 | U64ToF32 | I64ToF64 | U64ToF64 | F64ToI64 | F64ToU64 => return None,
            RemF64 | SinWhereF32 | CosWhereF32 | TanWhereF32 | SinWhereF64 | CosWhereF64 | TanWhereF64 => {
                unreachable!("the lowering runs `{}` by reference", op.name())
            }
        })
    }

    fn each_by(&mut self, args: &[Parts], mut make: impl FnMut(&mut Self, &[VReg]) -> VReg) -> Parts {
        Parts([0, 1].map(|part| {
            let operands: SmallVec<[VReg; 3]> = args.iter().map(|arg| arg.0[part]).collect();
            if operands[0].exists() { make(self, &operands) } else { VReg::NONE }
        }))
    }

    fn each_with(&mut self, row: Vex, args: &[Parts], immediate: u8) -> Parts {
        self.each_by(args, |this, operands| this.vex_with(row, operands, immediate))
    }

    fn each(&mut self, row: Vex, args: &[Parts]) -> Parts {
        self.each_with(row, args, 0)
    }

    fn constant(&mut self, ty: Ty, word: u64) -> Parts {
        Parts::repeat(ty, self.code.repeated(ty.size(), word))
    }

    /// An instruction whose second operand has `word` in each lane of `size` bytes.
    fn against(&mut self, row: Vex, a: VReg, size: usize, word: u64) -> VReg {
        let b = self.code.repeated(size, word);
        self.vex(row, &[a, b])
    }

    pub(super) fn fused(&mut self, row: Vex, operands: &[VReg]) -> VReg {
        self.code.pure(Opcode::Fma(row), Bank::Vector, operands)
    }

    fn not(&mut self, mask: VReg) -> VReg {
        self.against(Vex::Pxor, mask, 8, u64::MAX)
    }

    pub(super) fn flip_sign(&mut self, ty: Ty, a: VReg) -> VReg {
        self.against(Vex::Pxor, a, ty.size(), 1 << (8 * ty.size() - 1))
    }

    pub(super) fn clear_sign(&mut self, ty: Ty, a: VReg) -> VReg {
        self.against(Vex::Pand, a, ty.size(), (1 << (8 * ty.size() - 1)) - 1)
    }

    fn select(&mut self, blend: Vex, operands: &[VReg]) -> VReg {
        let (mask, then, otherwise) = (operands[0], operands[1], operands[2]);
        match (self.code.word_of(then), self.code.word_of(otherwise)) {
            (_, Some(0)) => self.vex(Vex::Pand, &[mask, then]),
            (Some(0), _) => self.vex(Vex::Pandn, &[mask, otherwise]),
            _ => self.vex(blend, &[otherwise, then, mask]),
        }
    }

    fn compare(&mut self, row: Vex, args: &[Parts], predicate: u8) -> Parts {
        let mask = self.each_with(row, args, predicate);
        if mask.0[1].exists() { self.low_halves(mask).into() } else { mask }
    }

    fn negation(&mut self, comparison: Op, a: Parts, b: Parts) -> Option<Parts> {
        let mask = self.vector_op(comparison, &[a, b])?;
        Some(self.not(mask.low()).into())
    }

    pub(super) fn high_128(&mut self, a: VReg) -> VReg {
        self.vex_with(Vex::Extract128, &[a], 1)
    }

    pub(super) fn join_128(&mut self, low: VReg, high: VReg) -> VReg {
        self.vex_with(Vex::Insert128, &[low, high], 1)
    }

    /// Applies an instruction that doubles the size of four lanes to all eight.
    pub(super) fn widen(&mut self, row: Vex, a: VReg) -> Parts {
        Parts([a, self.high_128(a)].map(|half| self.vex(row, &[half])))
    }

    fn narrow(&mut self, row: Vex, a: Parts) -> VReg {
        let [low, high] = a.0.map(|part| self.vex(row, &[part]));
        self.join_128(low, high)
    }

    fn low_halves(&mut self, a: Parts) -> VReg {
        let mixed = self.vex_with(Vex::Shufps, &a.0, order([0, 2, 0, 2]));
        self.vex_with(Vex::Permq, &[mixed], order([0, 2, 1, 3]))
    }

    /// Gathers the low `size` bytes of each lane at the start of the register.
    pub(super) fn pack(&mut self, size: usize, a: VReg) -> VReg {
        let size = size as u32;
        let source = |byte: u32| ((byte / size * 4 + byte % size) % 16) as u8;
        let bytes = self.code.lanes(8, |lane| u32::from_le_bytes([0, 1, 2, 3].map(|byte| source(lane % 4 * 4 + byte))));
        let lanes = self.code.lanes(8, |lane| (lane / size * 4 + lane % size) % 8);
        let in_halves = self.vex(Vex::Pshufb, &[a, bytes]);
        self.vex(Vex::Permd, &[lanes, in_halves])
    }

    fn shift_lanes(&mut self, by_constant: Vex, by_lane: Vex, ty: Ty, args: &[Parts]) -> Parts {
        let (size, limit) = (ty.size(), 8 * ty.size() as u64 - 1);
        self.each_by(args, |this, x| match this.code.word_of(x[1]) {
            Some(count) => this.vex_with(by_constant, &[x[0]], (count & limit) as u8),
            None => {
                let count = this.against(Vex::Pand, x[1], size, limit);
                this.vex(by_lane, &[x[0], count])
            }
        })
    }

    /// Moves the upper half of each 64 bits down.
    fn upper_words(&mut self, a: VReg) -> VReg {
        match self.code.word_of(a) {
            Some(word) => self.code.repeated(8, word >> 32),
            None => self.vex_with(Vex::Psrlq, &[a], 32),
        }
    }

    fn multiply_64(&mut self, a: VReg, b: VReg) -> VReg {
        let [a_high, b_high] = [a, b].map(|operand| self.upper_words(operand));
        let crossed = [[a_high, b], [a, b_high]].map(|pair| self.vex(Vex::Pmuludq, &pair));
        let crossed = self.vex(Vex::Paddq, &crossed);
        let terms = [self.vex_with(Vex::Psllq, &[crossed], 32), self.vex(Vex::Pmuludq, &[a, b])];
        self.vex(Vex::Paddq, &terms)
    }

    fn multiply_high(&mut self, a: VReg, b: VReg) -> VReg {
        let odd_lanes = [a, b].map(|operand| self.upper_words(operand));
        let [even, odd] = [[a, b], odd_lanes].map(|pair| self.vex(Vex::Pmuludq, &pair));
        let even = self.upper_words(even);
        self.vex_with(Vex::Pblendd, &[even, odd], 0b1010_1010)
    }

    /// An `f64` quotient is exact enough to truncate. `MIN / -1` does not fit, and so converts to `MIN`.
    fn divide_32(&mut self, signed: bool, a: VReg, b: VReg) -> VReg {
        let floats = [a, b].map(|int| if signed { self.widen(Vex::Cvtdq2pd, int) } else { self.u32_to_f64(int) });
        let quotient = self.each(Vex::Divpd, &floats);
        let whole = if signed { self.narrow(Vex::Cvttpd2dq, quotient) } else { self.truncate_to_u32(quotient) };
        let by_zero = self.against(Vex::Pcmpeqd, b, 4, 0);
        self.vex(Vex::Pandn, &[by_zero, whole])
    }

    /// Looks each four bits up in a table.
    fn count_ones(&mut self, a: VReg) -> VReg {
        let counts = |lane: u32| u32::from_le_bytes([0, 1, 2, 3].map(|byte| (lane % 4 * 4 + byte).count_ones() as u8));
        let table = self.code.lanes(8, counts);
        let counts = [a, self.vex_with(Vex::Psrld, &[a], 4)].map(|bits| {
            let nibbles = self.against(Vex::Pand, bits, 4, 0x0F0F_0F0F);
            self.vex(Vex::Pshufb, &[table, nibbles])
        });
        let in_bytes = self.vex(Vex::Paddb, &counts);
        let in_pairs = self.against(Vex::Pmaddubsw, in_bytes, 4, 0x0101_0101);
        self.against(Vex::Pmaddwd, in_pairs, 4, 0x0001_0001)
    }

    /// Reads the exponent of the value as a float, after clearing a bit so that it cannot round up.
    fn leading_zeros(&mut self, a: VReg) -> VReg {
        let below = self.vex_with(Vex::Psrld, &[a], 8);
        let sparse = self.vex(Vex::Pandn, &[below, a]);
        let float = self.vex(Vex::Cvtdq2ps, &[sparse]);
        let operands = [self.code.repeated(4, 127 + 31), self.vex_with(Vex::Psrld, &[float], 23)];
        let count = self.vex(Vex::Psubusw, &operands);
        self.against(Vex::Pminsd, count, 4, 32)
    }

    /// Each half converts exactly, and they are joined with one rounding.
    fn u32_to_f32(&mut self, a: VReg) -> VReg {
        let halves = [self.vex_with(Vex::Psrld, &[a], 16), self.against(Vex::Pand, a, 4, 0xFFFF)];
        let [high, low] = halves.map(|half| self.vex(Vex::Cvtdq2ps, &[half]));
        let weight = self.code.repeated(4, 65536f32.to_bits().into());
        self.fused(Vex::Fmaddps, &[high, weight, low])
    }

    fn u32_to_f64(&mut self, a: VReg) -> Parts {
        self.widen(Vex::Pmovzxdq, a).map(|part| {
            let biased = self.against(Vex::Por, part, 8, TWO_TO_THE_52);
            self.against(Vex::Subpd, biased, 8, TWO_TO_THE_52)
        })
    }

    /// Of lanes that are in range.
    fn truncate_to_u32(&mut self, a: Parts) -> VReg {
        let biased =
            self.each_with(Vex::Roundpd, &[a], TRUNCATE).map(|part| self.against(Vex::Addpd, part, 8, TWO_TO_THE_52));
        self.low_halves(biased)
    }

    /// What does not fit converts to `MIN`; that is inverted for a large value, and cleared for a NaN.
    pub(super) fn f32_to_i32(&mut self, a: VReg) -> VReg {
        let limit = self.code.repeated(4, 2_147_483_648f32.to_bits().into());
        let operands = [self.vex(Vex::Cvttps2dq, &[a]), self.vex_with(Vex::Cmpps, &[a, limit], GREATER_OR_EQUAL)];
        let operands = [self.vex(Vex::Pxor, &operands), self.vex_with(Vex::Cmpps, &[a, a], ORDERED)];
        self.vex(Vex::Pand, &operands)
    }

    pub(super) fn f32_to_f16(&mut self, a: VReg) -> VReg {
        let halves = self.vex_with(Vex::Cvtps2ph, &[a], NEAREST);
        self.vex(Vex::Pmovzxwd, &[halves])
    }

    pub(super) fn zero_nan(&mut self, a: VReg) -> VReg {
        let is_number = self.vex_with(Vex::Cmppd, &[a, a], ORDERED);
        self.vex(Vex::Pand, &[a, is_number])
    }

    /// A NaN gives zero.
    pub(super) fn clamp_f64(&mut self, a: VReg, least: f64, greatest: f64) -> VReg {
        let number = self.zero_nan(a);
        let raised = self.against(Vex::Maxpd, number, 8, least.to_bits());
        self.against(Vex::Minpd, raised, 8, greatest.to_bits())
    }
}
