//! The byte formats: ModRM addressing, and the legacy and VEX prefixes.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler};

use super::vex::{Form, M0F, Row, W1};

pub const RAX: u8 = 0;
pub const RSP: u8 = 4;
const RBP: u8 = 5;

/// The operand that may be in memory. Registers have the hardware's numbers.
#[derive(Clone, Copy, PartialEq)]
pub enum Rm {
    Register(u8),
    Memory {
        base: u8,
        index: Option<u8>,
        scale: u8,
        offset: i32,
    },
    /// An offset from the start of the output, reached relative to `rip`.
    Absolute(u32),
}

impl Rm {
    pub fn at(base: u8, offset: i32) -> Self {
        Self::Memory { base, index: None, scale: 1, offset }
    }

    pub fn register(self) -> u8 {
        let Self::Register(register) = self else { unreachable!("at most one operand is in memory") };
        register
    }

    /// The prefix bits `R`, `X` and `B`.
    fn high_bits(self, reg: u8) -> u8 {
        let (index, base) = match self {
            Self::Register(register) => (0, register),
            Self::Memory { base, index, .. } => (index.unwrap_or(0), base),
            Self::Absolute(_) => (0, 0),
        };
        reg >> 3 << 2 | index >> 3 << 1 | base >> 3
    }
}

pub struct Bytes(pub VecAssembler<X64Relocation>);

impl Bytes {
    /// `trailing` is the size of the immediate that will follow.
    fn modrm(&mut self, reg: u8, rm: Rm, trailing: usize) {
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Register(register) => self.0.push(0xC0 | reg | register & 7),
            Rm::Absolute(target) => {
                self.0.push(reg | RBP);
                self.0.push_i32(target as i32 - (self.0.offset().0 + 4 + trailing) as i32);
            }
            Rm::Memory { base, index, scale, offset } => {
                let short = i8::try_from(offset);
                let mode = if offset == 0 && base & 7 != RBP { 0 } else { 2 - u8::from(short.is_ok()) };
                if index.is_some() || base & 7 == RSP {
                    self.0.push(mode << 6 | reg | RSP);
                    self.0.push((scale.ilog2() as u8) << 6 | (index.unwrap_or(RSP) & 7) << 3 | base & 7);
                } else {
                    self.0.push(mode << 6 | reg | base & 7);
                }
                match short {
                    _ if mode == 0 => {}
                    Ok(short) => self.0.push_i8(short),
                    Err(_) => self.0.push_i32(offset),
                }
            }
        }
    }

    /// An integer instruction on operands of `size` bytes. Any other prefix, and any immediate, are the caller's.
    pub fn legacy(&mut self, size: u8, opcode: &[u8], reg: u8, rm: Rm) {
        if size == 2 {
            self.0.push(0x66);
        }
        let rex = u8::from(size == 8) << 3 | rm.high_bits(reg);
        // Without a prefix, byte registers 4 to 7 would be `ah` to `bh`.
        if rex != 0 || (size == 1 && reg >= RSP) {
            self.0.push(0x40 | rex);
        }
        opcode.iter().for_each(|&byte| self.0.push(byte));
        self.modrm(reg, rm, 0);
    }

    /// `operands` are in the order of the row's [`Form`]; it ignores those that it does not have.
    pub fn vex(&mut self, row: Row, result: Rm, operands: [Rm; 3], immediate: u8) {
        let [a, b, c] = operands;
        let (reg, vvvv, rm) = match row.form {
            Form::Unary => (result.register(), 0, a),
            Form::Commutative if !matches!(a, Rm::Register(_)) => (result.register(), b.register(), a),
            Form::Binary | Form::Commutative | Form::Blend => (result.register(), a.register(), b),
            Form::Reversed => (result.register(), b.register(), a),
            Form::Shift(extension) => (extension, result.register(), a),
            Form::Out => (a.register(), 0, result),
            Form::MaskedOut => (b.register(), a.register(), result),
        };
        let (inverted, last) = (!rm.high_bits(reg) << 5, row.flags | (!vvvv & 15) << 3);
        if inverted & 0x60 == 0x60 && row.map == M0F && row.flags & W1 == 0 {
            self.0.extend([0xC5, inverted & 0x80 | last, row.opcode]);
        } else {
            self.0.extend([0xC4, inverted | row.map, last, row.opcode]);
        }
        let immediate =
            if row.form == Form::Blend { Some(c.register() << 4) } else { row.has_immediate.then_some(immediate) };
        self.modrm(reg, rm, usize::from(immediate.is_some()));
        self.0.extend(immediate);
    }
}

#[cfg(test)]
mod tests {
    use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

    use super::super::vex::{Accepts, MNEMONICS};
    use super::*;

    const IMMEDIATE: u8 = 0x1B;

    fn decode(emit: impl FnOnce(&mut Bytes)) -> Instruction {
        let mut bytes = Bytes(VecAssembler::new(0));
        emit(&mut bytes);
        let bytes = bytes.0.finalize().unwrap();
        let instruction = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
        assert_eq!(instruction.len(), bytes.len(), "{instruction}");
        instruction
    }

    /// The operands that are registers or memory, and the immediate.
    fn operands(instruction: &Instruction) -> (Vec<Rm>, Option<u8>) {
        let number = |register: Register| register.full_register().number() as u8;
        let operands = (0..instruction.op_count()).filter_map(|operand| match instruction.op_kind(operand) {
            OpKind::Register => Some(Rm::Register(number(instruction.op_register(operand)))),
            OpKind::Memory if instruction.is_ip_rel_memory_operand() => {
                Some(Rm::Absolute(instruction.ip_rel_memory_address() as u32))
            }
            OpKind::Memory => Some(Rm::Memory {
                base: number(instruction.memory_base()),
                index: (instruction.memory_index() != Register::None).then(|| number(instruction.memory_index())),
                scale: instruction.memory_index_scale() as u8,
                offset: instruction.memory_displacement64() as i32,
            }),
            _ => None,
        });
        let immediate = instruction.op_kinds().any(|kind| kind == OpKind::Immediate8).then(|| instruction.immediate8());
        (operands.collect(), immediate)
    }

    fn addresses() -> impl Iterator<Item = Rm> {
        let bases = (0..16).flat_map(|base| [0, -128, 127, 128, i32::MIN].map(|offset| Rm::at(base, offset)));
        let indexed = (0..16).filter(|&index| index != RSP).map(|index| Rm::Memory {
            base: 15 - index,
            index: Some(index),
            scale: 1 << (index % 4),
            offset: i32::from(index % 3) * 100,
        });
        bases.chain(indexed).chain([Rm::Absolute(4096)])
    }

    #[test]
    fn every_row_decodes_to_its_mnemonic_and_operands() {
        for &(vex, mnemonic) in MNEMONICS {
            let row = vex.row();
            let registers = (0..16).map(Rm::Register).filter(|_| row.rm != Accepts::Memory);
            for (number, rm) in registers.chain(addresses().filter(|_| row.rm != Accepts::Register)).enumerate() {
                let [x, y, z] = [3, 5, 7].map(|step| Rm::Register((number * step + 1) as u8 % 16));
                let expected = match row.form {
                    Form::Unary | Form::Shift(_) => vec![x, rm],
                    Form::Binary | Form::Commutative => vec![x, y, rm],
                    Form::Reversed => vec![x, rm, y],
                    Form::Blend => vec![x, y, rm, z],
                    Form::Out => vec![rm, x],
                    Form::MaskedOut => vec![rm, x, y],
                };
                let given = [1, 2, 3].map(|operand| expected.get(operand).copied().unwrap_or(x));
                let instruction = decode(|bytes| bytes.vex(row, expected[0], given, IMMEDIATE));
                assert_eq!(format!("{:?}", instruction.mnemonic()).to_lowercase(), mnemonic, "{vex:?}");
                let immediate = row.has_immediate.then_some(IMMEDIATE);
                assert!(operands(&instruction) == (expected, immediate), "{vex:?} gave {instruction}");
            }
        }
    }

    #[test]
    fn legacy_stores_reach_every_address_from_every_register() {
        for (number, to) in addresses().enumerate() {
            for (size, opcode) in [(1, 0x88), (2, 0x89), (4, 0x89), (8, 0x89)] {
                let from = number as u8 % 16;
                let instruction = decode(|bytes| bytes.legacy(size, &[opcode], from, to));
                assert!(operands(&instruction).0 == [to, Rm::Register(from)], "{instruction}");
                assert_eq!(instruction.op1_register().size(), usize::from(size));
            }
        }
    }
}
