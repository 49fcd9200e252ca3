//! The byte formats: ModRM addressing, and the legacy, VEX and EVEX prefixes.

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynasmApi, VecAssembler};

use super::vex::{Form, Length, M0F, Row};

pub const RAX: u8 = 0;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;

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
    /// As `Absolute`, where only the first eight bytes of a vector that repeats them are stored.
    Repeated(u32),
}

/// The lanes that an EVEX instruction writes.
#[derive(Clone, Copy, PartialEq)]
pub struct Lanes {
    pub mask: u8,
    /// Whether the others become zero.
    pub zeroing: bool,
}

impl Lanes {
    pub const ALL: Self = Self { mask: 0, zeroing: false };
}

impl Rm {
    pub fn at(base: u8, offset: i32) -> Self {
        Self::Memory { base, index: None, scale: 1, offset }
    }

    pub fn register(self) -> u8 {
        let Self::Register(register) = self else { unreachable!("at most one operand is in memory") };
        register
    }

    /// The prefix bits `R`, `X` and `B`. With EVEX, `X` is the fifth bit of a register.
    fn high_bits(self, reg: u8) -> u8 {
        let (index, base) = match self {
            Self::Register(register) => (register >> 1, register),
            Self::Memory { base, index, .. } => (index.unwrap_or(0), base),
            Self::Absolute(_) | Self::Repeated(_) => (0, 0),
        };
        (reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3
    }
}

/// `LANES` is 8 for AVX2 and 16 for AVX-512.
pub struct Bytes<const LANES: usize>(pub VecAssembler<X64Relocation>);

impl<const LANES: usize> Bytes<LANES> {
    /// `trailing` is the size of the immediate that will follow. A one-byte displacement counts in `unit`s.
    fn modrm(&mut self, reg: u8, rm: Rm, trailing: usize, unit: i32) {
        let reg = (reg & 7) << 3;
        match rm {
            Rm::Register(register) => self.0.push(0xC0 | reg | register & 7),
            Rm::Absolute(target) | Rm::Repeated(target) => {
                self.0.push(reg | RBP);
                self.0.push_i32(target as i32 - (self.0.offset().0 + 4 + trailing) as i32);
            }
            Rm::Memory { base, index, scale, offset } => {
                let short = i8::try_from(offset / unit).ok().filter(|_| offset % unit == 0);
                let mode = if offset == 0 && base & 7 != RBP { 0 } else { 2 - u8::from(short.is_some()) };
                if index.is_some() || base & 7 == RSP {
                    self.0.push(mode << 6 | reg | RSP);
                    self.0.push((scale.ilog2() as u8) << 6 | (index.unwrap_or(RSP) & 7) << 3 | base & 7);
                } else {
                    self.0.push(mode << 6 | reg | base & 7);
                }
                match short {
                    _ if mode == 0 => {}
                    Some(short) => self.0.push_i8(short),
                    None => self.0.push_i32(offset),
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
        self.modrm(reg, rm, 0, 1);
    }

    /// Leaves the flags alone.
    pub fn move_int(&mut self, size: u8, to: u8, from: Rm) {
        if from != Rm::Register(to) {
            self.legacy(size, &[0x8B], to, from);
        }
    }

    /// `operands` are in the order of the row's [`Form`]; it ignores those that it does not have.
    pub fn vex(&mut self, row: Row, result: Rm, operands: [Rm; 3], immediate: u8) {
        self.masked(row, result, operands, immediate, Lanes::ALL);
    }

    /// Takes VEX, which is shorter, where that can say the same.
    pub fn masked(&mut self, row: Row, result: Rm, operands: [Rm; 3], immediate: u8, lanes: Lanes) {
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
        let has_high_register = (reg | vvvv) >= 16 || matches!(rm, Rm::Register(16..));
        let needs_evex = has_high_register || lanes != Lanes::ALL || (row.length == Length::LV && LANES == 16);
        let (inverted, middle) = (!rm.high_bits(reg) << 5, (!vvvv & 15) << 3 | row.pp);
        let unit = if let Some(w) = row.vex.filter(|_| !needs_evex) {
            let last = u8::from(w) << 7 | middle | u8::from(row.length != Length::L128) << 2;
            if inverted & 0x60 == 0x60 && row.map == M0F && !w {
                self.0.extend([0xC5, inverted & 0x80 | last, row.opcode]);
            } else {
                self.0.extend([0xC4, inverted | row.map, last, row.opcode]);
            }
            1
        } else {
            let evex = row.evex.expect("AVX-512 selects only rows that have an EVEX encoding");
            let broadcasts = u8::from(matches!(rm, Rm::Repeated(_)) && evex.broadcast.is_some());
            let last = u8::from(lanes.zeroing) << 7 | (row.length as u8) << 5 | broadcasts << 4 | (!vvvv & 16) >> 1;
            let (first, second) = (inverted | !reg & 16 | row.map, u8::from(evex.w) << 7 | middle | 4);
            self.0.extend([0x62, first, second, last | lanes.mask, row.opcode]);
            evex.bytes.into()
        };
        let immediate =
            if row.form == Form::Blend { Some(c.register() << 4) } else { row.has_immediate.then_some(immediate) };
        self.modrm(reg, rm, usize::from(immediate.is_some()), unit);
        self.0.extend(immediate);
    }
}

#[cfg(test)]
mod tests;
