//! Selects loads and stores, and fits addresses to the modes that they have.
//!
//! Constant offsets are added to the base before the index is, so that the builder hoists the sum out of loops.
//! Elements of several components pass through the stage, with nothing else between filling and emptying it.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::Ty;
use smallvec::{SmallVec, smallvec};

use super::forms::Form;
use super::opcode::Opcode;
use super::transfer::{Lanes, Mode, Structure, Transfer};
use super::{LANES, Neon, VECTOR_BYTES};
use crate::mir::{Bank, Parts, VReg};
use crate::target::{Address, Element, LaneAddress, Run};

type Registers = SmallVec<[VReg; 4]>;

const MOST_COMPONENTS: usize = 4;

/// How many registers a vector of such cells takes.
fn parts_of(size: usize) -> usize {
    if size == 8 { 2 } else { 1 }
}

/// Makes a value for each component from a list of registers for each part.
fn join_parts(parts: &[Registers]) -> impl Iterator<Item = Parts> {
    let high = |component: usize| parts.get(1).map_or(VReg::NONE, |high| high[component]);
    parts[0].iter().enumerate().map(move |(component, &low)| Parts([low, high(component)]))
}

impl Neon {
    fn displaced(&mut self, base: VReg, bytes: i32) -> VReg {
        if bytes == 0 && base.exists() { base } else { self.code.pure(Opcode::Displace(bytes), Bank::Int, &[base]) }
    }

    /// The whole address in one register.
    pub(super) fn pointer(&mut self, at: Address) -> VReg {
        let base = self.displaced(at.base, at.offset);
        if !at.index.exists() {
            return base;
        }
        self.with_immediate(Form::AddShifted, true, &[base, at.index], at.scale.ilog2().into())
    }

    /// A mode has an offset or an index, and scales the index only by the size of the transfer.
    fn fit(&mut self, transfer: Transfer, at: Address) -> (Mode, [VReg; 2]) {
        if !at.base.exists() && !at.index.exists() {
            return (Mode::Offset(at.offset), [VReg::NONE; 2]);
        }
        if at.index.exists() && (at.scale == transfer.size || (at.scale == 1 && at.offset == 0)) {
            return (Mode::Index { is_scaled: at.scale > 1 }, [self.displaced(at.base, at.offset), at.index]);
        }
        let near = transfer.reachable_part(at.offset);
        (Mode::Offset(near), [self.pointer(Address { offset: at.offset - near, ..at }), VReg::NONE])
    }

    pub(super) fn read(&mut self, transfer: Transfer, from: Address) -> VReg {
        let (mode, operands) = self.fit(transfer, from);
        self.code.read(Opcode::Load(transfer, mode), transfer.bank(), &operands)
    }

    pub(super) fn write(&mut self, transfer: Transfer, to: Address, value: VReg) {
        let (mode, [base, index]) = self.fit(transfer, to);
        self.code.effect(Opcode::Store(transfer, mode), &[base, index, value]);
    }

    pub(super) fn load_whole(&mut self, size: usize, from: Address) -> Parts {
        let mut parts = Parts::NONE;
        for part in 0..parts_of(size) {
            parts.0[part] = self.read(Transfer::vector(VECTOR_BYTES), from.plus(part * VECTOR_BYTES));
        }
        parts
    }

    pub(super) fn store_whole(&mut self, to: Address, vector: Parts) {
        for (part, register) in vector.iter().enumerate() {
            self.write(Transfer::vector(VECTOR_BYTES), to.plus(part * VECTOR_BYTES), register);
        }
    }

    pub(super) fn load_replicated(&mut self, cell: ScalarType, from: Address) -> Parts {
        let (structure, pointer) = (Structure::new(cell.size(), 1, Lanes::Replicated), self.pointer(from));
        let cells = self.code.read(Opcode::LoadCell(structure), Bank::Vector, &[pointer]);
        self.extend(cell, Parts::repeat(Ty::of(cell), cells))
    }

    /// Makes 32-bit lanes of narrow cells that lie at the start of a register.
    fn extend(&mut self, cell: ScalarType, cells: Parts) -> Parts {
        let steps = match cell.is_signed() {
            true => [Form::SignExtendBytes, Form::SignExtendHalves],
            false => [Form::ZeroExtendBytes, Form::ZeroExtendHalves],
        };
        cells.map(|part| self.chain(&steps[cell.size().min(4).ilog2() as usize..], part))
    }

    /// The inverse of [`Self::extend`].
    fn shorten(&mut self, size: usize, lanes: Parts) -> Parts {
        let steps = [Form::NarrowToHalves, Form::NarrowToBytes];
        lanes.map(|part| self.chain(&steps[..2 - size.min(4).ilog2() as usize], part))
    }

    fn unstage(&mut self, count: usize) -> Registers {
        (0..count as u8).map(|number| self.code.read(Opcode::Unstage(number), Bank::Vector, &[])).collect()
    }

    fn stage(&mut self, values: &[Parts], part: usize) {
        values.iter().zip(0..).for_each(|(value, number)| self.code.effect(Opcode::Stage(number), &[value.0[part]]));
    }

    /// Where each part's elements start.
    fn part_pointers(&mut self, run: Run, start: Address) -> Registers {
        let first = self.pointer(start);
        (0..parts_of(run.cell.size()))
            .map(|part| self.displaced(first, (part * run.count * VECTOR_BYTES) as i32))
            .collect()
    }

    pub(super) fn load_neighbours(&mut self, run: Run, from: Address) -> Element {
        let size = run.cell.size();
        if run.count == 1 {
            let cells = match size {
                1 | 2 => self.read(Transfer::vector(size * LANES), from).into(),
                _ => self.load_whole(size, from),
            };
            return smallvec![self.extend(run.cell, cells)];
        }
        let parts = self.part_pointers(run, from).into_iter().map(|pointer| {
            self.code.effect(Opcode::LoadStage(Structure::new(size, run.count, Lanes::All)), &[pointer]);
            self.unstage(run.count)
        });
        let parts: SmallVec<[Registers; 2]> = parts.collect();
        join_parts(&parts).map(|cells| self.extend(run.cell, cells)).collect()
    }

    pub(super) fn store_neighbours(&mut self, run: Run, to: Address, values: &[Parts]) {
        let size = run.cell.size();
        let values: Element = values.iter().map(|&value| self.shorten(size, value)).collect();
        match (run.count, size) {
            (1, 1 | 2) => self.write(Transfer::vector(size * LANES), to, values[0].low()),
            (1, _) => self.store_whole(to, values[0]),
            _ => {
                for (part, pointer) in self.part_pointers(run, to).into_iter().enumerate() {
                    self.stage(&values, part);
                    self.code.effect(Opcode::StoreStage(Structure::new(size, run.count, Lanes::All)), &[pointer]);
                }
            }
        }
    }

    /// Lanes at fixed distances share the first one's pointer.
    fn lane_pointers(&mut self, addresses: &[Address], skipped: usize) -> Registers {
        let first = addresses[0];
        let pointers = addresses.iter().map(|&address| {
            let is_alike = (address.base, address.index, address.scale) == (first.base, first.index, first.scale);
            let origin = if is_alike { first } else { address };
            let pointer = self.pointer(origin);
            self.displaced(pointer, address.offset - origin.offset + skipped as i32)
        });
        pointers.collect()
    }

    pub(super) fn load_apart(&mut self, run: Run, from: LaneAddress<'_, Self>) -> Element {
        let (size, addresses) = (run.cell.size(), [0, 1, 2, 3].map(|lane| from(self, lane)));
        let mut element = Element::new();
        while element.len() < run.count {
            let (count, skipped) = (MOST_COMPONENTS.min(run.count - element.len()), element.len() * size);
            let pointers = self.lane_pointers(&addresses, skipped);
            let parts = pointers.chunks(LANES / parts_of(size)).map(|lanes| self.read_lanes(size, count, lanes));
            let parts: SmallVec<[Registers; 2]> = parts.collect();
            element.extend(join_parts(&parts).map(|cells| self.extend(run.cell, cells)));
        }
        element
    }

    /// The first element fills every lane, so that the loads wait for nothing that the registers held before.
    fn read_lanes(&mut self, size: usize, count: usize, pointers: &[VReg]) -> Registers {
        let lanes = std::iter::once(Lanes::Replicated).chain((1..).map(Lanes::One));
        let loads = lanes.map(|lanes| Structure::new(size, count, lanes)).zip(pointers);
        if count == 1 {
            let read = |cells, (load, &from)| self.code.read(Opcode::LoadCell(load), Bank::Vector, &[from, cells]);
            return smallvec![loads.fold(VReg::NONE, read)];
        }
        loads.for_each(|(load, &from)| self.code.effect(Opcode::LoadStage(load), &[from]));
        self.unstage(count)
    }

    pub(super) fn store_apart(&mut self, run: Run, to: LaneAddress<'_, Self>, values: &[Parts]) {
        let (size, addresses) = (run.cell.size(), [0, 1, 2, 3].map(|lane| to(self, lane)));
        // A narrow cell is stored straight from the low end of its 32-bit lane.
        let spacing = size.max(4) / size;
        for (number, values) in values.chunks(MOST_COMPONENTS).enumerate() {
            let pointers = self.lane_pointers(&addresses, number * MOST_COMPONENTS * size);
            for (part, pointers) in pointers.chunks(LANES / parts_of(size)).enumerate() {
                let stores = (0..).step_by(spacing).map(|lane| Structure::new(size, values.len(), Lanes::One(lane)));
                let stores = stores.zip(pointers);
                if let [only] = values {
                    stores.for_each(|(store, &to)| self.code.effect(Opcode::StoreCell(store), &[to, only.0[part]]));
                } else {
                    self.stage(values, part);
                    stores.for_each(|(store, &to)| self.code.effect(Opcode::StoreStage(store), &[to]));
                }
            }
        }
    }
}
