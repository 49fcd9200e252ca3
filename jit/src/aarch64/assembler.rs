//! Encodes the machine IR's instructions.
//!
//! The output is the pool of constants, the body with its exit, the routine that calls the reference semantics, and
//! the entry.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};
use fajin_vm::ScalarType;

use super::branches::{Branches, Decider};
use super::constants::{Recipe, move_word};
use super::forms::Form;
use super::opcode::{Code, Condition, Opcode, Source, with_code};
use super::routines::{self, RegisterSet};
use super::transfer::Direction::{self, Load, Store};
use super::transfer::{Mode, Transfer, compare_and_swap, displace, fetch_add};
use super::{Output, SCRATCH, SP_OR_ZERO, STAGE, VECTOR_BYTES, VECTOR_SCRATCH, unwinding};
use crate::mir::{Bank, Function, Label};
use crate::target::{Encode, MachineCode, Place, Register};

/// The allocator's number for `v0`.
const FIRST_VECTOR: Register = 32;

pub struct Assembler {
    out: Output,
    constants: Vec<Recipe>,
    branches: Branches,
    /// By the allocator's numbers.
    written: u64,
    body: DynamicLabel,
    exit: DynamicLabel,
    instructions: usize,
    /// The offset of the instructions that make room for the frame.
    reservation: usize,
    /// The routine's label and the offset of its operands, once something calls it.
    reference: Option<(DynamicLabel, i32)>,
}

/// The hardware's number for an operand that is in a register.
fn number(place: Place) -> u8 {
    if let Place::Register(register) = place { register % FIRST_VECTOR } else { SP_OR_ZERO }
}

impl Encode for Assembler {
    type Opcode = Opcode;

    fn registers(&self, bank: Bank) -> u64 {
        match bank {
            Bank::Int => 0xFFFF | 0x3FF << 19,
            Bank::Vector => ((1 << STAGE) - 1) << FIRST_VECTOR,
            Bank::Mask => 0,
        }
    }

    fn slot_bytes(bank: Bank) -> u32 {
        if bank == Bank::Int { 8 } else { VECTOR_BYTES as u32 }
    }

    fn new(function: &Function<Opcode>) -> Self {
        let capacity = function.insts.len() * 8 + function.constants.len() * VECTOR_BYTES + 1024;
        let labels = function.labels as usize * 4;
        let mut out = Output::new_with_capacity(0, capacity, 0, 0, labels, 0, labels);
        let constants = function.constants.iter().map(|constant| Recipe::new(constant, &mut out)).collect();
        out.align(64, 0);
        let (body, exit, instructions) = (out.new_dynamic_label(), out.new_dynamic_label(), out.offset().0);
        out.dynamic_label(body);
        let (reservation, branches) = (routines::open_frame(&mut out), Branches::default());
        Self { out, constants, branches, written: 0, body, exit, instructions, reservation, reference: None }
    }

    fn offset(&self) -> usize {
        self.out.offset().0 - self.instructions
    }

    fn instruction(&mut self, opcode: Opcode, result: Register, places: [Place; 4]) {
        self.branches.keep_in_reach(&mut self.out);
        self.written |= 1u64.unbounded_shl(result.into());
        let (out, to, [a, b, c, d]) = (&mut self.out, result % FIRST_VECTOR, places.map(number));
        match opcode {
            Opcode::Plain { form: Form::Bsl, .. } if to == a => a64!(out; bif V(to).B16, V(b).B16, V(c).B16),
            Opcode::Plain { form: Form::Bsl, .. } if to == b => a64!(out; bit V(to).B16, V(a).B16, V(c).B16),
            Opcode::Plain { form, wide, .. } if form == Form::Bsl || form.accumulates() => {
                self.copy(result, places[2]);
                form.encode(&mut self.out, wide, [to, a, b, c], 0);
            }
            Opcode::Plain { form, wide, immediate } => form.encode(out, wide, [to, a, b, c], immediate),
            Opcode::Displace(bytes) => displace(out, to, a, bytes),
            Opcode::Set(condition) => {
                macro_rules! set_on {
                    ($code:ident) => { a64!(self.out; csetm W(to), $code) };
                }
                with_code!(self.set_flags(condition, a, b), set_on);
            }
            Opcode::Choose(condition) => {
                macro_rules! choose_on {
                    ($code:ident) => {
                        match result < FIRST_VECTOR {
                            true => a64!(self.out; csel X(to), X(c), X(d), $code),
                            false => a64!(self.out; fcsel D(to), D(c), D(d), $code),
                        }
                    };
                }
                with_code!(self.set_flags(condition, a, b), choose_on);
            }
            Opcode::Branch(_) => unreachable!("a branch has a target"),
            Opcode::Load(transfer, mode) => transfer.encode(out, Load, to, [a, b], mode),
            Opcode::Store(transfer, mode) => transfer.encode(out, Store, c, [a, b], mode),
            Opcode::LoadCell(structure) => {
                self.copy(result, places[1]);
                structure.encode(&mut self.out, Load, to, a);
            }
            Opcode::StoreCell(structure) => structure.encode(out, Store, b, a),
            Opcode::LoadStage(structure) => structure.encode(out, Load, STAGE, a),
            Opcode::StoreStage(structure) => structure.encode(out, Store, STAGE, a),
            Opcode::Unstage(number) => self.copy(result, Place::Register(FIRST_VECTOR + STAGE + number)),
            Opcode::Stage(number) => self.copy(FIRST_VECTOR + STAGE + number, places[0]),
            Opcode::CompareAndSwap { size } => compare_and_swap(out, size, to, [a, b, c]),
            Opcode::FetchAdd { size } => fetch_add(out, size, to, [a, b]),
            Opcode::CallReference { position, operands, lanes } => {
                let (routine, _) = *self.reference.get_or_insert_with(|| (out.new_dynamic_label(), operands));
                move_word(out, SCRATCH, position.into());
                a64!(out; movz w17, u32::from(lanes); bl =>routine; cbz w16, >go_on; mov w0, w16; b =>self.exit; go_on:);
            }
            Opcode::Call(call) => {
                routines::call_body(out, call);
                a64!(out; cbz w0, >go_on; b =>self.exit; go_on:);
            }
            Opcode::Exit(exit) => a64!(out; movz w0, u32::from(exit); b =>self.exit),
        }
    }

    fn branch(&mut self, opcode: Opcode, operands: [Place; 4], when: bool, target: Label) {
        let Opcode::Branch(condition) = opcode else { unreachable!("only a branch has a target") };
        self.branches.keep_in_reach(&mut self.out);
        let condition = Condition { code: condition.code.is(when), ..condition };
        let decider = self.decide(condition, number(operands[0]), number(operands[1]));
        self.branches.branch(&mut self.out, decider, target);
    }

    fn jump(&mut self, target: Label) {
        self.branches.keep_in_reach(&mut self.out);
        self.branches.jump(&mut self.out, target);
    }

    fn bind(&mut self, label: Label) {
        self.branches.bind(&mut self.out, label);
    }

    fn align_loop(&mut self) {
        while !self.out.offset().0.is_multiple_of(16) {
            a64!(self.out; nop);
        }
    }

    fn fill(&mut self, register: Register, from: Place) {
        self.branches.keep_in_reach(&mut self.out);
        self.written |= 1 << register;
        self.copy(register, from);
    }

    fn spill(&mut self, register: Register, slot: u32) {
        self.branches.keep_in_reach(&mut self.out);
        self.transfer_slot(Store, register, slot);
    }

    fn finish(mut self, frame_bytes: u32) -> Result<MachineCode, String> {
        let out = &mut self.out;
        let written = RegisterSet { ints: self.written as u32, vectors: (self.written >> FIRST_VECTOR) as u32 };
        out.dynamic_label(self.exit);
        routines::close_frame(out);
        let mut with_records = Vec::from_iter(Some(self.instructions..out.offset().0));
        if let Some((routine, operands)) = self.reference {
            out.dynamic_label(routine);
            routines::reference_routine(out, written, operands);
            with_records.push(with_records[0].end..out.offset().0);
        }
        let entry = out.offset().0;
        routines::entry(out, frame_bytes, self.body);
        let mut reservation = Output::new(0);
        routines::reserve(&mut reservation, frame_bytes);
        let finalize = |out: Output| out.finalize().map_err(|error| format!("cannot assemble machine code: {error}"));
        let (mut bytes, reservation) = (finalize(self.out)?, finalize(reservation)?);
        bytes[self.reservation..][..reservation.len()].copy_from_slice(&reservation);
        let end = bytes.len();
        let function_table =
            if cfg!(windows) { unwinding::append_table(&mut bytes, &with_records, entry..end) } else { 0..0 };
        Ok(MachineCode { bytes, instructions: self.instructions..end, entry, frame_bytes, function_table })
    }
}

impl Assembler {
    /// Leaves the flags and the stage alone.
    fn copy(&mut self, register: Register, from: Place) {
        let (out, to) = (&mut self.out, register % FIRST_VECTOR);
        match from {
            Place::Absent => {}
            Place::Register(source) if source == register => {}
            Place::Register(source) if source < FIRST_VECTOR => a64!(out; mov X(to), X(source)),
            Place::Register(_) => a64!(out; mov V(to).B16, V(number(from)).B16),
            Place::Slot(slot) => self.transfer_slot(Load, register, slot),
            Place::Constant(constant) => self.constants[constant as usize].encode(out, to),
        }
    }

    fn transfer_slot(&mut self, direction: Direction, register: Register, slot: u32) {
        let transfer = if register < FIRST_VECTOR { ScalarType::U64.into() } else { Transfer::vector(VECTOR_BYTES) };
        transfer.encode(&mut self.out, direction, register % FIRST_VECTOR, [SP_OR_ZERO; 2], Mode::Offset(slot as i32));
    }

    /// Sets the flags, unless `cbz` or `cbnz` can decide without them.
    fn decide(&mut self, Condition { source, code }: Condition, a: u8, b: u8) -> Decider {
        let out = &mut self.out;
        let by_zero = |register, wide| Decider::Zero { register, wide, is_zero: code == Code::EQUAL };
        match source {
            Source::Ints { wide, immediate: Some(0) } if matches!(code, Code::EQUAL | Code::NOT_EQUAL) => {
                return by_zero(a, wide);
            }
            Source::Ints { wide, immediate: Some(immediate) } => compare_with(out, wide, a, immediate),
            Source::Ints { wide: false, .. } => a64!(out; cmp W(a), W(b)),
            Source::Ints { wide: true, .. } => a64!(out; cmp X(a), X(b)),
            Source::Floats { wide: false } => a64!(out; fcmp S(a), S(b)),
            Source::Floats { wide: true } => a64!(out; fcmp D(a), D(b)),
            Source::ClearLanes => a64!(out; uminp v31.s4, V(a).S4, V(a).S4; fmov x16, d31; cmn x16, 1),
            Source::SetLanes => {
                a64!(out; umaxp v31.s4, V(a).S4, V(a).S4; fmov x16, d31);
                return by_zero(SCRATCH, true);
            }
            Source::LanesOutside => {
                a64!(out; bic v31.b16, V(a).B16, V(b).B16);
                return self.decide(Condition { source: Source::SetLanes, code }, VECTOR_SCRATCH, b);
            }
            Source::Byte(offset) => {
                Transfer::from(ScalarType::U8).encode(out, Load, SCRATCH, [a, b], Mode::Offset(offset));
                return by_zero(SCRATCH, false);
            }
        }
        Decider::Flags(code)
    }

    fn set_flags(&mut self, condition: Condition, a: u8, b: u8) -> Code {
        if let Decider::Zero { register, wide, .. } = self.decide(condition, a, b) {
            compare_with(&mut self.out, wide, register, 0);
        }
        condition.code
    }
}

fn compare_with(out: &mut Output, wide: bool, register: u8, immediate: i16) {
    let magnitude = u32::from(immediate.unsigned_abs());
    match (wide, immediate < 0) {
        (false, false) => a64!(out; cmp WSP(register), magnitude),
        (false, true) => a64!(out; cmn WSP(register), magnitude),
        (true, false) => a64!(out; cmp XSP(register), magnitude),
        (true, true) => a64!(out; cmn XSP(register), magnitude),
    }
}
