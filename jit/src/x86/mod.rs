//! The back ends for x86-64: AVX2 with eight lanes, and AVX-512 with sixteen and with mask registers.
//!
//! `scalar`, `vector` and `memory` select the instructions that they share, and `avx2` and `avx512` the others.
//! `opcode` and `vex` name them; `assembler` and `bytes` encode them. `rax` is never allocated: the encoder uses it
//! within one instruction.

#![expect(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]

mod assembler;
mod avx2;
mod avx512;
mod bytes;
mod constants;
mod division;
mod memory;
mod opcode;
mod routines;
mod scalar;
mod unwinding;
mod vector;
mod vex;

pub use assembler::Assembler;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Ty};
use fajin_vm::exec::Exit;

use crate::mir::{Bank, Builder, Label, Parts, VReg};
use crate::target::{Address, Call, Element, LaneAddress, Run, Select, Test};
use opcode::{Count, Masking, Opcode};
use vex::Vex;

#[cfg(target_arch = "x86_64")]
pub fn check_host(with_avx512: bool) -> Result<(), String> {
    macro_rules! first_missing {
        ($($feature:tt),*) => { [$(($feature, is_x86_feature_detected!($feature))),*].into_iter().find(|(_, has)| !has) };
    }
    let missing = first_missing!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt", "f16c");
    let extended = first_missing!("avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd");
    let missing = missing.or(extended.filter(|_| with_avx512));
    missing.map_or(Ok(()), |(feature, _)| Err(format!("this CPU lacks {}", feature.to_uppercase())))
}

#[cfg(not(target_arch = "x86_64"))]
pub fn check_host(_with_avx512: bool) -> Result<(), String> {
    Err(format!("this CPU is {}, not x86-64", std::env::consts::ARCH))
}

pub type Avx2 = X86<8>;
pub type Avx512 = X86<16>;

/// Where the two instruction sets differ.
pub trait VectorUnit {
    /// Sets the zero flag if two masks have no lane in common, and the carry flag if the first covers the second.
    const TEST_MASKS: Vex;
    const MASK_TO_INT: Vex;
    const EXTRACT_HALF: Vex;
    const INSERT_HALF: Vex;

    /// An op that `vector` leaves out. `None` if it must go lane by lane.
    fn own_op(&mut self, op: Op, args: &[Parts]) -> Option<Parts>;
    /// `row` is one of AVX2's. The mask is for the lanes of this one register.
    fn compare_floats(&mut self, row: Vex, operands: [VReg; 2], predicate: u8) -> VReg;
    /// Of one register, with lanes of `size` bytes.
    fn blend(&mut self, size: usize, mask: VReg, then: VReg, otherwise: VReg) -> VReg;
    /// The outcome of a comparison of scalars.
    fn first_boolean(&mut self, mask: VReg) -> VReg;
    fn f32_to_i32(&mut self, a: VReg) -> VReg;
    fn broadcast(&mut self, ty: Ty, scalar: VReg) -> VReg;
    /// All 32 bits of a lane are set, or none.
    fn mask_to_vector(&mut self, mask: VReg) -> VReg;
    fn vector_to_mask(&mut self, vector: VReg) -> VReg;

    fn packs(run: Run, masked: bool) -> bool;
    fn read_packed(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element;
    fn write_packed(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>);
}

#[derive(Default)]
pub struct X86<const LANES: usize> {
    code: Builder<Opcode>,
}

impl<const LANES: usize> X86<LANES> {
    fn vex(&mut self, row: Vex, operands: &[VReg]) -> VReg {
        self.vex_with(row, operands, 0)
    }

    fn vex_with(&mut self, row: Vex, operands: &[VReg], immediate: u8) -> VReg {
        self.code.pure(Opcode::Vex(row, immediate), Bank::Vector, operands)
    }

    fn vex_to_int(&mut self, row: Vex, operands: &[VReg]) -> VReg {
        self.code.pure(Opcode::Vex(row, 0), Bank::Int, operands)
    }
}

impl<const LANES: usize> Select for X86<LANES>
where
    Self: VectorUnit,
{
    type Opcode = Opcode;

    fn lanes(&self) -> usize {
        LANES
    }

    fn masks_are_cheap(&self) -> bool {
        LANES == 16
    }

    fn code(&mut self) -> &mut Builder<Opcode> {
        &mut self.code
    }

    fn scalar(&mut self, op: Op, args: &[VReg]) -> VReg {
        self.scalar_op(op, args)
    }

    fn vector(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        self.vector_op(op, args)
    }

    fn truncate_or_least(&mut self, op: Op, float: VReg) -> Option<VReg> {
        let row = match op {
            Op::F32ToI32 => Vex::Cvttss2si32,
            Op::F64ToI32 => Vex::Cvttsd2si32,
            _ => Vex::Cvttsd2si64,
        };
        Some(self.vex_to_int(row, &[float]))
    }

    fn truncate_lanes(&mut self, floats: VReg) -> VReg {
        self.vex(Vex::Cvttps2dq, &[floats])
    }

    fn choose(&mut self, test: Test, ty: Ty, then: VReg, otherwise: VReg) -> VReg {
        match Bank::of_scalar(ty) {
            Bank::Int => self.choose_int(test, then, otherwise),
            _ => self.choose_float(test, ty, then, otherwise),
        }
    }

    fn branch(&mut self, test: Test, target: Label) {
        let (condition, operands) = self.condition(test);
        self.code.branch(Opcode::Branch(condition), &operands, target);
    }

    fn spread(&mut self, ty: Ty, scalar: VReg) -> Parts {
        Parts::repeat(ty, self.broadcast(ty, scalar))
    }

    fn first_lane(&mut self, vector: VReg) -> VReg {
        self.vex_to_int(Vex::MovdOut, &[vector])
    }

    fn lane_bits(&mut self, mask: VReg) -> VReg {
        self.vex_to_int(Self::MASK_TO_INT, &[mask])
    }

    fn compress(&mut self, mask: VReg, vector: VReg) -> Option<VReg> {
        let opcode = Opcode::Masked(Vex::Pcompressd, 0, Masking::Zero);
        (LANES == 16).then(|| self.code.pure(opcode, Bank::Vector, &[vector, VReg::NONE, mask]))
    }

    fn lowest_bit(&mut self, bits: VReg) -> VReg {
        self.code.pure(Opcode::Count(Count::TrailingZeros), Bank::Int, &[bits])
    }

    fn load(&mut self, cell: ScalarType, from: Address) -> VReg {
        self.load_cell(cell, from)
    }

    fn store(&mut self, cell: ScalarType, to: Address, value: VReg) {
        self.store_cell(cell, to, value);
    }

    fn compare_and_swap(&mut self, cell: ScalarType, at: Address, expected: VReg, new: VReg) -> VReg {
        let opcode = Opcode::CompareAndSwap(cell.size() as u8, at.into());
        self.code.effect_with_result(opcode, Bank::Int, &[expected, new, at.base, at.index])
    }

    fn fetch_add(&mut self, cell: ScalarType, at: Address, value: VReg) -> VReg {
        let opcode = Opcode::FetchAdd(cell.size() as u8, at.into());
        self.code.effect_with_result(opcode, Bank::Int, &[value, VReg::NONE, at.base, at.index])
    }

    fn add_floats(&mut self, count: usize, to: Address, from: Address) {
        let (read, write) = match count {
            1 => (Vex::MovssIn, Vex::MovssOut),
            2 => (Vex::MovsdIn, Vex::MovsdOut),
            _ => (Vex::MovupsHalfIn, Vex::MovupsHalfOut),
        };
        let operands = [from, to].map(|address| self.fetch(read, address));
        let sum = self.vex(Vex::AddpsHalf, &operands);
        self.write(write, to, sum, 0);
    }

    fn load_vector(&mut self, ty: Ty, from: Address) -> Parts {
        let low = self.fetch(Vex::MovupsIn, from);
        match ty {
            Ty::Bool => self.vector_to_mask(low).into(),
            Ty::I32 | Ty::F32 => low.into(),
            Ty::I64 | Ty::F64 => Parts([low, self.fetch(Vex::MovupsIn, from.plus(4 * LANES))]),
        }
    }

    fn store_vector(&mut self, ty: Ty, to: Address, vector: Parts) {
        for (number, part) in vector.iter().enumerate() {
            let part = if ty == Ty::Bool { self.mask_to_vector(part) } else { part };
            self.write(Vex::MovupsOut, to.plus(number * 4 * LANES), part, 0);
        }
    }

    fn load_spread(&mut self, cell: ScalarType, from: Address) -> Parts {
        self.load_broadcast(cell, from)
    }

    fn can_pack(&self, run: Run, masked: bool) -> bool {
        Self::packs(run, masked)
    }

    fn load_packed(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element {
        self.read_packed(run, from, mask)
    }

    fn store_packed(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>) {
        self.write_packed(run, to, values, mask);
    }

    fn store_first_half(&mut self, cell: ScalarType, to: Address, value: Parts, mask: VReg) {
        match LANES {
            16 => self
                .code
                .effect(Opcode::MaskedMemory(Vex::Movups256Out, to.into()), &[value.low(), mask, to.base, to.index]),
            _ => self.write_packed(Run { cell, count: 1, padded: false }, to, &[value], Some(mask)),
        }
    }

    fn load_lanes(&mut self, run: Run, from: LaneAddress<'_, Self>) -> Element {
        self.load_apart(run, from)
    }

    fn store_lanes(&mut self, run: Run, to: LaneAddress<'_, Self>, values: &[Parts]) {
        self.store_apart(run, to, values);
    }

    fn call_reference(&mut self, position: u32, operands: i32, lanes: usize) {
        self.code.effect(Opcode::CallReference { position, operands, lanes: lanes as u8 }, &[]);
    }

    fn call(&mut self, call: Call) {
        self.code.effect(Opcode::Call(call), &[]);
    }

    fn stack_pointer(&mut self) -> VReg {
        self.code.read(Opcode::StackPointer, Bank::Int, &[])
    }

    fn exit(&mut self, exit: Exit) {
        self.code.effect(Opcode::Exit(exit as u8), &[]);
    }
}
