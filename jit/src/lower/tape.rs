//! Lowers `Keep` and `Recall`. A row of the [`Tape`] is as wide as the batch. A `Keep` that the tape has no room for
//! runs by reference, which moves the tape, so its address and size are loaded afresh at each use.

use std::mem::offset_of;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Reg, Ty};
use fajin_vm::exec::Tape;
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use super::cells::cell_of;
use crate::mir::{Parts, VReg};
use crate::target::{Address, Element, Question, Run, Select, Test};

/// A vector as the tape holds it: a vector of 32 bits for each half.
type Halves = SmallVec<[Parts; 2]>;

/// The type in whose registers the halves of a `ty` travel.
fn half_of(ty: Ty) -> Ty {
    if ty == Ty::F32 { ty } else { Ty::I32 }
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn keep(&mut self, position: Reg, value: Reg, mask: Option<Reg>) {
        if !self.class(position).is_uniform() {
            let mask = mask.expect("only a masked instruction has a varying position");
            return self.groups().for_each(|group| self.keep_scattered(position, value, mask, group));
        }
        let (offset, last_byte) = (self.row_offset(position), self.tape_field(offset_of!(Tape, last_byte)));
        let grow = |this: &mut Self| {
            this.groups().for_each(|group| this.keep_by_reference(mask.map(|_| group)));
            Element::new()
        };
        self.fork(&[Test::compare(Op::LtI64, last_byte, offset)], grow, |this| {
            let row = this.tape_start().indexed(offset, 1);
            match mask {
                Some(mask) => this.groups().for_each(|group| this.keep_in_row(row, value, mask, group)),
                None => {
                    let scalar = this.scalar(value);
                    this.isa.store(cell_of(this.task.register(value).ty), row, scalar);
                }
            }
            Element::new()
        });
    }

    fn keep_by_reference(&mut self, group: Option<usize>) {
        if let Some(group) = group {
            let fields =
                [(offset_of!(Tape, lanes), self.row_lanes()), (offset_of!(Tape, first_lane), group * self.isa.lanes())];
            for (field, number) in fields {
                let number = self.int(number as u32);
                self.isa.store(ScalarType::U32, Address::at(self.tape, field), number);
            }
        }
        self.by_reference(group);
    }

    fn keep_in_row(&mut self, row: Address, value: Reg, mask: Reg, group: usize) {
        let ty = half_of(self.ty(value));
        for (half, mut new) in self.split_halves(value, group).into_iter().enumerate() {
            let at = row.plus(self.column(half, group));
            // The lanes past the end of the loop have no cells worth keeping.
            if !self.is_batch_mask(mask) {
                let operands = [self.vector(mask, group), new, self.isa.load_vector(ty, at)];
                new = self.vector_op(Op::select(ty), &operands);
            }
            self.isa.store_vector(ty, at, new);
        }
    }

    fn keep_scattered(&mut self, position: Reg, value: Reg, mask: Reg, group: usize) {
        let (positions, active) = (self.vector(position, group), self.vector(mask, group));
        let held = self.held_positions(positions);
        let fits = self.vector_op(Op::EqI32, &[positions, held]);
        let grow = |this: &mut Self| {
            this.keep_by_reference(Some(group));
            Element::new()
        };
        self.fork(&[Test::that(Question::AnyLaneOutside(active.low(), fits.low()))], grow, |this| {
            let (halves, ty) = (this.split_halves(value, group), half_of(this.ty(value)));
            let rows = [0, 1, 2].map(|number| this.row(number));
            this.isa.store_vector(Ty::I32, rows[2], held);
            halves.iter().zip(rows).for_each(|(&half, row)| this.isa.store_vector(ty, row, half));
            let (start, bits) = (this.tape_start(), this.isa.lane_bits(active.low()));
            this.each_lane(bits, |this, lane| {
                let position = this.isa.load(ScalarType::U32, rows[2].indexed(lane, Ty::I32.size()));
                let offset = this.op_with(Op::ShlI64, position, this.row_shift());
                let cell = Address::at(this.op(Op::AddI64, &[start.base, offset]), 0).indexed(lane, Tape::HALF_BYTES);
                for (half, row) in rows.iter().enumerate().take(halves.len()) {
                    let bits = this.isa.load(ScalarType::U32, row.indexed(lane, Tape::HALF_BYTES));
                    this.isa.store(ScalarType::U32, cell.plus(this.column(half, group)), bits);
                }
            });
            Element::new()
        });
    }

    pub(super) fn recall(&mut self, dst: Reg, position: Reg, mask: Option<Reg>) {
        let (ty, start) = (self.ty(dst), self.tape_start());
        let row = self.class(position).is_uniform().then(|| {
            let operands = [self.row_offset(position), self.tape_field(offset_of!(Tape, last_byte))];
            start.indexed(self.op(Op::AndI64, &operands), 1)
        });
        let Some(mask) = mask else {
            return self.load_register(dst, row.expect("a scalar instruction has a uniform position"));
        };
        let (count, half_ty) = (ty.size() / Tape::HALF_BYTES, half_of(ty));
        let value = self.each_group(|this, group| {
            let columns: SmallVec<[usize; 2]> = (0..count).map(|half| this.column(half, group)).collect();
            let mut halves: Halves = match row {
                Some(row) => columns.iter().map(|&column| this.isa.load_vector(half_ty, row.plus(column))).collect(),
                None => this.gather_halves(start, position, &columns, group),
            };
            // What an idle lane finds may be of another type, and as a float, a slow subnormal.
            let (active, zero) = (this.vector(mask, group), this.vector_constant(half_ty, 0u32));
            halves.iter_mut().for_each(|half| *half = this.vector_op(Op::select(half_ty), &[active, *half, zero]));
            this.join_halves(ty, &halves)
        });
        self.define(dst, value);
    }

    fn gather_halves(&mut self, start: Address, position: Reg, columns: &[usize], group: usize) -> Halves {
        let (positions, row) = (self.vector(position, group), self.row(0));
        let (held, shift) = (self.held_positions(positions), self.int(self.row_shift()));
        self.isa.store_vector(Ty::I32, row, held);
        let run = Run { cell: ScalarType::U32, count: 1, padded: false };
        let halves = columns.iter().map(|column| {
            self.isa.load_lanes(run, &mut |isa, lane| {
                let position = isa.load(ScalarType::U32, row.plus(lane * Ty::I32.size()));
                start.indexed(isa.scalar(Op::ShlI64, &[position, shift]), 1).plus(column + lane * Tape::HALF_BYTES)
            })[0]
        });
        halves.collect()
    }

    fn split_halves(&mut self, value: Reg, group: usize) -> Halves {
        let vector = self.vector(value, group);
        let low = match self.ty(value) {
            Ty::I64 => vector,
            Ty::F64 => self.vector_op(Op::F64ToBits, &[vector]),
            Ty::Bool => {
                let [set, clear] = [u32::MAX, 0].map(|word| self.vector_constant(Ty::I32, word));
                return smallvec![self.vector_op(Op::SelectI32, &[vector, set, clear])];
            }
            _ => return smallvec![vector],
        };
        let shift = self.vector_constant(Ty::I64, 32u32);
        let high = self.vector_op(Op::ShrU64, &[low, shift]);
        [low, high].into_iter().map(|half| self.vector_op(Op::I64ToI32, &[half])).collect()
    }

    fn join_halves(&mut self, ty: Ty, halves: &[Parts]) -> Parts {
        if ty == Ty::Bool {
            let zero = self.vector_constant(Ty::I32, 0u32);
            return self.vector_op(Op::LtI32, &[halves[0], zero]);
        }
        let &[low, high] = halves else { return halves[0] };
        let [low, high] = [low, high].map(|half| self.vector_op(Op::U32ToI64, &[half]));
        let shift = self.vector_constant(Ty::I64, 32u32);
        let high = self.vector_op(Op::ShlI64, &[high, shift]);
        let bits = self.vector_op(Op::OrI64, &[low, high]);
        if ty == Ty::F64 { self.vector_op(Op::F64FromBits, &[bits]) } else { bits }
    }

    /// Leaves the positions that the tape holds as they are, and makes the others one of those.
    fn held_positions(&mut self, positions: Parts) -> Parts {
        let last_byte = self.tape_field(offset_of!(Tape, last_byte));
        let last = self.op_with(Op::ShrU64, last_byte, self.row_shift());
        let last = self.op(Op::I64ToI32, &[last]);
        let last = self.isa.spread(Ty::I32, last);
        self.vector_op(Op::AndI32, &[positions, last])
    }

    /// Of a uniform position. A negative one counts as 2^31 or more.
    fn row_offset(&mut self, position: Reg) -> VReg {
        let position = self.scalar(position);
        self.op_with(Op::ShlI64, position, self.row_shift())
    }

    fn row_lanes(&self) -> usize {
        self.batch.map_or(1, |batch| batch.groups * self.isa.lanes())
    }

    fn row_shift(&self) -> u32 {
        (self.row_lanes() * Tape::CELL_BYTES).ilog2()
    }

    /// The byte of a row at which a group's low or high halves start.
    fn column(&self, half: usize, group: usize) -> usize {
        (half * self.row_lanes() + group * self.isa.lanes()) * Tape::HALF_BYTES
    }

    fn tape_start(&mut self) -> Address {
        Address::at(self.tape_field(offset_of!(Tape, base)), 0)
    }

    fn tape_field(&mut self, offset: usize) -> VReg {
        self.isa.load(ScalarType::U64, Address::at(self.tape, offset))
    }
}
