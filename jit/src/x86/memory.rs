//! Selects loads and stores, and the shuffles between elements in memory and a vector for each component.
//!
//! Shuffles are cheap only within each half of a register. So elements travel as *slices*: registers whose low
//! half comes from the first four lanes' memory and whose high half from the same place in the last four's.
//! There are no hardware gathers, which are slower than loads and inserts on many CPUs.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::Ty;
use smallvec::{SmallVec, smallvec};

use super::Avx2;
use super::opcode::Opcode;
use super::vector::order;
use super::vex::Vex;
use crate::mir::{Bank, Parts, VReg};
use crate::target::{Address, Element, LaneAddress, Run, Select};

type Registers = SmallVec<[VReg; 4]>;

const HALF: usize = 16;
const WHOLE: usize = 32;

impl Avx2 {
    /// `first` is the register that the instruction merges into, or its mask, if it has one.
    fn read(&mut self, row: Vex, first: VReg, from: Address, immediate: u8) -> VReg {
        let opcode = Opcode::VexMemory(row, immediate, from.into());
        self.code.read(opcode, Bank::Vector, &[first, VReg::NONE, from.base, from.index])
    }

    fn fetch(&mut self, row: Vex, from: Address) -> VReg {
        self.read(row, VReg::NONE, from, 0)
    }

    fn write(&mut self, row: Vex, to: Address, value: VReg, immediate: u8) {
        self.code.effect(Opcode::VexMemory(row, immediate, to.into()), &[value, VReg::NONE, to.base, to.index]);
    }

    fn read_register(&mut self, from: Address, mask: Option<VReg>) -> VReg {
        self.read(mask.map_or(Vex::MovupsIn, |_| Vex::MaskmovIn), mask.unwrap_or(VReg::NONE), from, 0)
    }

    fn write_register(&mut self, to: Address, value: VReg, mask: Option<VReg>) {
        let Some(mask) = mask else { return self.write(Vex::MovupsOut, to, value, 0) };
        self.code.effect(Opcode::VexMemory(Vex::MaskmovOut, 0, to.into()), &[mask, value, to.base, to.index]);
    }

    fn read_slice(&mut self, low: Address, high: Address) -> VReg {
        let low = self.fetch(Vex::MovupsHalfIn, low);
        self.read(Vex::Insert128, low, high, 1)
    }

    fn write_slice(&mut self, low: Address, high: Address, slice: VReg) {
        self.write(Vex::MovupsHalfOut, low, slice, 0);
        self.write(Vex::Extract128, high, slice, 1);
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

    /// The mask for register `number` of memory in which each lane has `words` words of 32 bits.
    fn stretch(&mut self, mask: Option<VReg>, words: usize, number: usize) -> Option<VReg> {
        let mask = mask?;
        if words == 1 {
            return Some(mask);
        }
        let owners = self.code.lanes(8, |word| (number as u32 * 8 + word) / words as u32);
        Some(self.vex(Vex::Permd, &[owners, mask]))
    }

    /// Reads as many registers as each lane has words.
    fn read_registers(&mut self, words: usize, from: Address, mask: Option<VReg>) -> Registers {
        let registers = (0..words).map(|number| {
            let mask = self.stretch(mask, words, number);
            self.read_register(from.plus(number * WHOLE), mask)
        });
        registers.collect()
    }

    fn write_registers(&mut self, to: Address, registers: &[VReg], mask: Option<VReg>) {
        for (number, &register) in registers.iter().enumerate() {
            let mask = self.stretch(mask, registers.len(), number);
            self.write_register(to.plus(number * WHOLE), register, mask);
        }
    }

    pub(super) fn load_whole(&mut self, size: usize, from: Address, mask: Option<VReg>) -> Parts {
        let registers = self.read_registers(size / 4, from, mask);
        Parts([registers[0], registers.get(1).copied().unwrap_or(VReg::NONE)])
    }

    pub(super) fn store_whole(&mut self, to: Address, vector: Parts, mask: Option<VReg>) {
        self.write_registers(to, &vector.iter().collect::<Registers>(), mask);
    }

    /// Makes a register of two halves, each given as a register and which half of it.
    fn halves(&mut self, low: (VReg, usize), high: (VReg, usize)) -> VReg {
        self.vex_with(Vex::Perm2x128, &[low.0, high.0], (low.1 | (2 + high.1) << 4) as u8)
    }

    pub(super) fn load_neighbours(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element {
        let (size, count) = (run.cell.size(), run.count);
        if size < 4 {
            return self.load_narrow(run, from);
        }
        if count == 1 {
            return smallvec![self.load_whole(size, from, mask)];
        }
        let slices: Registers = if mask.is_some() {
            let registers = self.read_registers(count, from, mask);
            let half = |number: usize| (registers[number / 2], number % 2);
            (0..count).map(|slice| self.halves(half(slice), half(count + slice))).collect()
        } else {
            let half = |number: usize| from.plus(number * HALF);
            (0..count).map(|slice| self.read_slice(half(slice), half(count + slice))).collect()
        };
        self.separate(&slices).into_iter().map(Parts::from).collect()
    }

    /// Elements of at most four bytes.
    fn load_narrow(&mut self, run: Run, from: Address) -> Element {
        let extend = [[Vex::Pmovzxbd, Vex::Pmovsxbd], [Vex::Pmovzxwd, Vex::Pmovsxwd]];
        let words = match run.count * run.cell.size() {
            bytes if run.count == 1 => {
                return smallvec![self.fetch(extend[bytes - 1][usize::from(run.cell.is_signed())], from).into()];
            }
            2 => self.fetch(Vex::Pmovzxwd, from),
            3 => {
                // The high half starts four bytes before its elements, so that it ends where they do.
                let slice = self.read_slice(from, from.plus(8));
                let bytes = self.code.lanes(8, |lane| 0x0002_0100 + 0x0001_0101 * (lane % 4 * 3 + lane / 4 * 4));
                self.vex(Vex::Pshufb, &[slice, bytes])
            }
            _ => self.fetch(Vex::MovupsIn, from),
        };
        self.split_words(run.cell, words, run.count)
    }

    /// The first `count` cells of each lane, extended to 32 bits.
    fn split_words(&mut self, cell: ScalarType, words: VReg, count: usize) -> Element {
        let bits = cell.bits() as u8;
        let down = if cell.is_signed() { Vex::Psrad } else { Vex::Psrld };
        let cells = (1..=count as u8).map(|cells| {
            let at_top =
                if cells * bits == 32 { words } else { self.vex_with(Vex::Pslld, &[words], 32 - cells * bits) };
            self.vex_with(down, &[at_top], 32 - bits).into()
        });
        cells.collect()
    }

    /// Elements of at most four bytes.
    fn store_narrow(&mut self, run: Run, to: Address, values: &[Parts]) {
        let bits = run.cell.bits() as u8;
        let words = values.iter().zip(0..).skip(1).fold(values[0].low(), |words, (value, cells): (_, u8)| {
            let below = self.code.repeated(4, (1 << (cells * bits)) - 1);
            let parts = [self.vex(Vex::Pand, &[words, below]), self.vex_with(Vex::Pslld, &[value.low()], cells * bits)];
            self.vex(Vex::Por, &parts)
        });
        let bytes = run.count * run.cell.size();
        let packed = if bytes == 4 { words } else { self.pack(bytes, words) };
        self.write([Vex::MovsdOut, Vex::MovupsHalfOut, Vex::MovupsHalfOut, Vex::MovupsOut][bytes - 1], to, packed, 0);
        if bytes == 3 {
            let rest = self.high_128(packed);
            self.write(Vex::MovsdOut, to.plus(HALF), rest, 0);
        }
    }

    pub(super) fn store_neighbours(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>) {
        let count = run.count;
        if run.cell.size() < 4 {
            return self.store_narrow(run, to, values);
        }
        if count == 1 {
            return self.store_whole(to, values[0], mask);
        }
        let slices = self.interleave(&values.iter().map(|value| value.low()).collect::<Registers>());
        let half = |number: usize| (slices[number % count], number / count);
        let registers: Registers =
            (0..count).map(|number| self.halves(half(2 * number), half(2 * number + 1))).collect();
        self.write_registers(to, &registers, mask);
    }

    /// In each half: two places of `a`, then two of `b`.
    fn shuffle(&mut self, a: VReg, b: VReg, places: [u8; 4]) -> VReg {
        self.vex_with(Vex::Shufps, &[a, b], order(places))
    }

    fn zip(&mut self, a: VReg, b: VReg) -> [VReg; 2] {
        [Vex::Unpcklps, Vex::Unpckhps].map(|row| self.vex(row, &[a, b]))
    }

    /// From the slices of elements of two to four components, to a vector for each component.
    fn separate(&mut self, slices: &[VReg]) -> Registers {
        match *slices {
            [a, b] => smallvec![self.shuffle(a, b, [0, 2, 0, 2]), self.shuffle(a, b, [1, 3, 1, 3])],
            // x0 y0 z0 x1 | y1 z1 x2 y2 | z2 x3 y3 z3
            [a, b, c] => {
                let (early_yz, late_xy) = (self.shuffle(a, b, [1, 2, 0, 1]), self.shuffle(b, c, [2, 3, 1, 2]));
                let (x, y) = (self.shuffle(a, late_xy, [0, 3, 0, 2]), self.shuffle(early_yz, late_xy, [0, 2, 1, 3]));
                smallvec![x, y, self.shuffle(early_yz, c, [1, 3, 0, 3])]
            }
            _ => self.transpose(slices),
        }
    }

    /// The inverse of [`Self::separate`].
    fn interleave(&mut self, components: &[VReg]) -> Registers {
        match *components {
            [x, y] => self.zip(x, y).into_iter().collect(),
            [x, y, z] => {
                let even_x_even_y = self.shuffle(x, y, [0, 2, 0, 2]);
                let odd_y_odd_z = self.shuffle(y, z, [1, 3, 1, 3]);
                let even_z_odd_x = self.shuffle(z, x, [0, 2, 1, 3]);
                smallvec![
                    self.shuffle(even_x_even_y, even_z_odd_x, [0, 2, 0, 2]),
                    self.shuffle(odd_y_odd_z, even_x_even_y, [0, 2, 1, 3]),
                    self.shuffle(even_z_odd_x, odd_y_odd_z, [1, 3, 1, 3]),
                ]
            }
            _ => self.transpose(components),
        }
    }

    fn transpose(&mut self, rows: &[VReg]) -> Registers {
        let (upper, lower) = (self.zip(rows[0], rows[1]), self.zip(rows[2], rows[3]));
        let places = [[0, 1, 0, 1], [2, 3, 2, 3]];
        (0..4).map(|column| self.shuffle(upper[column / 2], lower[column / 2], places[column % 2])).collect()
    }

    pub(super) fn load_apart(&mut self, run: Run, from: LaneAddress<'_, Self>) -> Element {
        let size = run.cell.size();
        let mut element = Element::new();
        while element.len() < run.count {
            let (left, skipped) = (run.count - element.len(), element.len() * size);
            let from = &mut |this: &mut Self, lane| from(this, lane).plus(skipped);
            if size == 8 {
                element.push(Parts([[0, 1, 2, 3], [4, 5, 6, 7]].map(|lanes| self.read_pairs(from, lanes))));
            } else if size < 4 && left > 1 {
                let is_word = (left + usize::from(run.padded)) * size >= 4;
                let (cell, count) = if is_word { (ScalarType::U32, left.min(4 / size)) } else { (ScalarType::U16, 2) };
                let words = self.read_cells(cell, from);
                element.extend(self.split_words(run.cell, words, count));
            } else if left == 1 {
                element.push(self.read_cells(run.cell, from).into());
            } else if left == 2 || (left == 3 && !run.padded) {
                let slices = [[0, 1, 4, 5], [2, 3, 6, 7]].map(|lanes| self.read_pairs(from, lanes));
                element.extend(self.separate(&slices).into_iter().map(Parts::from));
            } else {
                let slices = [0, 1, 2, 3].map(|lane| {
                    let (low, high) = (from(self, lane), from(self, lane + 4));
                    self.read_slice(low, high)
                });
                element.extend(self.transpose(&slices).into_iter().take(left).map(Parts::from));
            }
        }
        element
    }

    /// Eight bytes from each of four lanes.
    fn read_pairs(&mut self, from: LaneAddress<'_, Self>, lanes: [usize; 4]) -> VReg {
        let [low, high] = [0, 2].map(|first| {
            let address = from(self, lanes[first]);
            let (half, address) = (self.fetch(Vex::MovsdIn, address), from(self, lanes[first + 1]));
            self.read(Vex::MovhpsIn, half, address, 0)
        });
        self.join_128(low, high)
    }

    /// One cell of at most four bytes from each lane.
    fn read_cells(&mut self, cell: ScalarType, from: LaneAddress<'_, Self>) -> VReg {
        let [low, high] = [0, 4].map(|first| {
            (0..4).fold(VReg::NONE, |half, place| {
                let address = from(self, first + usize::from(place));
                let narrow = (cell.size() < 4).then(|| self.load_cell(cell, address));
                match (narrow, place) {
                    (None, 0) => self.fetch(Vex::MovssIn, address),
                    (None, _) => self.read(Vex::Pinsrd, half, address, place),
                    (Some(value), 0) => self.vex(Vex::MovdIn, &[value]),
                    (Some(value), _) => self.vex_with(Vex::Pinsrd, &[half, value], place),
                }
            })
        });
        self.join_128(low, high)
    }

    pub(super) fn store_apart(&mut self, run: Run, to: LaneAddress<'_, Self>, values: &[Parts]) {
        let size = run.cell.size();
        let mut done = 0;
        while done < run.count {
            let skipped = done * size;
            let to = &mut |this: &mut Self, lane| to(this, lane).plus(skipped);
            let next: Registers = values[done..].iter().take(4).map(|value| value.low()).collect();
            done += if size == 8 {
                self.write_pairs(to, values[done].0, [0, 1, 2, 3, 4, 5, 6, 7]);
                1
            } else if size < 4 || next.len() == 1 {
                self.write_cells(size, to, next[0]);
                1
            } else if next.len() < 4 {
                let slices = self.zip(next[0], next[1]);
                self.write_pairs(to, slices, [0, 1, 4, 5, 2, 3, 6, 7]);
                2
            } else {
                for (lane, slice) in self.transpose(&next).into_iter().enumerate() {
                    let (low, high) = (to(self, lane), to(self, lane + 4));
                    self.write_slice(low, high, slice);
                }
                4
            };
        }
    }

    /// Writes each eight bytes of the registers to the lane that is listed for them.
    fn write_pairs(&mut self, to: LaneAddress<'_, Self>, registers: [VReg; 2], lanes: [usize; 8]) {
        for (place, lane) in lanes.into_iter().enumerate() {
            let register = registers[place / 4];
            let (half, address) = (if place % 4 < 2 { register } else { self.high_128(register) }, to(self, lane));
            self.write(if place % 2 == 0 { Vex::MovsdOut } else { Vex::MovhpsOut }, address, half, 0);
        }
    }

    fn write_cells(&mut self, size: usize, to: LaneAddress<'_, Self>, value: VReg) {
        let row = [Vex::Pextrb, Vex::Pextrw, Vex::Pextrd][size.ilog2() as usize];
        for lane in 0..8 {
            let (half, address) = (if lane < 4 { value } else { self.high_128(value) }, to(self, lane));
            self.write(row, address, half, (lane % 4 * 4 / size) as u8);
        }
    }
}
