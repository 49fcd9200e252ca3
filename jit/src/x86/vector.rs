//! Selects instructions for the ops on vectors that are alike in AVX2 and AVX-512. 64-bit lanes take two registers.

use fajin_vm::bytecode::{Op, Ty};
use smallvec::SmallVec;

use super::opcode::Opcode;
use super::vex::Vex;
use super::{VectorUnit, X86};
use crate::mir::{Bank, Parts, VReg};

// Rounding modes, with the bit that keeps them quiet.
pub const FLOOR: u8 = 9;
pub const CEIL: u8 = 10;
pub const TRUNCATE: u8 = 11;
const NEAREST: u8 = 0;

// Predicates of the float comparisons. The first four serve AVX-512's integer ones too.
pub const EQUAL: u8 = 0;
pub const LESS: u8 = 1;
pub const LESS_OR_EQUAL: u8 = 2;
pub const NOT_EQUAL: u8 = 4;
pub const ORDERED: u8 = 7;
pub const GREATER_OR_EQUAL: u8 = 13;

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

impl<const LANES: usize> X86<LANES>
where
    Self: VectorUnit,
{
    pub(super) fn vector_op(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        use Op::*;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(Parts::NONE));
        let ty = op.operands()[0];
        let by_width = |single, double| if ty.size() == 8 { double } else { single };
        Some(match op {
            AndI32 | AndI64 => self.each(Vex::Pand, args),
            OrI32 | OrI64 => self.each(Vex::Por, args),
            XorI32 | XorI64 => self.each(Vex::Pxor, args),
            SelectI32 | SelectF32 => self.blend(4, a.low(), b.low(), args[2].low()).into(),
            AddI32 | AddI64 => self.each(by_width(Vex::Paddd, Vex::Paddq), args),
            SubI32 | SubI64 => self.each(by_width(Vex::Psubd, Vex::Psubq), args),
            MulI32 => match self.code.word_of(b.low()).map(|word| word as u32) {
                Some(factor) if factor.is_power_of_two() => self.each_with(Vex::Pslld, &[a], factor.ilog2() as u8),
                _ => self.each(Vex::Pmulld, args),
            },
            ShlI32 | ShlI64 => {
                self.shift_lanes(by_width(Vex::Pslld, Vex::Psllq), by_width(Vex::Psllvd, Vex::Psllvq), ty, args)
            }
            ShrU32 | ShrU64 => {
                self.shift_lanes(by_width(Vex::Psrld, Vex::Psrlq), by_width(Vex::Psrlvd, Vex::Psrlvq), ty, args)
            }
            ShrI32 => self.shift_lanes(Vex::Psrad, Vex::Psravd, ty, args),
            MinI32 => self.each(Vex::Pminsd, args),
            MaxI32 => self.each(Vex::Pmaxsd, args),
            MinU32 => self.each(Vex::Pminud, args),
            MaxU32 => self.each(Vex::Pmaxud, args),
            AbsI32 => self.each(Vex::Pabsd, args),
            CountOnesI32 => self.count_ones(a.low()).into(),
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
            I32ToF32 => self.each(Vex::Cvtdq2ps, args),
            I32ToF64 => self.widen(Vex::Cvtdq2pd, a.low()),
            F32ToI32 => self.f32_to_i32(a.low()).into(),
            F64ToI32 => {
                let clamped = a.map(|part| self.clamp_f64(part, i32::MIN.into(), i32::MAX.into()));
                self.narrow(Vex::Cvttpd2dq, clamped).into()
            }
            F32ToF64 => self.widen(Vex::Cvtps2pd, a.low()),
            F64ToF32 => self.narrow(Vex::Cvtpd2ps, a).into(),
            F16ToBits => self.f32_to_f16(a.low()).into(),
            F32ToBits | F32FromBits | F64ToBits | F64FromBits => a,

            RemF64 | SinWhereF32 | CosWhereF32 | TanWhereF32 | SinWhereF64 | CosWhereF64 | TanWhereF64 => {
                unreachable!("the lowering runs `{}` by reference", op.name())
            }
            _ => return self.own_op(op, args),
        })
    }

    pub(super) fn each_by(&mut self, args: &[Parts], mut make: impl FnMut(&mut Self, &[VReg]) -> VReg) -> Parts {
        Parts([0, 1].map(|part| {
            let operands: SmallVec<[VReg; 3]> = args.iter().map(|arg| arg.0[part]).collect();
            if operands[0].exists() { make(self, &operands) } else { VReg::NONE }
        }))
    }

    pub(super) fn each_with(&mut self, row: Vex, args: &[Parts], immediate: u8) -> Parts {
        self.each_by(args, |this, operands| this.vex_with(row, operands, immediate))
    }

    pub(super) fn each(&mut self, row: Vex, args: &[Parts]) -> Parts {
        self.each_with(row, args, 0)
    }

    pub(super) fn constant(&mut self, ty: Ty, word: u64) -> Parts {
        Parts::repeat(ty, self.code.repeated(ty.size(), word))
    }

    /// An instruction whose second operand has `word` in each lane of `size` bytes.
    pub(super) fn against(&mut self, row: Vex, a: VReg, size: usize, word: u64) -> VReg {
        let b = self.code.repeated(size, word);
        self.vex(row, &[a, b])
    }

    pub(super) fn fused(&mut self, row: Vex, operands: &[VReg]) -> VReg {
        self.code.pure(Opcode::Fma(row), Bank::Vector, operands)
    }

    pub(super) fn flip_sign(&mut self, ty: Ty, a: VReg) -> VReg {
        self.against(Vex::Pxor, a, ty.size(), 1 << (8 * ty.size() - 1))
    }

    pub(super) fn clear_sign(&mut self, ty: Ty, a: VReg) -> VReg {
        self.against(Vex::Pand, a, ty.size(), (1 << (8 * ty.size() - 1)) - 1)
    }

    /// Applies an instruction that doubles the size of half the lanes to all of them.
    pub(super) fn widen(&mut self, row: Vex, a: VReg) -> Parts {
        Parts([a, self.vex_with(Self::EXTRACT_HALF, &[a], 1)].map(|half| self.vex(row, &[half])))
    }

    pub(super) fn narrow(&mut self, row: Vex, a: Parts) -> VReg {
        let [low, high] = a.0.map(|part| self.vex(row, &[part]));
        self.vex_with(Self::INSERT_HALF, &[low, high], 1)
    }

    pub(super) fn shift_lanes(&mut self, by_constant: Vex, by_lane: Vex, ty: Ty, args: &[Parts]) -> Parts {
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
    pub(super) fn upper_words(&mut self, a: VReg) -> VReg {
        match self.code.word_of(a) {
            Some(word) => self.code.repeated(8, word >> 32),
            None => self.vex_with(Vex::Psrlq, &[a], 32),
        }
    }

    /// Looks each four bits up in a table.
    fn count_ones(&mut self, a: VReg) -> VReg {
        let counts = |lane: u32| u32::from_le_bytes([0, 1, 2, 3].map(|byte| (lane % 4 * 4 + byte).count_ones() as u8));
        let table = self.code.lanes(LANES, counts);
        let counts = [a, self.vex_with(Vex::Psrld, &[a], 4)].map(|bits| {
            let nibbles = self.against(Vex::Pand, bits, 4, 0x0F0F_0F0F);
            self.vex(Vex::Pshufb, &[table, nibbles])
        });
        let in_bytes = self.vex(Vex::Paddb, &counts);
        let in_pairs = self.against(Vex::Pmaddubsw, in_bytes, 4, 0x0101_0101);
        self.against(Vex::Pmaddwd, in_pairs, 4, 0x0001_0001)
    }

    pub(super) fn f32_to_f16(&mut self, a: VReg) -> VReg {
        let halves = self.vex_with(Vex::Cvtps2ph, &[a], NEAREST);
        self.vex(Vex::Pmovzxwd, &[halves])
    }

    pub(super) fn zero_nan(&mut self, a: VReg) -> VReg {
        let is_number = self.compare_floats(Vex::Cmppd, [a, a], ORDERED);
        let zero = self.code.repeated(8, 0);
        self.blend(8, is_number, a, zero)
    }

    /// A NaN gives zero.
    pub(super) fn clamp_f64(&mut self, a: VReg, least: f64, greatest: f64) -> VReg {
        let number = self.zero_nan(a);
        let raised = self.against(Vex::Maxpd, number, 8, least.to_bits());
        self.against(Vex::Minpd, raised, 8, greatest.to_bits())
    }
}
