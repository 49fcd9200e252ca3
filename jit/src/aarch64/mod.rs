//! The back end for AArch64 with NEON, from ARMv8.0 on: four lanes, with masks in vector registers.
//!
//! `scalar`, `vector` and `memory` select instructions; `opcode` and `forms` name them; the rest encode them.
//!
//! | Never allocated | Why |
//! |---|---|
//! | `x16`, `x17`, `x30` | the encoder uses them within one instruction |
//! | `x18` | Apple and Windows reserve it |
//! | `x29` | it points to the frame record |
//! | `v28` to `v31` | the *stage*: `ld3` and its like need neighbouring registers. At other times `v31` is scratch |

#![expect(clippy::useless_conversion, reason = "`dynasm!` converts every register number")]

/// `dynasm!` for this architecture.
macro_rules! a64 {
    ($out:expr; $($code:tt)*) => { dynasmrt::dynasm!($out; .arch aarch64; $($code)*) };
}

mod assembler;
mod branches;
mod constants;
mod forms;
mod memory;
mod opcode;
mod routines;
mod scalar;
mod transfer;
mod unwinding;
mod vector;

pub use assembler::Assembler;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Ty};
use fajin_vm::exec::Exit;

use crate::mir::{Bank, Builder, Label, Parts, VReg};
use crate::target::{Address, Call, Element, LaneAddress, Run, Select, Test};
use forms::Form;
use opcode::Opcode;

type Output = dynasmrt::VecAssembler<dynasmrt::aarch64::Aarch64Relocation>;

const LANES: usize = 4;
const SCRATCH: u8 = 16;
/// The stack pointer as the base of an address, and zero as a value. An absent operand has this number.
const SP_OR_ZERO: u8 = 31;
const STAGE: u8 = 28;
const VECTOR_SCRATCH: u8 = 31;
const VECTOR_BYTES: usize = 16;

/// Every AArch64 system that Rust's standard library runs on has NEON.
pub fn check_host() -> Result<(), String> {
    if cfg!(target_arch = "aarch64") { Ok(()) } else { Err("this CPU lacks NEON".into()) }
}

#[derive(Default)]
pub struct Neon {
    code: Builder<Opcode>,
}

impl Neon {
    /// An instruction in its only form, or on 32 bits.
    fn emit(&mut self, form: Form, operands: &[VReg]) -> VReg {
        self.sized(form, false, operands)
    }

    fn sized(&mut self, form: Form, wide: bool, operands: &[VReg]) -> VReg {
        self.with_immediate(form, wide, operands, 0)
    }

    fn with_immediate(&mut self, form: Form, wide: bool, operands: &[VReg], immediate: u64) -> VReg {
        self.code.pure(Opcode::Plain { form, wide, immediate }, form.bank(), operands)
    }

    /// Names the zero register in place of an integer constant zero.
    fn or_zero_register(&self, value: VReg) -> VReg {
        if self.code.bank(value) == Bank::Int && self.code.word_of(value) == Some(0) { VReg::NONE } else { value }
    }
}

impl Select for Neon {
    type Opcode = Opcode;

    fn lanes(&self) -> usize {
        LANES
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

    fn truncate_lanes(&mut self, floats: VReg) -> VReg {
        self.emit(Form::Fcvtzs, &[floats])
    }

    fn choose(&mut self, test: Test, ty: Ty, then: VReg, otherwise: VReg) -> VReg {
        let ((condition, [a, b]), bank) = (self.condition(test), Bank::of_scalar(ty));
        let [then, otherwise] = [then, otherwise].map(|value| self.or_zero_register(value));
        self.code.pure(Opcode::Choose(condition), bank, &[a, b, then, otherwise])
    }

    fn branch(&mut self, test: Test, target: Label) {
        let (condition, operands) = self.condition(test);
        self.code.branch(Opcode::Branch(condition), &operands, target);
    }

    fn spread(&mut self, ty: Ty, scalar: VReg) -> Parts {
        if let Some(word) = self.code.word_of(scalar) {
            return Parts::repeat(ty, self.code.repeated(ty.size(), word));
        }
        let form = if self.code.bank(scalar) == Bank::Int { Form::DupInt } else { Form::DupFirst };
        Parts::repeat(ty, self.sized(form, ty.size() == 8, &[scalar]))
    }

    fn first_lane(&mut self, vector: VReg) -> VReg {
        self.emit(Form::MoveOut, &[vector])
    }

    fn lane_bits(&mut self, mask: VReg) -> VReg {
        let weights = self.code.lanes(LANES, |lane| 1 << lane);
        let bits = self.emit(Form::VAnd, &[mask, weights]);
        let sum = self.emit(Form::Addv, &[bits]);
        self.first_lane(sum)
    }

    fn lowest_bit(&mut self, bits: VReg) -> VReg {
        let reversed = self.emit(Form::Rbit, &[bits]);
        self.emit(Form::Clz, &[reversed])
    }

    fn load(&mut self, cell: ScalarType, from: Address) -> VReg {
        self.read(cell.into(), from)
    }

    fn store(&mut self, cell: ScalarType, to: Address, value: VReg) {
        self.write(cell.into(), to, self.or_zero_register(value));
    }

    fn compare_and_swap(&mut self, cell: ScalarType, at: Address, expected: VReg, new: VReg) -> VReg {
        let operands = [self.pointer(at), expected, new];
        self.code.effect_with_result(Opcode::CompareAndSwap { size: cell.size() as u8 }, Bank::Int, &operands)
    }

    fn fetch_add(&mut self, cell: ScalarType, at: Address, value: VReg) -> VReg {
        let operands = [self.pointer(at), value];
        self.code.effect_with_result(Opcode::FetchAdd { size: cell.size() as u8 }, Bank::Int, &operands)
    }

    fn load_vector(&mut self, ty: Ty, from: Address) -> Parts {
        self.load_whole(ty.size(), from)
    }

    fn store_vector(&mut self, _: Ty, to: Address, vector: Parts) {
        self.store_whole(to, vector);
    }

    fn load_spread(&mut self, cell: ScalarType, from: Address) -> Parts {
        self.load_replicated(cell, from)
    }

    /// NEON has no masked access, and `ld2` to `ld4` take no fewer than eight elements of bytes.
    fn can_pack(&self, run: Run, masked: bool) -> bool {
        !masked && run.count <= if run.cell.size() == 1 { 1 } else { 4 }
    }

    fn load_packed(&mut self, run: Run, from: Address, _: Option<VReg>) -> Element {
        self.load_neighbours(run, from)
    }

    fn store_packed(&mut self, run: Run, to: Address, values: &[Parts], _: Option<VReg>) {
        self.store_neighbours(run, to, values);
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
        self.code.read(Opcode::Displace(0), Bank::Int, &[])
    }

    fn exit(&mut self, exit: Exit) {
        self.code.effect(Opcode::Exit(exit as u8), &[]);
    }
}
