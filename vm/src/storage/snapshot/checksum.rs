//! A checksum of a field that does not depend on where or in what order its cells lie.
//!
//! It is a sum of one term for each active cell, which mixes the cell's index with its bits. An active cell of an outer
//! sparse node has a term too, since it may have nothing active below it. It detects accidents, and not forgeries.

use std::num::Wrapping;

use super::boxes::{Row, each_row};
use crate::ScalarType;
use crate::cells::read_cell;
use crate::storage::{ActiveCells, MAX_AXES, Pace, Packing, ScalarField, StorageError};

/// The fractional digits of π and of the golden ratio, which have no pattern.
const NOISE: [u64; 2] = [0x243F_6A88_85A3_08D3, 0x9E37_79B9_7F4A_7C15];

/// What one step along each axis adds to a cell's key.
const FACTORS: [u64; MAX_AXES] = {
    let (mut factors, mut axis) = ([0; MAX_AXES], 0);
    while axis < MAX_AXES {
        factors[axis] = term(NOISE[1].wrapping_mul(axis as u64 + 1), 0) | 1;
        axis += 1;
    }
    factors
};

/// The two halves of a full product, folded together.
#[inline(always)]
const fn term(key: u64, bits: u64) -> u64 {
    let product = (key ^ bits) as u128 * (key ^ NOISE[0]) as u128;
    product as u64 ^ (product >> 64) as u64
}

/// Gives each name a seed, so that two fields cannot exchange their values unnoticed.
pub fn checksum_seed(name: &str) -> u64 {
    name.bytes().fold(NOISE[1], |seed, byte| term(seed, byte.into()))
}

impl ScalarField {
    /// Every NaN counts as the same, since the tiers need not agree on its bits. It allocates nothing.
    pub fn checksum(&self, seed: u64, pace: &Pace<'_>) -> Result<u64, StorageError> {
        let leaf = &**self.leaf();
        let add = |key: u64, (axis, index): (usize, u64)| key.wrapping_add(index.wrapping_mul(FACTORS[axis]));
        let first_key = leaf.origin.iter().map(|&first| first as u64).enumerate().fold(seed, add);
        let key_of = |digits: &[u32]| {
            let steps =
                leaf.digits.iter().zip(digits).map(|(digit, value)| (digit.axis, (digit.weight * value).into()));
            steps.fold(first_key, add)
        };
        self.tree().with_arena(|arena| {
            let mut sum = Wrapping(0);
            for (depth, level) in (1..).zip(self.levels().iter().rev().skip(1)) {
                arena.try_each_active(level, |digits| {
                    sum += term(term(key_of(digits), depth), 0);
                    pace.pass(1)
                })?;
            }
            let (cells, inner) = (ActiveCells::of(arena, leaf), &leaf.digits[leaf.last_block().1..]);
            let (flags, summer) = (cells.flags(1), Summer::of(self));
            cells.each_block(|digits, block, count| {
                let block = arena.at(block);
                each_row(inner, &FACTORS, block.wrapping_add(leaf.offset as usize), key_of(digits), &mut |row| {
                    let row = Row { count: row.count.min(count.saturating_sub(row.number)), ..*row };
                    let flags = flags.map(|(offset, [_, (cells_each, _)])| {
                        (
                            block.wrapping_add(offset as usize + row.number / cells_each).cast_const(),
                            usize::from(cells_each == 1),
                        )
                    });
                    // SAFETY: the row and its flags are in an active block of the arena, which is held.
                    sum += unsafe { summer.sum(&row, flags.unwrap_or((&1, 0))) };
                    pace.pass(row.count)
                })
            })?;
            Ok(sum.0)
        })
    }
}

struct Summer<'a> {
    ty: ScalarType,
    packing: Option<&'a Packing>,
    cells_in_word: usize,
    /// Cells whose bits under this mask exceed `greatest` count as the mask. Those are the NaNs, and a true `u1`.
    mask: u64,
    greatest: u64,
}

impl<'a> Summer<'a> {
    fn of(field: &'a ScalarField) -> Self {
        let (mask, greatest) = match field.ty() {
            _ if field.packing().is_some_and(|packing| packing.format().is_linear()) => (0, 0),
            ScalarType::U1 => (0xFF, 0),
            ScalarType::F16 => (0x7FFF, 0x7C00),
            ScalarType::F32 => (0x7FFF_FFFF, f32::INFINITY.to_bits().into()),
            ScalarType::F64 => (u64::MAX >> 1, f64::INFINITY.to_bits()),
            _ => (0, 0),
        };
        Self {
            ty: field.leaf().ty,
            packing: field.packing(),
            cells_in_word: field.leaf().cells_in_word(),
            mask,
            greatest,
        }
    }

    /// `flags` is the address of the first cell's flag, and the bytes to the next one's.
    ///
    /// # Safety
    /// The row must have cells of this field, and they and their flags must be readable.
    unsafe fn sum(&self, row: &Row, flags: (*const u8, usize)) -> u64 {
        // SAFETY: the caller vouches for the flags and the cells, and each arm reads cells of their own size.
        unsafe {
            match (self.packing, self.ty.size()) {
                (None, 1) => self.sum_with(row, flags, |cell, _| cell.read().into()),
                (None, 2) => self.sum_with(row, flags, |cell, _| cell.cast::<u16>().read().into()),
                (None, 4) => self.sum_with(row, flags, |cell, _| cell.cast::<u32>().read().into()),
                (None, _) => self.sum_with(row, flags, |cell, _| cell.cast::<u64>().read()),
                (Some(packing), _) => {
                    // A row lies in one word, or has a word for each cell.
                    let (first, step) = (row.number % self.cells_in_word, usize::from(self.cells_in_word > 1));
                    self.sum_with(row, flags, |cell, number| {
                        let (word, place) = (read_cell(cell, self.ty), (first + number * step) as u32);
                        match packing.format().is_linear() {
                            true => packing.steps(word.word(), place) as u64,
                            false => packing.read(word, place).memory_bits(),
                        }
                    })
                }
            }
        }
    }

    /// # Safety
    /// The flags must be readable.
    #[inline(always)]
    unsafe fn sum_with(&self, row: &Row, flags: (*const u8, usize), read: impl Fn(*mut u8, usize) -> u64) -> u64 {
        let (mut sum, mut key) = (0u64, row.key);
        for number in 0..row.count {
            // SAFETY: the caller vouches for it.
            if unsafe { flags.0.add(number * flags.1).read() } != 0 {
                let bits = read(row.first.wrapping_add(number * row.stride), number);
                sum = sum.wrapping_add(term(key, if bits & self.mask > self.greatest { self.mask } else { bits }));
            }
            key = key.wrapping_add(row.step);
        }
        sum
    }
}
