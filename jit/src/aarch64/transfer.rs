//! Encodes loads, stores and atomics. Sizes and modes are fields of one format, so they are put together as bits.

use dynasmrt::{DynasmApi, DynasmLabelApi};
use fajin_vm::ScalarType;

use super::constants::move_word;
use super::{Output, SCRATCH};
use crate::mir::Bank;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Store,
    Load,
}

/// What `ldr` or `str` moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub size: u8,
    is_vector: bool,
    extends_sign: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// One that is out of reach goes through the scratch register.
    Offset(i32),
    Index {
        is_scaled: bool,
    },
}

impl From<ScalarType> for Transfer {
    fn from(cell: ScalarType) -> Self {
        Self { size: cell.size() as u8, is_vector: cell.is_float(), extends_sign: cell.is_signed() && cell.size() < 4 }
    }
}

impl Transfer {
    /// The first bytes of a vector register.
    pub fn vector(size: usize) -> Self {
        Self { size: size as u8, is_vector: true, extends_sign: false }
    }

    pub fn bank(self) -> Bank {
        if self.is_vector { Bank::Vector } else { Bank::Int }
    }

    /// As much of an offset as the instruction can hold: twelve bits of whole transfers, or else eight of bytes.
    pub fn reachable_part(self, offset: i32) -> i32 {
        let size = i32::from(self.size);
        offset.rem_euclid(if offset % size == 0 { size << 12 } else { 1 << 8 })
    }

    pub fn encode(self, out: &mut Output, direction: Direction, register: u8, [mut base, index]: [u8; 2], mode: Mode) {
        let address = match mode {
            Mode::Index { is_scaled } => 0x20_6800 | u32::from(index) << 16 | u32::from(is_scaled) << 12,
            Mode::Offset(offset) => {
                let (near, size) = (self.reachable_part(offset), i32::from(self.size));
                if near != offset {
                    displace(out, SCRATCH, base, offset - near);
                    base = SCRATCH;
                }
                (if near % size == 0 { 1 << 24 | (near / size) << 10 } else { near << 12 }) as u32
            }
        };
        let is_load = direction == Direction::Load;
        let operation = u32::from(self.size == 16 || (is_load && self.extends_sign)) << 1 | u32::from(is_load);
        let format = 0x3800_0000 | (self.size.ilog2() % 4) << 30 | u32::from(self.is_vector) << 26 | operation << 22;
        out.push_u32(format | address | u32::from(base) << 5 | u32::from(register));
    }
}

/// `to = base + bytes`, where the base may be the stack pointer but not the scratch register.
pub fn displace(out: &mut Output, to: u8, base: u8, bytes: i32) {
    let (high, low) = (bytes as u32 >> 12, bytes as u32 & 0xFFF);
    match (high, low) {
        (0, _) => a64!(out; add XSP(to), XSP(base), low),
        (..0x1000, 0) => a64!(out; add XSP(to), XSP(base), high, lsl 12),
        (..0x1000, _) => a64!(out; add XSP(to), XSP(base), high, lsl 12; add XSP(to), XSP(to), low),
        _ => {
            move_word(out, SCRATCH, u64::from(bytes as u32));
            a64!(out; add XSP(to), XSP(base), w16, sxtw);
        }
    }
}

/// What one of `ld1` to `ld4` or `st1` to `st4` moves: elements of `count` cells, each cell in its own register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Structure {
    size: u8,
    count: u8,
    lanes: Lanes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// Four neighbouring elements, or two of 64-bit cells. They have at least two cells, of at least 16 bits.
    All,
    /// One element, in the lane that has this number when lanes are as wide as cells.
    One(u8),
    /// One element, loaded into every lane.
    Replicated,
}

impl Structure {
    pub fn new(size: usize, count: usize, lanes: Lanes) -> Self {
        Self { size: size as u8, count: count as u8, lanes }
    }

    pub fn encode(self, out: &mut Output, direction: Direction, first: u8, pointer: u8) {
        let (size, others) = (self.size.ilog2(), u32::from(self.count) - 1);
        let single = 0x0D00_0000 | (others & 1) << 21 | (others >> 1) << 13;
        let format = match self.lanes {
            Lanes::All => 0x0C00_0000 | u32::from(self.size > 2) << 30 | (3 - others) << 14 | size << 10,
            Lanes::Replicated => single | 1 << 30 | 3 << 14 | size << 10,
            Lanes::One(lane) => {
                let byte = u32::from(lane * self.size);
                single | (byte >> 3) << 30 | size.min(2) << 14 | (byte & 7 | u32::from(self.size == 8)) << 10
            }
        };
        let is_load = u32::from(direction == Direction::Load);
        out.push_u32(format | is_load << 22 | u32::from(pointer) << 5 | u32::from(first));
    }
}

/// Loads a cell into `x16`, and watches it.
fn load_exclusive(out: &mut Output, size: u8, pointer: u8) {
    match size {
        1 => a64!(out; ldaxrb w16, [XSP(pointer)]),
        2 => a64!(out; ldaxrh w16, [XSP(pointer)]),
        4 => a64!(out; ldaxr w16, [XSP(pointer)]),
        _ => a64!(out; ldaxr x16, [XSP(pointer)]),
    }
}

/// Stores to the watched cell, or goes back to `retry` if something else may have.
fn store_exclusive(out: &mut Output, size: u8, pointer: u8, value: u8) {
    match size {
        1 => a64!(out; stlxrb w30, W(value), [XSP(pointer)]),
        2 => a64!(out; stlxrh w30, W(value), [XSP(pointer)]),
        4 => a64!(out; stlxr w30, W(value), [XSP(pointer)]),
        _ => a64!(out; stlxr w30, X(value), [XSP(pointer)]),
    }
    a64!(out; cbnz w30, <retry);
}

// Each loop is one instruction to the allocator, since a spill inside it could make the store fail for ever.

pub fn compare_and_swap(out: &mut Output, size: u8, result: u8, [pointer, expected, new]: [u8; 3]) {
    a64!(out; retry:);
    load_exclusive(out, size, pointer);
    a64!(out; cmp x16, X(expected); b.ne >done);
    store_exclusive(out, size, pointer, new);
    a64!(out; done:; mov X(result), x16);
}

pub fn fetch_add(out: &mut Output, size: u8, result: u8, [pointer, value]: [u8; 2]) {
    a64!(out; retry:);
    load_exclusive(out, size, pointer);
    a64!(out; add x17, x16, X(value));
    store_exclusive(out, size, pointer, 17);
    a64!(out; mov X(result), x16);
}
