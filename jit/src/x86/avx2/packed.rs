//! Moves neighbouring elements between memory and a vector for each component.

use smallvec::smallvec;

use crate::mir::{Parts, VReg};
use crate::target::{Address, Element, Run};
use crate::x86::Avx2;
use crate::x86::memory::Registers;
use crate::x86::opcode::Opcode;
use crate::x86::vex::Vex;

const HALF: usize = 16;
const WHOLE: usize = 32;

impl Avx2 {
    fn read_register(&mut self, from: Address, mask: Option<VReg>) -> VReg {
        self.read(mask.map_or(Vex::MovupsIn, |_| Vex::MaskmovIn), mask.unwrap_or(VReg::NONE), from, 0)
    }

    fn write_register(&mut self, to: Address, value: VReg, mask: Option<VReg>) {
        let Some(mask) = mask else { return self.write(Vex::MovupsOut, to, value, 0) };
        self.code.effect(Opcode::VexMemory(Vex::MaskmovOut, 0, to.into()), &[mask, value, to.base, to.index]);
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

    fn load_whole(&mut self, size: usize, from: Address, mask: Option<VReg>) -> Parts {
        let registers = self.read_registers(size / 4, from, mask);
        Parts([registers[0], registers.get(1).copied().unwrap_or(VReg::NONE)])
    }

    fn store_whole(&mut self, to: Address, vector: Parts, mask: Option<VReg>) {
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
            (0..count).map(|slice| self.read_slice(&mut |_, block| half(block * count + slice))).collect()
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
                let slice = self.read_slice(&mut |_, block| from.plus(8 * block));
                let bytes = self.code.lanes(8, |lane| 0x0002_0100 + 0x0001_0101 * (lane % 4 * 3 + lane / 4 * 4));
                self.vex(Vex::Pshufb, &[slice, bytes])
            }
            _ => self.fetch(Vex::MovupsIn, from),
        };
        self.split_words(run.cell, words, run.count)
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
            let rest = self.block(packed, 1);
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

    /// From the slices of elements of two to four components, to a vector for each component.
    fn separate(&mut self, slices: &[VReg]) -> Registers {
        match *slices {
            [a, b] => self.unzip(a, b).into_iter().collect(),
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
}
