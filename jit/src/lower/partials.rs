//! Lowers what gathers something from the lanes: reductions, folds, searches and counts.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Inst, Op, PARTIALS, Reg, Ty};
use fajin_vm::exec::Accumulator;
use smallvec::SmallVec;

use super::Lowering;
use super::cells::{Combination, cell_of, combining_op};
use super::control::Batch;
use super::values::Value;
use crate::mir::{Label, Parts, VReg};
use crate::target::{Address, Select};

/// A `Fold` of the open `Lanes`.
#[derive(Clone)]
pub struct Fold {
    position: u32,
    op: AtomicOp,
    ty: ScalarType,
    total: Reg,
    /// Variables. Those of floats rotate, so that the batch's own come first.
    partials: SmallVec<[Parts; 4]>,
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    pub(super) fn reduce(&mut self, number: u32, value: Reg, turn: Option<Reg>, mask: Option<Reg>) {
        let reduction = self.task.reductions()[number as usize];
        let (ty, op) = (Ty::of(reduction.ty), combining_op(reduction.op, reduction.ty));
        let mut partials = Address::at(self.accumulators, number as usize * size_of::<Accumulator>());
        let Some((mask, batch)) = mask.zip(self.batch) else {
            let value = self.scalar(value);
            let Some(turn) = turn.map(|turn| self.scalar(turn)) else {
                self.update_cell(reduction.op, reduction.ty, partials, [value, VReg::NONE]);
                return;
            };
            let partial = self.in_turn(partials, turn, ty);
            let old = self.read_cell(reduction.ty, partial);
            let new = self.combine(op, old, value);
            return self.write_cell(reduction.ty, partial, new);
        };
        if batch.groups * self.isa.lanes() < PARTIALS {
            let done = self.op(Op::SubI32, &[batch.index, batch.start]);
            partials = self.in_turn(partials, done, ty);
        }
        for group in self.groups() {
            let partials = partials.plus(group * self.isa.lanes() % PARTIALS * ty.size());
            let old = self.isa.load_vector(ty, partials);
            let new = self.gathered(reduction.op, reduction.ty, old, [value, mask], group);
            self.isa.store_vector(ty, partials, new);
        }
    }

    fn in_turn(&mut self, partials: Address, turn: VReg, ty: Ty) -> Address {
        partials.indexed(self.op_with(Op::AndI32, turn, PARTIALS as u32 - 1), ty.size())
    }

    /// Keeps all that it can off the chain from one batch's partials to the next's.
    fn gathered(&mut self, op: AtomicOp, cell: ScalarType, old: Parts, operands: [Reg; 2], group: usize) -> Parts {
        let ([value, mask], select) = (operands.map(|reg| self.vector(reg, group)), Op::select(Ty::of(cell)));
        let how = combining_op(op, cell);
        if let Combination::SkipNan { op, equal } = how {
            let is_number = self.vector_op(equal, &[value, value]);
            let (counts, extreme) =
                (self.vector_op(Op::AndBool, &[mask, is_number]), self.vector_op(op, &[old, value]));
            return self.vector_op(select, &[counts, extreme, old]);
        }
        let identity = self.vector_constant(Ty::of(cell), op.identity(cell).word());
        let value = self.vector_op(select, &[mask, value, identity]);
        self.combine_vectors(how, value, old)
    }

    /// Gives the variables that the `Lanes` at the current position assigns for them.
    pub(super) fn start_folds(&mut self) -> Vec<VReg> {
        for (position, inst) in (self.position + 1..).zip(self.body(self.position)) {
            let Inst::Fold { op, ty, total, .. } = *inst else { continue };
            let identity = self.vector_constant(Ty::of(ty), op.identity(ty).word());
            // Integers may be combined in any order.
            let count = if ty.is_float() { PARTIALS / self.isa.lanes() } else { 1 };
            let partials = (0..count).map(|_| identity.map(|part| self.code().copy(part))).collect();
            self.folds.push(Fold { position, op, ty, total, partials });
        }
        self.folds.iter().flat_map(|fold| &fold.partials).flat_map(|parts| parts.iter()).collect()
    }

    pub(super) fn fold(&mut self, value: Reg, mask: Reg) {
        let fold = self.folds.iter().find(|fold| fold.position == self.position).expect("its `Lanes` is open").clone();
        let mut partials = fold.partials.clone();
        for group in self.groups() {
            let own = group % partials.len();
            partials[own] = self.gathered(fold.op, fold.ty, partials[own], [value, mask], group);
        }
        self.assign_all(&fold.partials, &partials);
    }

    fn assign_all(&mut self, variables: &[Parts], values: &[Parts]) {
        let parts = |all: &[Parts]| Vec::from_iter(all.iter().flat_map(|parts| parts.iter()));
        parts(variables)
            .into_iter()
            .zip(parts(values))
            .for_each(|(variable, value)| self.code().assign(variable, value));
    }

    /// At the end of a batch that is narrower than the partials.
    pub(super) fn rotate_folds(&mut self, batch: Batch) {
        for fold in self.folds.clone().into_iter().filter(|fold| fold.partials.len() > batch.groups) {
            let mut rotated =
                Vec::from_iter(fold.partials.iter().map(|parts| parts.map(|part| self.code().copy(part))));
            rotated.rotate_left(batch.groups);
            self.assign_all(&fold.partials, &rotated);
        }
    }

    pub(super) fn end_folds(&mut self, batch: Batch) {
        for Fold { op, ty: cell, total, partials, .. } in std::mem::take(&mut self.folds) {
            let (ty, how, row) = (Ty::of(cell), combining_op(op, cell), self.row(0));
            for (number, &vector) in partials.iter().enumerate() {
                let mut to = row.plus(number * self.isa.lanes() * ty.size());
                if partials.len() > batch.groups {
                    let done = self.op(Op::SubI32, &[batch.index, batch.start]);
                    let turn = self.op_with(Op::AddI32, done, (number * self.isa.lanes()) as u32);
                    to = self.in_turn(row, turn, ty);
                }
                self.isa.store_vector(ty, to, vector);
            }
            let (all, old) = (self.fold_lanes(op, cell, row, 1, partials.len() * self.isa.lanes()), self.scalar(total));
            let new = self.combine(how, all, old);
            self.define(total, Value::Scalar(new));
        }
    }

    /// Combines every `step`th of the `count` partials from `first` on, in the order that halving them gives.
    pub(super) fn fold_lanes(
        &mut self,
        op: AtomicOp,
        cell: ScalarType,
        first: Address,
        step: usize,
        count: usize,
    ) -> VReg {
        if step == count {
            return self.isa.load(cell_of(Ty::of(cell)), first);
        }
        let [lower, upper] =
            [0, step].map(|by| self.fold_lanes(op, cell, first.plus(by * cell.size()), 2 * step, count));
        self.combine(combining_op(op, cell), upper, lower)
    }

    /// An `i32` with a bit for each lane of the batch.
    fn batch_bits(&mut self, mask: Reg) -> VReg {
        self.groups().fold(VReg::NONE, |earlier, group| {
            let lanes = self.vector(mask, group);
            let bits = self.isa.lane_bits(lanes.low());
            let bits = self.op_with(Op::ShlI32, bits, (group * self.isa.lanes()) as u32);
            if earlier.exists() { self.op(Op::OrI32, &[earlier, bits]) } else { bits }
        })
    }

    pub(super) fn rank(&mut self, ranks: Reg, count: Reg, mask: Reg) {
        let bits = self.batch_bits(mask);
        let each = self.each_group(|this, group| {
            let lanes = this.isa.lanes();
            let earlier = this.code().lanes(lanes, |lane| (1 << (group * lanes + lane as usize)) - 1);
            let operands = [this.isa.spread(Ty::I32, bits), earlier.into()];
            let before = this.vector_op(Op::AndI32, &operands);
            this.vector_op(Op::CountOnesI32, &[before])
        });
        let all = self.op(Op::CountOnesI32, &[bits]);
        self.define(ranks, each);
        self.define(count, Value::Scalar(all));
    }

    pub(super) fn find(&mut self, found: Reg, mask: Reg, done: Label) {
        let (batch, is_found) = (self.batch.expect("it is in a `Lanes`"), self.is_true(mask));
        self.rarely(is_found, |this| {
            let bits = this.batch_bits(mask);
            let lane = this.isa.lowest_bit(bits);
            let index = this.op(Op::AddI32, &[batch.index, lane]);
            this.define(found, Value::Scalar(index));
            this.code().jump(done);
        });
    }
}
