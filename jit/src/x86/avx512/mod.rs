//! What is particular to AVX-512: sixteen lanes, and masks in registers of their own with a bit for each lane.
//! It needs the subsets F, VL, DQ, BW and CD, and uses no other.

mod fusion;
mod packed;

pub use fusion::fuse;

use fajin_vm::bytecode::{Op, Ty};

use super::opcode::{Masking, Opcode};
use super::scalar::TWO_TO_THE_63;
use super::vector::{EQUAL, GREATER_OR_EQUAL, LESS, LESS_OR_EQUAL, NOT_EQUAL, ORDERED, predicate};
use super::vex::Vex;
use super::{Avx512, VectorUnit};
use crate::mir::{Bank, Parts, VReg};
use crate::target::{Address, Element, Run};

const LANES: usize = 16;
const ALL_LANES: u64 = 0xFFFF;

impl VectorUnit for Avx512 {
    const TEST_MASKS: Vex = Vex::Ktest;
    const MASK_TO_INT: Vex = Vex::KmovToInt;
    const EXTRACT_HALF: Vex = Vex::Extract256;
    const INSERT_HALF: Vex = Vex::Insert256;

    fn own_op(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        use Op::*;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(Parts::NONE));
        let ty = op.operands()[0];
        let by_width = |single, double| if ty.size() == 8 { double } else { single };
        let (signed, unsigned) = (by_width(Vex::Pcmpd, Vex::Pcmpq), by_width(Vex::Pcmpud, Vex::Pcmpuq));
        Some(match op {
            AndBool => self.logic(Vex::Kand, a.low(), b.low()).into(),
            OrBool => self.logic(Vex::Kor, a.low(), b.low()).into(),
            XorBool => self.logic(Vex::Kxor, a.low(), b.low()).into(),
            AndNotBool => self.logic(Vex::Kandn, b.low(), a.low()).into(),
            NotBool => self.mask_op(Vex::Knot, &[a.low()], 0).into(),
            SelectBool => self.select_mask(a.low(), b.low(), args[2].low()).into(),
            SelectI64 | SelectF64 => {
                let masks = Parts([a.low(), self.upper_lanes(a.low())]);
                self.each_by(&[masks, b, args[2]], |this, x| this.blend(8, x[0], x[1], x[2]))
            }

            MulI64 => self.each(Vex::Pmullq, args),
            MulHighU32 => self.multiply_high(a.low(), b.low()).into(),
            ShrI64 => self.shift_lanes(Vex::Psraq, Vex::Psravq, ty, args),
            LeadingZerosI32 => self.each(Vex::Plzcntd, args),

            EqI32 | EqI64 => self.compare(signed, args, EQUAL),
            NeI32 | NeI64 => self.compare(signed, args, NOT_EQUAL),
            LtI32 | LtI64 => self.compare(signed, args, LESS),
            LeI32 | LeI64 => self.compare(signed, args, LESS_OR_EQUAL),
            LtU32 | LtU64 => self.compare(unsigned, args, LESS),
            LeU32 | LeU64 => self.compare(unsigned, args, LESS_OR_EQUAL),
            EqF32 | NeF32 | LtF32 | LeF32 | EqF64 | NeF64 | LtF64 | LeF64 => {
                self.compare(by_width(Vex::CmppsToMask, Vex::CmppdToMask), args, predicate(op))
            }

            I64ToI32 => self.permute_two(4, a.0, |lane| 2 * lane).into(),
            U32ToF32 => self.each(Vex::Cvtudq2ps, args),
            U32ToF64 => self.widen(Vex::Cvtudq2pd, a.low()),
            I64ToF32 => self.narrow(Vex::Cvtqq2ps, a).into(),
            U64ToF32 => self.narrow(Vex::Cvtuqq2ps, a).into(),
            I64ToF64 => self.each(Vex::Cvtqq2pd, args),
            U64ToF64 => self.each(Vex::Cvtuqq2pd, args),
            F64ToI64 => a.map(|part| self.saturate(Ty::F64, part)),
            F64ToU32 | F64ToU64 => {
                // A NaN gives the second operand, and what is too large converts to all ones.
                let positive = a.map(|part| self.against(Vex::Maxpd, part, 8, 0));
                match op {
                    F64ToU32 => self.narrow(Vex::Cvttpd2udq, positive).into(),
                    _ => self.each(Vex::Cvttpd2uqq, &[positive]),
                }
            }
            F16FromBits => {
                let halves = self.each(Vex::Pmovdw, args);
                self.each(Vex::Cvtph2ps, &[halves])
            }
            _ => return None,
        })
    }

    fn compare_floats(&mut self, row: Vex, operands: [VReg; 2], predicate: u8) -> VReg {
        let row = match row {
            Vex::Cmpss => Vex::CmpssToMask,
            Vex::Cmpsd => Vex::CmpsdToMask,
            Vex::Cmpps => Vex::CmppsToMask,
            _ => Vex::CmppdToMask,
        };
        self.mask_op(row, &operands, predicate)
    }

    fn blend(&mut self, size: usize, mask: VReg, then: VReg, otherwise: VReg) -> VReg {
        let (copy, blend) = if size == 8 { (Vex::MovapdIn, Vex::Blendmpd) } else { (Vex::MovapsIn, Vex::Blendmps) };
        let (opcode, operands) = match self.code.word_of(otherwise) {
            Some(0) => (Opcode::Masked(copy, 0, Masking::Zero), [then, VReg::NONE, mask]),
            _ => (Opcode::Masked(blend, 0, Masking::Own), [otherwise, then, mask]),
        };
        self.code.pure(opcode, Bank::Vector, &operands)
    }

    fn first_boolean(&mut self, mask: VReg) -> VReg {
        let operands = [self.code.int(0), self.vex_to_int(Vex::KmovToInt, &[mask])];
        self.scalar_op(Op::SubI32, &operands)
    }

    fn f32_to_i32(&mut self, a: VReg) -> VReg {
        self.saturate(Ty::F32, a)
    }

    fn broadcast(&mut self, ty: Ty, scalar: VReg) -> VReg {
        match (ty, self.code.word_of(scalar)) {
            (Ty::Bool, Some(word)) => self.code.mask(word as u16),
            (Ty::Bool, None) => self.mask_op(Vex::KmovFromInt, &[scalar], 0),
            (_, Some(word)) => self.code.repeated(ty.size(), word),
            (Ty::I32, None) => self.vex(Vex::BroadcastInt32, &[scalar]),
            (Ty::I64, None) => self.vex(Vex::BroadcastInt64, &[scalar]),
            (Ty::F32, None) => self.vex(Vex::Broadcastss, &[scalar]),
            (Ty::F64, None) => self.vex(Vex::Broadcastsd, &[scalar]),
        }
    }

    fn mask_to_vector(&mut self, mask: VReg) -> VReg {
        self.vex(Vex::Pmovm2d, &[mask])
    }

    fn vector_to_mask(&mut self, vector: VReg) -> VReg {
        self.mask_op(Vex::Pmovd2m, &[vector], 0)
    }

    fn packs(run: Run, _masked: bool) -> bool {
        run.count <= packed::MOST_COMPONENTS
    }

    fn read_packed(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element {
        self.load_neighbours(run, from, mask)
    }

    fn write_packed(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>) {
        self.store_neighbours(run, to, values, mask);
    }
}

impl Avx512 {
    fn mask_op(&mut self, row: Vex, operands: &[VReg], immediate: u8) -> VReg {
        self.code.pure(Opcode::Vex(row, immediate), Bank::Mask, operands)
    }

    pub(super) fn logic(&mut self, row: Vex, a: VReg, b: VReg) -> VReg {
        self.mask_op(row, &[a, b], 0)
    }

    /// The mask for the second register of 64-bit lanes. The first ignores these bits.
    fn upper_lanes(&mut self, mask: VReg) -> VReg {
        self.mask_op(Vex::Kshiftr, &[mask], 8)
    }

    fn select_mask(&mut self, mask: VReg, then: VReg, otherwise: VReg) -> VReg {
        match (self.code.word_of(then), self.code.word_of(otherwise)) {
            (Some(0), _) => self.logic(Vex::Kandn, mask, otherwise),
            (Some(ALL_LANES), _) => self.logic(Vex::Kor, mask, otherwise),
            (_, Some(0)) => self.logic(Vex::Kand, mask, then),
            _ => {
                let (taken, kept) = (self.logic(Vex::Kand, mask, then), self.logic(Vex::Kandn, mask, otherwise));
                self.logic(Vex::Kor, taken, kept)
            }
        }
    }

    fn compare(&mut self, row: Vex, args: &[Parts], predicate: u8) -> Parts {
        let Parts([low, high]) = self.each_by(args, |this, operands| this.mask_op(row, operands, predicate));
        if high.exists() { self.logic(Vex::Kunpack, high, low) } else { low }.into()
    }

    /// The indices that give each lane of `size` bytes the lane that `source` names.
    fn indices(&mut self, size: usize, source: impl Fn(usize) -> usize) -> VReg {
        let words = size / 4;
        self.code.lanes(LANES, |word| (source(word as usize / words) * words + word as usize % words) as u32)
    }

    fn permute(&mut self, size: usize, a: VReg, source: impl Fn(usize) -> usize) -> VReg {
        let indices = self.indices(size, source);
        self.vex(Vex::Permd, &[indices, a])
    }

    /// The lanes of `b` are numbered on from those of `a`.
    fn permute_two(&mut self, size: usize, [a, b]: [VReg; 2], source: impl Fn(usize) -> usize) -> VReg {
        let indices = self.indices(size, source);
        self.code.pure(Opcode::PermuteTwo, Bank::Vector, &[a, indices, b])
    }

    fn multiply_high(&mut self, a: VReg, b: VReg) -> VReg {
        let odd_lanes = [a, b].map(|operand| self.upper_words(operand));
        let products = [[a, b], odd_lanes].map(|pair| self.vex(Vex::Pmuludq, &pair));
        self.permute_two(4, products, |lane| lane % 2 * LANES + (lane | 1))
    }

    /// To a signed integer of the same size. What does not fit converts to `MIN`, which is right on one side only.
    fn saturate(&mut self, ty: Ty, a: VReg) -> VReg {
        let (compare, convert, limit, greatest) = match ty {
            Ty::F32 => (Vex::CmppsToMask, Vex::Cvttps2dq, 2_147_483_648f32.to_bits().into(), i32::MAX as u64),
            _ => (Vex::CmppdToMask, Vex::Cvttpd2qq, TWO_TO_THE_63.to_bits(), i64::MAX as u64),
        };
        let [limit, greatest] = [limit, greatest].map(|word| self.code.repeated(ty.size(), word));
        let is_number = self.mask_op(compare, &[a, a], ORDERED);
        let is_large = self.mask_op(compare, &[a, limit], GREATER_OR_EQUAL);
        let whole =
            self.code.pure(Opcode::Masked(convert, 0, Masking::Zero), Bank::Vector, &[a, VReg::NONE, is_number]);
        self.blend(ty.size(), is_large, greatest, whole)
    }
}
