//! What is particular to AVX2: eight lanes, and masks that are vectors of 32-bit lanes.

mod packed;

use fajin_vm::bytecode::{Op, Ty};

use super::vector::{GREATER_OR_EQUAL, ORDERED, TRUNCATE, order, predicate};
use super::vex::Vex;
use super::{Avx2, VectorUnit};
use crate::mir::{Bank, Parts, VReg};
use crate::target::{Address, Element, Run, Select};

/// The `f64` whose low 32 bits are added to it exactly.
const TWO_TO_THE_52: u64 = 0x4330 << 48;

impl VectorUnit for Avx2 {
    const TEST_MASKS: Vex = Vex::Testps;
    const MASK_TO_INT: Vex = Vex::Movmskps;
    const EXTRACT_HALF: Vex = Vex::Extract128;
    const INSERT_HALF: Vex = Vex::Insert128;

    fn own_op(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        use Op::*;
        let (a, b) = (args[0], args.get(1).copied().unwrap_or(Parts::NONE));
        let ty = op.operands()[0];
        let by_width = |single, double| if ty.size() == 8 { double } else { single };
        Some(match op {
            AndBool => self.each(Vex::Pand, args),
            OrBool => self.each(Vex::Por, args),
            XorBool => self.each(Vex::Pxor, args),
            AndNotBool => self.each(Vex::Pandn, &[b, a]),
            NotBool => self.not(a.low()).into(),
            SelectBool => self.blend(4, a.low(), b.low(), args[2].low()).into(),
            SelectI64 | SelectF64 => {
                let mask = self.widen(Vex::Pmovsxdq, a.low());
                self.each_by(&[mask, b, args[2]], |this, x| this.blend(8, x[0], x[1], x[2]))
            }

            MulI64 => self.each_by(args, |this, x| this.multiply_64(x[0], x[1])),
            MulHighU32 => self.multiply_high(a.low(), b.low()).into(),
            ShrI64 => {
                let zero = self.constant(ty, 0);
                let sign = self.each(Vex::Pcmpgtq, &[zero, a]);
                let positive = self.each(Vex::Pxor, &[a, sign]);
                let shifted = self.vector_op(ShrU64, &[positive, b])?;
                self.each(Vex::Pxor, &[shifted, sign])
            }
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

            I64ToI32 => self.low_halves(a).into(),
            U32ToF32 => self.u32_to_f32(a.low()).into(),
            U32ToF64 => self.u32_to_f64(a.low()),
            F64ToU32 => {
                let clamped = a.map(|part| self.clamp_f64(part, 0.0, u32::MAX.into()));
                self.truncate_to_u32(clamped).into()
            }
            F16FromBits => {
                let halves = self.pack(2, a.low());
                self.vex(Vex::Cvtph2ps, &[halves]).into()
            }
            _ => return None,
        })
    }

    fn compare_floats(&mut self, row: Vex, operands: [VReg; 2], predicate: u8) -> VReg {
        self.vex_with(row, &operands, predicate)
    }

    fn blend(&mut self, size: usize, mask: VReg, then: VReg, otherwise: VReg) -> VReg {
        match (self.code.word_of(then), self.code.word_of(otherwise)) {
            (Some(u64::MAX), Some(0)) => mask,
            (_, Some(0)) => self.vex(Vex::Pand, &[mask, then]),
            (Some(0), _) => self.vex(Vex::Pandn, &[mask, otherwise]),
            _ => self.vex(if size == 8 { Vex::Blendvpd } else { Vex::Blendvps }, &[otherwise, then, mask]),
        }
    }

    fn first_boolean(&mut self, mask: VReg) -> VReg {
        self.first_lane(mask)
    }

    /// What does not fit converts to `MIN`; that is inverted for a large value, and cleared for a NaN.
    fn f32_to_i32(&mut self, a: VReg) -> VReg {
        let limit = self.code.repeated(4, 2_147_483_648f32.to_bits().into());
        let operands = [self.vex(Vex::Cvttps2dq, &[a]), self.vex_with(Vex::Cmpps, &[a, limit], GREATER_OR_EQUAL)];
        let operands = [self.vex(Vex::Pxor, &operands), self.vex_with(Vex::Cmpps, &[a, a], ORDERED)];
        self.vex(Vex::Pand, &operands)
    }

    fn broadcast(&mut self, ty: Ty, scalar: VReg) -> VReg {
        if let Some(word) = self.code.word_of(scalar) {
            return self.code.repeated(ty.size(), word);
        }
        let (insert, broadcast) =
            if ty.size() == 8 { (Vex::MovqIn, Vex::Broadcastsd) } else { (Vex::MovdIn, Vex::Broadcastss) };
        let first = if self.code.bank(scalar) == Bank::Int { self.vex(insert, &[scalar]) } else { scalar };
        self.vex(broadcast, &[first])
    }

    fn mask_to_vector(&mut self, mask: VReg) -> VReg {
        mask
    }

    fn vector_to_mask(&mut self, vector: VReg) -> VReg {
        vector
    }

    fn packs(run: Run, masked: bool) -> bool {
        match run.cell.size() {
            4 => run.count <= 4,
            8 => run.count == 1,
            size => run.count * size <= 4 && !masked,
        }
    }

    fn read_packed(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element {
        self.load_neighbours(run, from, mask)
    }

    fn write_packed(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>) {
        self.store_neighbours(run, to, values, mask);
    }
}

impl Avx2 {
    fn not(&mut self, mask: VReg) -> VReg {
        self.against(Vex::Pxor, mask, 8, u64::MAX)
    }

    fn compare(&mut self, row: Vex, args: &[Parts], predicate: u8) -> Parts {
        let mask = self.each_with(row, args, predicate);
        if mask.0[1].exists() { self.low_halves(mask).into() } else { mask }
    }

    fn negation(&mut self, comparison: Op, a: Parts, b: Parts) -> Option<Parts> {
        let mask = self.vector_op(comparison, &[a, b])?;
        Some(self.not(mask.low()).into())
    }

    fn low_halves(&mut self, a: Parts) -> VReg {
        let mixed = self.vex_with(Vex::Shufps, &a.0, order([0, 2, 0, 2]));
        self.vex_with(Vex::Permq, &[mixed], order([0, 2, 1, 3]))
    }

    /// Gathers the low `size` bytes of each lane at the start of the register.
    fn pack(&mut self, size: usize, a: VReg) -> VReg {
        let size = size as u32;
        let source = |byte: u32| ((byte / size * 4 + byte % size) % 16) as u8;
        let bytes = self.code.lanes(8, |lane| u32::from_le_bytes([0, 1, 2, 3].map(|byte| source(lane % 4 * 4 + byte))));
        let lanes = self.code.lanes(8, |lane| (lane / size * 4 + lane % size) % 8);
        let in_halves = self.vex(Vex::Pshufb, &[a, bytes]);
        self.vex(Vex::Permd, &[lanes, in_halves])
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
}
