//! The back end for x86-64 with AVX2 and FMA: eight lanes, with masks in vector registers.
//!
//! `scalar`, `vector` and `memory` select instructions; `opcode` and `vex` name them; `assembler` and `bytes`
//! encode them. `rax` is never allocated: the encoder uses it within one instruction.

#![expect(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]

mod assembler;
mod bytes;
mod memory;
mod opcode;
mod runtime;
mod scalar;
mod vector;
mod vex;

pub use assembler::Assembler;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Ty};
use fajin_vm::exec::Exit;

use crate::mir::{Bank, Builder, Label, Parts, VReg};
use crate::target::{Address, Element, LaneAddress, Run, Select, Test};
use opcode::{Count, Opcode};
use vex::Vex;

#[cfg(target_arch = "x86_64")]
pub fn check_host() -> Result<(), String> {
    macro_rules! first_missing {
        ($($feature:tt),*) => { [$(($feature, is_x86_feature_detected!($feature))),*].into_iter().find(|(_, has)| !has) };
    }
    let missing = first_missing!("avx2", "fma", "bmi1", "bmi2", "lzcnt", "popcnt", "f16c");
    missing.map_or(Ok(()), |(feature, _)| Err(format!("this CPU lacks {}", feature.to_uppercase())))
}

#[cfg(not(target_arch = "x86_64"))]
pub fn check_host() -> Result<(), String> {
    Err(format!("this CPU is {}, not x86-64", std::env::consts::ARCH))
}

#[derive(Default)]
pub struct Avx2 {
    code: Builder<Opcode>,
}

impl Avx2 {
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

impl Select for Avx2 {
    type Opcode = Opcode;
    const LANES: usize = 8;

    fn code(&mut self) -> &mut Builder<Opcode> {
        &mut self.code
    }

    fn scalar(&mut self, op: Op, args: &[VReg]) -> VReg {
        self.scalar_op(op, args)
    }

    fn vector(&mut self, op: Op, args: &[Parts]) -> Option<Parts> {
        self.vector_op(op, args)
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
        if let Some(word) = self.code.word_of(scalar) {
            return Parts::repeat(ty, self.code.repeated(ty.size(), word));
        }
        let (insert, broadcast) =
            if ty.size() == 8 { (Vex::MovqIn, Vex::Broadcastsd) } else { (Vex::MovdIn, Vex::Broadcastss) };
        let first = if self.code.bank(scalar) == Bank::Int { self.vex(insert, &[scalar]) } else { scalar };
        Parts::repeat(ty, self.vex(broadcast, &[first]))
    }

    fn first_lane(&mut self, vector: VReg) -> VReg {
        self.vex_to_int(Vex::MovdOut, &[vector])
    }

    fn lane_bits(&mut self, mask: VReg) -> VReg {
        self.vex_to_int(Vex::Movmskps, &[mask])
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

    fn load_vector(&mut self, ty: Ty, from: Address) -> Parts {
        self.load_whole(ty.size(), from, None)
    }

    fn store_vector(&mut self, _: Ty, to: Address, vector: Parts) {
        self.store_whole(to, vector, None);
    }

    fn load_spread(&mut self, cell: ScalarType, from: Address) -> Parts {
        self.load_broadcast(cell, from)
    }

    fn can_pack(run: Run, masked: bool) -> bool {
        match run.cell.size() {
            4 => run.count <= 4,
            8 => run.count == 1,
            size => run.count * size <= 4 && !masked,
        }
    }

    fn load_packed(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element {
        self.load_neighbours(run, from, mask)
    }

    fn store_packed(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>) {
        self.store_neighbours(run, to, values, mask);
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

    fn exit(&mut self, exit: Exit) {
        self.code.effect(Opcode::Exit(exit as u8), &[]);
    }
}
