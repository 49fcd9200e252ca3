//! Moves neighbouring elements between memory and a vector for each component.
//!
//! Memory is read and written in whole registers, with narrow cells widened to 32 bits on the way. An even number
//! of components is halved by two-register permutes until it is odd. With an odd number, each lane holds each
//! component in just one of the registers, so blends sort the components out and one permute puts each in order.

use fajin_vm::ScalarType;

use crate::mir::{Bank, Parts, VReg};
use crate::target::{Address, Element, Run};
use crate::x86::memory::Registers;
use crate::x86::opcode::Opcode;
use crate::x86::vex::Vex;
use crate::x86::{Avx512, VectorUnit};

/// Larger elements would not stay in registers.
pub const MOST_COMPONENTS: usize = 16;
const REGISTER_BYTES: usize = 64;

/// The bytes that a cell takes in a register.
fn lane_bytes(cell: ScalarType) -> usize {
    cell.size().max(4)
}

impl Avx512 {
    /// The address and the mask of a register's worth of cells.
    fn locate(&mut self, run: Run, start: Address, mask: Option<VReg>, number: usize) -> (Address, Option<VReg>) {
        let lanes = REGISTER_BYTES / lane_bytes(run.cell);
        let mask = mask.map(|mask| match (run.count, number) {
            (1, 0) => mask,
            (1, _) => self.upper_lanes(mask),
            _ => {
                let vector = self.mask_to_vector(mask);
                let stretched = self.permute(4, vector, |lane| (number * lanes + lane % lanes) / run.count);
                self.vector_to_mask(stretched)
            }
        });
        (start.plus(number * lanes * run.cell.size()), mask)
    }

    pub(super) fn load_neighbours(&mut self, run: Run, from: Address, mask: Option<VReg>) -> Element {
        let row = match (run.cell.size(), run.cell.is_signed()) {
            (1, false) => Vex::Pmovzxbd,
            (1, true) => Vex::Pmovsxbd,
            (2, false) => Vex::Pmovzxwd,
            (2, true) => Vex::Pmovsxwd,
            (4, _) => Vex::MovupsIn,
            _ => Vex::MovupdIn,
        };
        let size = lane_bytes(run.cell);
        let mut element = Element::from_elem(Parts::NONE, run.count);
        for part in 0..size / 4 {
            let registers =
                (part * run.count..(part + 1) * run.count).map(|number| match self.locate(run, from, mask, number) {
                    (at, None) => self.fetch(row, at),
                    (at, Some(mask)) => {
                        let operands = [VReg::NONE, mask, at.base, at.index];
                        self.code.read(Opcode::MaskedMemory(row, at.into()), Bank::Vector, &operands)
                    }
                });
            let registers: Registers = registers.collect();
            element.iter_mut().zip(self.separate(size, &registers)).for_each(|(value, vector)| value.0[part] = vector);
        }
        element
    }

    pub(super) fn store_neighbours(&mut self, run: Run, to: Address, values: &[Parts], mask: Option<VReg>) {
        let row = [Vex::Pmovdb, Vex::Pmovdw, Vex::MovupsOut, Vex::MovupdOut][run.cell.size().ilog2() as usize];
        let size = lane_bytes(run.cell);
        for part in 0..size / 4 {
            let any = values
                .iter()
                .map(|value| value.0[part])
                .find(|register| register.exists())
                .expect("something is stored");
            let components: Registers =
                values.iter().map(|value| if *value == Parts::NONE { any } else { value.0[part] }).collect();
            for (number, register) in (part * run.count..).zip(self.interleave(size, &components)) {
                let lanes = REGISTER_BYTES / size;
                let is_stored = |lane: &usize| values[(number * lanes + lane) % run.count] != Parts::NONE;
                let stored = (0..lanes).filter(is_stored).map(|lane| 1 << lane).sum();
                let stored = values.contains(&Parts::NONE).then(|| self.code.mask(stored));
                let (at, mask) = self.locate(run, to, mask, number);
                match mask.into_iter().chain(stored).reduce(|active, stored| self.logic(Vex::Kand, active, stored)) {
                    None => self.write(row, at, register, 0),
                    Some(mask) => {
                        self.code.effect(Opcode::MaskedMemory(row, at.into()), &[register, mask, at.base, at.index]);
                    }
                }
            }
        }
    }

    /// From registers in the order of memory to a register for each component.
    fn separate(&mut self, size: usize, registers: &[VReg]) -> Registers {
        let (count, lanes) = (registers.len(), REGISTER_BYTES / size);
        if count == 1 {
            return registers.into();
        }
        if count % 2 == 0 {
            let [even, odd] = [0, 1].map(|parity| {
                let pairs = registers.as_chunks().0.iter();
                let picked: Registers =
                    pairs.map(|&pair| self.permute_two(size, pair, |lane| 2 * lane + parity)).collect();
                self.separate(size, &picked)
            });
            return even.into_iter().zip(odd).flat_map(<[VReg; 2]>::from).collect();
        }
        let sorted = self.rotate(size, registers, false);
        let components = (0..count).map(|component| {
            let holder = sorted[holder(component, lanes, count)];
            self.permute(size, holder, |element| (element * count + component) % lanes)
        });
        components.collect()
    }

    /// The inverse of [`Self::separate`].
    fn interleave(&mut self, size: usize, components: &[VReg]) -> Registers {
        let (count, lanes) = (components.len(), REGISTER_BYTES / size);
        if count == 1 {
            return components.into();
        }
        if count % 2 == 0 {
            let [even, odd] = [0, 1].map(|parity| {
                let picked: Registers = components.iter().copied().skip(parity).step_by(2).collect();
                self.interleave(size, &picked)
            });
            let halves =
                even.into_iter().zip(odd).flat_map(|(even, odd)| [0, lanes / 2].map(|first| ([even, odd], first)));
            let zipped =
                halves.map(|(pair, first)| self.permute_two(size, pair, |lane| lane % 2 * lanes + first + lane / 2));
            return zipped.collect();
        }
        let sorted = (0..count).map(|number| {
            let component = number * lanes % count;
            let element_in = |lane| (0..lanes).find(|element| (element * count + component) % lanes == lane);
            self.permute(size, components[component], |lane| element_in(lane).expect("the count is odd"))
        });
        let sorted: Registers = sorted.collect();
        self.rotate(size, &sorted, true)
    }

    /// Turns each lane round an odd number of registers, until each register holds only the component that its first
    /// lane has in memory; or back from there. It takes a step for each bit of the distance.
    fn rotate(&mut self, size: usize, registers: &[VReg], backwards: bool) -> Registers {
        let (count, lanes) = (registers.len(), REGISTER_BYTES / size);
        let distance = |lane: usize| holder((count - lane % count) % count, lanes, count);
        let mut registers = Registers::from(registers);
        for step in (0..=(count - 1).ilog2()).map(|bit| 1 << bit) {
            let moving = (0..lanes).filter(|&lane| distance(lane) & step != 0).map(|lane| 1 << lane).sum();
            let (moving, step) = (self.code.mask(moving), if backwards { count - step } else { step });
            let turned = (0..count).map(|to| self.blend(size, moving, registers[(to + step) % count], registers[to]));
            registers = turned.collect();
        }
        registers
    }
}

/// Of an odd `count` of registers in the order of memory, the one whose first lane has this component.
fn holder(component: usize, lanes: usize, count: usize) -> usize {
    (0..count).find(|number| number * lanes % count == component).expect("the count is odd")
}
