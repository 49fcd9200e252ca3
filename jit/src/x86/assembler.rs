//! Encodes the machine IR's instructions, turning three-operand integer ones into x86's two-operand forms.
//!
//! The output is the constants, the body, the routine that calls the reference semantics, and the entry.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler, dynasm};

use super::bytes::{Bytes, Lanes, RAX, RDX, RSP, Rm};
use super::constants::{self, Source};
use super::division::needs_free_rdx;
use super::opcode::{Arithmetic, Code, Flags, Masking, Offset, Opcode};
use super::routines::{reference_address, room_for};
use super::unwinding;
use super::vex::{Row, Vex};
use crate::mir::{Bank, Function, Label};
use crate::target::{Encode, MachineCode, Place, Register};

// The allocator's numbers for `xmm0` and `k0`.
const FIRST_VECTOR: Register = 16;
const FIRST_MASK: Register = 48;
/// Where the address of the reference semantics is, before the other constants.
const REFERENCE: Rm = Rm::Absolute(0);

pub struct Assembler<const LANES: usize> {
    out: Bytes<LANES>,
    constants: Vec<Source>,
    labels: Vec<DynamicLabel>,
    body: DynamicLabel,
    instructions: usize,
    is_rdx_free: bool,
    /// The offsets of the immediates that must be set to the frame's room.
    rooms: Vec<usize>,
    /// Returns what a call has returned, if there is any call.
    pass_on: Option<DynamicLabel>,
    /// The routine's label and the offset of its operands, once something calls it.
    reference: Option<(DynamicLabel, i32)>,
}

/// A register's number within its bank.
fn hardware(register: Register) -> u8 {
    match register {
        ..FIRST_VECTOR => register,
        FIRST_VECTOR..FIRST_MASK => register - FIRST_VECTOR,
        _ => register - FIRST_MASK,
    }
}

fn size(wide: bool) -> u8 {
    if wide { 8 } else { 4 }
}

impl<const LANES: usize> Encode for Assembler<LANES> {
    type Opcode = Opcode;

    fn registers(&self, bank: Bank) -> u64 {
        match bank {
            Bank::Int => 0xFFFF & !(1 << RAX | 1 << RSP | u64::from(self.is_rdx_free) << RDX),
            Bank::Vector => ((1 << (2 * LANES)) - 1) << FIRST_VECTOR,
            // As a mask, `k0` means that there is none.
            Bank::Mask if LANES == 16 => 0xFE << FIRST_MASK,
            Bank::Mask => 0,
        }
    }

    fn slot_bytes(bank: Bank) -> u32 {
        match bank {
            Bank::Int | Bank::Mask => 8,
            Bank::Vector => 4 * LANES as u32,
        }
    }

    fn new(function: &Function<Opcode>) -> Self {
        let capacity = function.insts.len() * 8 + function.constants.len() * 4 * LANES + 1024;
        let labels = function.labels as usize * 2;
        let mut out = VecAssembler::new_with_capacity(0, capacity, 0, 0, labels, 0, labels);
        out.push_u64(reference_address());
        let constants = constants::lay_out::<LANES>(function, &mut out);
        out.align(64, 0);
        let (body, instructions) = (out.new_dynamic_label(), out.offset().0);
        out.dynamic_label(body);
        let mut out = Bytes(out);
        let (rooms, is_rdx_free) = (vec![out.open_frame()], needs_free_rdx(function));
        Self {
            out,
            constants,
            labels: Vec::new(),
            body,
            instructions,
            is_rdx_free,
            rooms,
            pass_on: None,
            reference: None,
        }
    }

    fn offset(&self) -> usize {
        self.out.0.offset().0 - self.instructions
    }

    fn instruction(&mut self, opcode: Opcode, result: Register, places: [Place; 4]) {
        let (result, operand) = (hardware(result), |number: usize| self.operand(places[number]));
        let (a, b, c, d) = (operand(0), operand(1), operand(2), operand(3));
        let memory = |at: Offset| address(places, at);
        match opcode {
            Opcode::Arithmetic { op, wide, immediate: None } => self.arithmetic(op, size(wide), result, a, b),
            Opcode::Arithmetic { op, wide, immediate: Some(immediate) } => {
                self.arithmetic_with(op, size(wide), result, a, immediate);
            }
            Opcode::Shift { op, wide, count } => {
                self.out.move_int(size(wide), result, a);
                self.out.legacy(size(wide), &[0xC1], op as u8, Rm::Register(result));
                self.out.0.push(count);
            }
            Opcode::Count(count) => {
                self.out.0.push(0xF3);
                self.out.legacy(4, &[0x0F, count as u8], result, a);
            }
            Opcode::Truncate => self.out.legacy(4, &[0x8B], result, a),
            Opcode::SignExtend => self.out.legacy(8, &[0x63], result, a),
            Opcode::Divide { signed, wide } => {
                self.out.using_rdx(self.is_rdx_free, result, [a, b], |out, pair| out.divide(signed, size(wide), pair));
            }
            Opcode::MultiplyHigh => self.out.using_rdx(self.is_rdx_free, result, [a, b], Bytes::multiply_high),
            Opcode::Set(condition) => {
                self.set_flags(condition.source, places);
                self.out.legacy(1, &[0x0F, 0x90 | condition.code.0], 0, Rm::Register(RAX));
                dynasm!(self.out.0; .arch x64; movzx Rd(result), al; neg Rd(result));
            }
            Opcode::Choose(condition) => {
                self.set_flags(condition.source, places);
                let (kept, other, holds) = if c == Rm::Register(result) { (c, d, false) } else { (d, c, true) };
                self.out.move_int(8, result, kept);
                self.out.legacy(8, &[0x0F, 0x40 | condition.code.is(holds).0], result, other);
            }
            Opcode::Branch(_) => unreachable!("a branch has a target"),
            Opcode::Load { size: size @ (1 | 2), signed, at } => {
                self.out.legacy(4, &[0x0F, (if signed { 0xBE } else { 0xB6 }) + size - 1], result, memory(at));
            }
            Opcode::Load { size, at, .. } => self.out.legacy(size, &[0x8B], result, memory(at)),
            Opcode::Store { size, immediate: None, at } => {
                self.out.legacy(size, &[0x88 | u8::from(size > 1)], a.register(), memory(at));
            }
            Opcode::Store { size, immediate: Some(immediate), at } => {
                self.out.legacy(size, &[0xC6 | u8::from(size > 1)], 0, memory(at));
                self.out.0.extend(&immediate.to_le_bytes()[..size.min(4).into()]);
            }
            Opcode::CompareAndSwap(size, at) => self.locked(size, 0xB0, a, b.register(), memory(at), result),
            Opcode::FetchAdd(size, at) => self.locked(size, 0xC0, a, RAX, memory(at), result),
            Opcode::Vex(row, immediate) => self.out.vex(row.row(), Rm::Register(result), [a, b, c], immediate),
            Opcode::VexMemory(row, immediate, at) if row.is_store() => {
                self.out.vex(row.row(), memory(at), [a, b, b], immediate);
            }
            Opcode::VexMemory(row, immediate, at) => {
                let first = if places[0] == Place::Absent { memory(at) } else { a };
                self.out.vex(row.row(), Rm::Register(result), [first, memory(at), b], immediate);
            }
            Opcode::Fma(row) => self.fused(row.row(), Rm::Register(result), a, b, c),
            Opcode::Masked(row, immediate, masking) => {
                if masking == Masking::Merge {
                    self.move_vector(Rm::Register(result), d);
                }
                let lanes = Lanes { mask: c.register(), zeroing: masking == Masking::Zero };
                self.out.masked(row.row(), Rm::Register(result), [a, b, b], immediate, lanes);
            }
            Opcode::MaskedMemory(row, at) => {
                let (to, from) = if row.is_store() { (memory(at), a) } else { (Rm::Register(result), memory(at)) };
                self.out.masked(row.row(), to, [from; 3], 0, Lanes { mask: b.register(), zeroing: !row.is_store() });
            }
            Opcode::PermuteTwo => {
                self.move_vector(Rm::Register(result), a);
                self.out.vex(Vex::Permt2d.row(), Rm::Register(result), [b, c, c], 0);
            }
            Opcode::CallReference { position, operands, lanes } => {
                let (routine, _) = *self.reference.get_or_insert_with(|| (self.out.0.new_dynamic_label(), operands));
                self.move_word(RAX, u64::from(lanes) << 32 | u64::from(position));
                dynasm!(self.out.0; .arch x64; call =>routine);
                self.end_if_stopped();
            }
            Opcode::Call(call) => {
                self.out.call_body(call);
                self.end_if_stopped();
            }
            Opcode::StackPointer => self.out.move_int(8, result, Rm::Register(RSP)),
            Opcode::Exit(exit) => {
                self.move_word(RAX, exit.into());
                self.rooms.push(self.out.close_frame());
            }
        }
    }

    fn branch(&mut self, opcode: Opcode, operands: [Place; 4], when: bool, target: Label) {
        let Opcode::Branch(condition) = opcode else { unreachable!("only a branch has a target") };
        self.set_flags(condition.source, operands);
        let target = self.label(target);
        macro_rules! jump_on {
            ($($code:ident $jump:ident),*) => {
                match condition.code.is(when) {
                    $(Code::$code => dynasm!(self.out.0; .arch x64; $jump =>target),)*
                    _ => unreachable!("the codes are closed under negation"),
                }
            };
        }
        jump_on!(BELOW jb, NOT_BELOW jae, EQUAL je, NOT_EQUAL jne, NOT_ABOVE jbe, ABOVE ja, LESS jl, NOT_LESS jge,
            NOT_GREATER jle, GREATER jg);
    }

    fn jump(&mut self, target: Label) {
        let target = self.label(target);
        dynasm!(self.out.0; .arch x64; jmp =>target);
    }

    fn bind(&mut self, label: Label) {
        let label = self.label(label);
        self.out.0.dynamic_label(label);
    }

    fn align_loop(&mut self) {
        let mut padding = self.out.0.offset().0.wrapping_neg() % 32;
        while padding > 0 {
            // `nop`s of up to eight bytes, as the processor manuals recommend.
            const NOPS: [&[u8]; 8] = [
                &[0x90],
                &[0x66, 0x90],
                &[0x0F, 0x1F, 0],
                &[0x0F, 0x1F, 0x40, 0],
                &[0x0F, 0x1F, 0x44, 0, 0],
                &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
                &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
                &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
            ];
            self.out.0.extend(NOPS[padding.min(8) - 1]);
            padding -= padding.min(8);
        }
    }

    fn fill(&mut self, register: Register, from: Place) {
        let to = Rm::Register(hardware(register));
        let constant = if let Place::Constant(number) = from { Some(self.constants[number as usize]) } else { None };
        match (register, constant) {
            (..FIRST_VECTOR, Some(Source::Int(word))) => self.move_word(register, word),
            (..FIRST_VECTOR, _) => self.out.move_int(8, register, self.operand(from)),
            (FIRST_MASK.., Some(Source::Int(bits))) => self.set_mask(to, bits as u16),
            (FIRST_MASK.., _) => self.out.vex(Vex::KmovIn.row(), to, [self.operand(from); 3], 0),
            (_, Some(Source::Idiom(row, _))) => self.out.vex(row.row(), to, [to; 3], 0),
            _ => self.move_vector(to, self.operand(from)),
        }
    }

    fn spill(&mut self, register: Register, slot: u32) {
        let slot = Rm::at(RSP, slot as i32);
        let row = match register {
            ..FIRST_VECTOR => return self.out.legacy(8, &[0x89], register, slot),
            FIRST_VECTOR..FIRST_MASK => Vex::MovapsOut,
            _ => Vex::KmovOut,
        };
        self.out.vex(row.row(), slot, [Rm::Register(hardware(register)); 3], 0);
    }

    fn finish(mut self, frame_bytes: u32) -> Result<MachineCode, String> {
        if let Some(pass_on) = self.pass_on {
            self.out.0.dynamic_label(pass_on);
            self.rooms.push(self.out.close_frame());
        }
        let room = room_for(frame_bytes);
        let mut routines = vec![self.out.body(self.instructions, room)];
        if let Some((routine, operands)) = self.reference {
            self.out.0.dynamic_label(routine);
            routines.push(self.out.reference_routine(REFERENCE, operands));
        }
        let entry = self.out.0.offset().0;
        routines.push(self.out.entry(room, self.body));
        let mut bytes = self.out.0.finalize().map_err(|error| format!("cannot assemble machine code: {error}"))?;
        self.rooms.iter().for_each(|&at| bytes[at..][..4].copy_from_slice(&room.to_le_bytes()));
        let instructions = self.instructions..bytes.len();
        let function_table = if cfg!(windows) { unwinding::append_tables(&mut bytes, &routines) } else { 0..0 };
        Ok(MachineCode { bytes, instructions, entry, frame_bytes, function_table })
    }
}

fn address(places: [Place; 4], at: Offset) -> Rm {
    let register = |place| if let Place::Register(register) = place { Some(register) } else { None };
    Rm::Memory {
        base: register(places[2]).unwrap_or(RSP),
        index: register(places[3]),
        scale: at.scale,
        offset: at.bytes,
    }
}

impl<const LANES: usize> Assembler<LANES> {
    fn label(&mut self, label: Label) -> DynamicLabel {
        while self.labels.len() <= label.0 as usize {
            self.labels.push(self.out.0.new_dynamic_label());
        }
        self.labels[label.0 as usize]
    }

    fn end_if_stopped(&mut self) {
        let pass_on = *self.pass_on.get_or_insert_with(|| self.out.0.new_dynamic_label());
        dynasm!(self.out.0; .arch x64; test eax, eax; jnz =>pass_on);
    }

    fn operand(&self, place: Place) -> Rm {
        match place {
            Place::Absent => Rm::Register(RAX),
            Place::Register(register) => Rm::Register(hardware(register)),
            Place::Slot(offset) => Rm::at(RSP, offset as i32),
            Place::Constant(number) => match self.constants[number as usize] {
                Source::Idiom(_, at) | Source::Vector(at) => at,
                Source::Int(_) => unreachable!("an integer constant is an immediate or in a register"),
            },
        }
    }

    fn move_vector(&mut self, to: Rm, from: Rm) {
        let row = if matches!(from, Rm::Repeated(_)) { Vex::Broadcastsd } else { Vex::MovapsIn };
        if from != to {
            self.out.vex(row.row(), to, [from; 3], 0);
        }
    }

    fn set_mask(&mut self, to: Rm, bits: u16) {
        let (row, from) = match bits {
            // Nothing writes `k0`, so these wait for nothing.
            0 => (Vex::Kxor, 0),
            u16::MAX => (Vex::Kxnor, 0),
            _ => {
                self.move_word(RAX, bits.into());
                (Vex::KmovFromInt, RAX)
            }
        };
        self.out.vex(row.row(), to, [Rm::Register(from); 3], 0);
    }

    fn move_word(&mut self, to: u8, word: u64) {
        match u32::try_from(word) {
            Ok(0) => self.out.legacy(4, &[0x33], to, Rm::Register(to)),
            Ok(low) => dynasm!(self.out.0; .arch x64; mov Rd(to), low as i32),
            Err(_) => dynasm!(self.out.0; .arch x64; mov Rq(to), QWORD word as i64),
        }
    }

    fn arithmetic(&mut self, op: Arithmetic, size: u8, result: u8, a: Rm, b: Rm) {
        let (a, b) = if op != Arithmetic::Sub && b == Rm::Register(result) { (b, a) } else { (a, b) };
        if let (Arithmetic::Add, Rm::Register(base), Rm::Register(index)) = (op, a, b)
            && base != result
        {
            return self.out.legacy(
                size,
                &[0x8D],
                result,
                Rm::Memory { base, index: Some(index), scale: 1, offset: 0 },
            );
        }
        let work = if b == Rm::Register(result) && a != b { RAX } else { result };
        self.out.move_int(size, work, a);
        match op {
            Arithmetic::Mul => self.out.legacy(size, &[0x0F, 0xAF], work, b),
            _ => self.out.legacy(size, &[(op as u8) << 3 | 3], work, b),
        }
        self.out.move_int(size, result, Rm::Register(work));
    }

    fn arithmetic_with(&mut self, op: Arithmetic, size: u8, result: u8, a: Rm, immediate: i32) {
        match (op, a, immediate) {
            (Arithmetic::Add, Rm::Register(base), _) if base != result => {
                self.out.legacy(size, &[0x8D], result, Rm::at(base, immediate));
            }
            (Arithmetic::Mul, Rm::Register(base), 2 | 3 | 5 | 9) => {
                let multiple = Rm::Memory { base, index: Some(base), scale: immediate as u8 - 1, offset: 0 };
                self.out.legacy(size, &[0x8D], result, multiple);
            }
            (Arithmetic::Mul, ..) => self.with_immediate(size, 0x69, result, a, immediate),
            _ => {
                self.out.move_int(size, result, a);
                self.with_immediate(size, 0x81, op as u8, Rm::Register(result), immediate);
            }
        }
    }

    /// `opcode` takes 32 bits, and the one two higher takes 8.
    fn with_immediate(&mut self, size: u8, opcode: u8, reg: u8, rm: Rm, immediate: i32) {
        let is_short = i8::try_from(immediate).is_ok();
        self.out.legacy(size, &[if is_short { opcode + 2 } else { opcode }], reg, rm);
        self.out.0.extend(&immediate.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    fn set_flags(&mut self, source: Flags, places: [Place; 4]) {
        const COMPARE: u8 = Arithmetic::Compare as u8;
        let (a, b) = (self.operand(places[0]), self.operand(places[1]));
        match (source, a) {
            (Flags::Compare { wide, immediate: Some(0) }, Rm::Register(register)) => {
                self.out.legacy(size(wide), &[0x85], register, a);
            }
            (Flags::Compare { wide, immediate: Some(immediate) }, _) => {
                self.with_immediate(size(wide), 0x81, COMPARE, a, immediate);
            }
            (Flags::Compare { wide, .. }, Rm::Register(register)) => self.out.legacy(size(wide), &[0x3B], register, b),
            (Flags::Compare { wide, .. }, _) => self.out.legacy(size(wide), &[0x39], b.register(), a),
            (Flags::Vex(row), _) => self.out.vex(row.row(), a, [b; 3], 0),
            (Flags::Byte(offset), _) => {
                let base = if places[0] == Place::Absent { RSP } else { a.register() };
                self.out.legacy(4, &[0x80], COMPARE, Rm::at(base, offset));
                self.out.0.push(0);
            }
        }
    }

    /// An exchange that takes `input` in `rax` and leaves the cell's old value there.
    fn locked(&mut self, size: u8, opcode: u8, input: Rm, reg: u8, cell: Rm, result: u8) {
        self.out.move_int(8, RAX, input);
        self.out.0.push(0xF0);
        self.out.legacy(size, &[0x0F, opcode | u8::from(size > 1)], reg, cell);
        self.out.move_int(8, result, Rm::Register(RAX));
    }

    /// `result = a * b + c`, give or take signs. Each form overwrites one operand and may read one from memory.
    fn fused(&mut self, form_132: Row, result: Rm, a: Rm, b: Rm, c: Rm) {
        let is_register = |operand| matches!(operand, Rm::Register(_));
        let (a, b) = if b == result || (a != result && !is_register(a)) { (b, a) } else { (a, b) };
        let (form, operands) = match (a == result, is_register(c)) {
            (true, true) => (0x00, [c, b, b]),
            (true, false) => (0x10, [b, c, c]),
            (false, _) => (0x20, [a, b, b]),
        };
        if a != result && c != result {
            self.move_vector(result, c);
        }
        self.out.vex(Row { opcode: form_132.opcode + form, ..form_132 }, result, operands, 0);
    }
}
