//! Selects loads and stores of single cells, and of elements that lie apart in memory.
//!
//! Shuffles are cheap only within each *block* of 128 bits. So elements travel as *slices*: registers whose first
//! block comes from the first four lanes' memory, the next from the same place in the next four's, and so on.
//! There are no hardware gathers or scatters, which are slower than this on many CPUs.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::Ty;
use smallvec::SmallVec;

use super::opcode::Opcode;
use super::vector::order;
use super::vex::Vex;
use super::{VectorUnit, X86};
use crate::mir::{Bank, Parts, VReg};
use crate::target::{Address, Element, LaneAddress, Run, Select};

pub type Registers = SmallVec<[VReg; 4]>;

impl<const LANES: usize> X86<LANES>
where
    Self: VectorUnit,
{
    const BLOCKS: usize = LANES / 4;

    /// `first` is the register that the instruction merges into, or its mask, if it has one.
    pub(super) fn read(&mut self, row: Vex, first: VReg, from: Address, immediate: u8) -> VReg {
        let opcode = Opcode::VexMemory(row, immediate, from.into());
        self.code.read(opcode, Bank::Vector, &[first, VReg::NONE, from.base, from.index])
    }

    pub(super) fn fetch(&mut self, row: Vex, from: Address) -> VReg {
        self.read(row, VReg::NONE, from, 0)
    }

    pub(super) fn write(&mut self, row: Vex, to: Address, value: VReg, immediate: u8) {
        self.code.effect(Opcode::VexMemory(row, immediate, to.into()), &[value, VReg::NONE, to.base, to.index]);
    }

    /// `from` is asked for each block's address.
    pub(super) fn read_slice(&mut self, from: LaneAddress<'_, Self>) -> VReg {
        (0..Self::BLOCKS).fold(VReg::NONE, |slice, block| {
            let (row, address) = (if block == 0 { Vex::MovupsHalfIn } else { Vex::Insert128 }, from(self, block));
            self.read(row, slice, address, block as u8)
        })
    }

    /// Moves a block to the start of the register.
    pub(super) fn block(&mut self, register: VReg, block: usize) -> VReg {
        if block == 0 { register } else { self.vex_with(Vex::Extract128, &[register], block as u8) }
    }

    fn join_blocks(&mut self, mut make: impl FnMut(&mut Self, usize) -> VReg) -> VReg {
        let first = make(self, 0);
        (1..Self::BLOCKS).fold(first, |joined, block| {
            let next = make(self, block);
            self.vex_with(Vex::Insert128, &[joined, next], block as u8)
        })
    }

    pub(super) fn load_cell(&mut self, cell: ScalarType, from: Address) -> VReg {
        match cell {
            ScalarType::F32 => self.fetch(Vex::MovssIn, from),
            ScalarType::F64 => self.fetch(Vex::MovsdIn, from),
            _ => {
                let opcode = Opcode::Load { size: cell.size() as u8, signed: cell.is_signed(), at: from.into() };
                self.code.read(opcode, Bank::Int, &[VReg::NONE, VReg::NONE, from.base, from.index])
            }
        }
    }

    pub(super) fn store_cell(&mut self, cell: ScalarType, to: Address, value: VReg) {
        match cell {
            ScalarType::F32 => self.write(Vex::MovssOut, to, value, 0),
            ScalarType::F64 => self.write(Vex::MovsdOut, to, value, 0),
            _ => {
                let immediate = self.immediate(cell.size() == 8, value);
                let value = if immediate.is_some() { VReg::NONE } else { value };
                let opcode = Opcode::Store { size: cell.size() as u8, immediate, at: to.into() };
                self.code.effect(opcode, &[value, VReg::NONE, to.base, to.index]);
            }
        }
    }

    pub(super) fn load_broadcast(&mut self, cell: ScalarType, from: Address) -> Parts {
        match cell.size() {
            4 => self.fetch(Vex::Broadcastss, from).into(),
            8 => Parts([self.fetch(Vex::Broadcastsd, from); 2]),
            _ => {
                let scalar = self.load_cell(cell, from);
                self.spread(Ty::I32, scalar)
            }
        }
    }

    /// The first `count` cells of each lane, extended to 32 bits.
    pub(super) fn split_words(&mut self, cell: ScalarType, words: VReg, count: usize) -> Element {
        let bits = cell.bits() as u8;
        let down = if cell.is_signed() { Vex::Psrad } else { Vex::Psrld };
        let cells = (1..=count as u8).map(|cells| {
            let at_top =
                if cells * bits == 32 { words } else { self.vex_with(Vex::Pslld, &[words], 32 - cells * bits) };
            self.vex_with(down, &[at_top], 32 - bits).into()
        });
        cells.collect()
    }

    /// In each block: two places of `a`, then two of `b`.
    pub(super) fn shuffle(&mut self, a: VReg, b: VReg, places: [u8; 4]) -> VReg {
        self.vex_with(Vex::Shufps, &[a, b], order(places))
    }

    pub(super) fn unzip(&mut self, a: VReg, b: VReg) -> [VReg; 2] {
        [[0, 2, 0, 2], [1, 3, 1, 3]].map(|places| self.shuffle(a, b, places))
    }

    pub(super) fn zip(&mut self, a: VReg, b: VReg) -> [VReg; 2] {
        [Vex::Unpcklps, Vex::Unpckhps].map(|row| self.vex(row, &[a, b]))
    }

    pub(super) fn transpose(&mut self, rows: &[VReg]) -> Registers {
        let (upper, lower) = (self.zip(rows[0], rows[1]), self.zip(rows[2], rows[3]));
        let places = [[0, 1, 0, 1], [2, 3, 2, 3]];
        (0..4).map(|column| self.shuffle(upper[column / 2], lower[column / 2], places[column % 2])).collect()
    }

    pub(super) fn load_apart(&mut self, run: Run, from: LaneAddress<'_, Self>) -> Element {
        let size = run.cell.size();
        let mut element = Element::new();
        while element.len() < run.count {
            let (left, skipped) = (run.count - element.len(), element.len() * size);
            let from: LaneAddress<'_, Self> = &mut |this, lane| from(this, lane).plus(skipped);
            if size == 8 {
                element.push(Parts([0, LANES / 2].map(|first| self.read_pairs(from, first, 2))));
            } else if size < 4 && left > 1 {
                let is_word = (left + usize::from(run.padded)) * size >= 4;
                let (cell, count) = if is_word { (ScalarType::U32, left.min(4 / size)) } else { (ScalarType::U16, 2) };
                let words = self.read_cells(cell, from);
                element.extend(self.split_words(run.cell, words, count));
            } else if left == 1 {
                element.push(self.read_cells(run.cell, from).into());
            } else if left == 2 || (left == 3 && !run.padded) {
                let [early, late] = [0, 2].map(|first| self.read_pairs(from, first, 4));
                element.extend(self.unzip(early, late).map(Parts::from));
            } else {
                let slices = [0, 1, 2, 3].map(|lane| self.read_slice(&mut |this, block| from(this, 4 * block + lane)));
                element.extend(self.transpose(&slices).into_iter().take(left).map(Parts::from));
            }
        }
        element
    }

    /// Eight bytes from each of two neighbouring lanes for each block. A block's lanes are `step` after the last's.
    fn read_pairs(&mut self, from: LaneAddress<'_, Self>, first: usize, step: usize) -> VReg {
        self.join_blocks(|this, block| {
            let address = from(this, first + block * step);
            let (low, address) = (this.fetch(Vex::MovsdIn, address), from(this, first + block * step + 1));
            this.read(Vex::MovhpsIn, low, address, 0)
        })
    }

    /// One cell of at most four bytes from each lane.
    fn read_cells(&mut self, cell: ScalarType, from: LaneAddress<'_, Self>) -> VReg {
        self.join_blocks(|this, block| {
            (0..4).fold(VReg::NONE, |cells, place| {
                let address = from(this, 4 * block + usize::from(place));
                let narrow = (cell.size() < 4).then(|| this.load_cell(cell, address));
                match (narrow, place) {
                    (None, 0) => this.fetch(Vex::MovssIn, address),
                    (None, _) => this.read(Vex::Pinsrd, cells, address, place),
                    (Some(value), 0) => this.vex(Vex::MovdIn, &[value]),
                    (Some(value), _) => this.vex_with(Vex::Pinsrd, &[cells, value], place),
                }
            })
        })
    }

    pub(super) fn store_apart(&mut self, run: Run, to: LaneAddress<'_, Self>, values: &[Parts]) {
        let size = run.cell.size();
        let mut done = 0;
        while done < run.count {
            let skipped = done * size;
            let to: LaneAddress<'_, Self> = &mut |this, lane| to(this, lane).plus(skipped);
            let next: Registers = values[done..].iter().take(4).map(|value| value.low()).collect();
            done += if size == 8 {
                self.write_pairs(to, values[done].0[0], 0, 2);
                self.write_pairs(to, values[done].0[1], LANES / 2, 2);
                1
            } else if size < 4 || next.len() == 1 {
                self.write_cells(size, to, next[0]);
                1
            } else if next.len() < 4 {
                let [early, late] = self.zip(next[0], next[1]);
                self.write_pairs(to, early, 0, 4);
                self.write_pairs(to, late, 2, 4);
                2
            } else {
                for (lane, slice) in self.transpose(&next).into_iter().enumerate() {
                    for block in 0..Self::BLOCKS {
                        let (row, address) =
                            (if block == 0 { Vex::MovupsHalfOut } else { Vex::Extract128 }, to(self, 4 * block + lane));
                        self.write(row, address, slice, block as u8);
                    }
                }
                4
            };
        }
    }

    /// The inverse of [`Self::read_pairs`].
    fn write_pairs(&mut self, to: LaneAddress<'_, Self>, register: VReg, first: usize, step: usize) {
        for block in 0..Self::BLOCKS {
            for (place, row) in [Vex::MovsdOut, Vex::MovhpsOut].into_iter().enumerate() {
                let (pair, address) = (self.block(register, block), to(self, first + block * step + place));
                self.write(row, address, pair, 0);
            }
        }
    }

    fn write_cells(&mut self, size: usize, to: LaneAddress<'_, Self>, value: VReg) {
        let row = [Vex::Pextrb, Vex::Pextrw, Vex::Pextrd][size.ilog2() as usize];
        for lane in 0..LANES {
            let (block, address) = (self.block(value, lane / 4), to(self, lane));
            self.write(row, address, block, (lane % 4 * 4 / size) as u8);
        }
    }
}
