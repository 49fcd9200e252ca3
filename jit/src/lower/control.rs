//! Lowers constructs and the entries that resume a loop, and supplies the shapes that other modules branch with.

use std::mem::offset_of;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Depth, Inst, Op, Reg, Ty};
use fajin_vm::exec::Context;

use super::Lowering;
use super::cells::cell_of;
use super::pairing::gains_from_pairing;
use super::values::{MAX_GROUPS, Value};
use crate::mir::{Label, Scope, VReg};
use crate::target::{Address, Element, Question, Select, Test};

pub struct Construct {
    /// Where `Leave` goes.
    exit: Label,
    outer: Scope,
    kind: ConstructKind,
}

enum ConstructKind {
    Block,
    Loop { start: Label },
    Lanes { batch: Batch, start: Label, done: Label, body: Scope },
}

/// The state of the open `Lanes`.
#[derive(Clone, Copy)]
pub struct Batch {
    pub groups: usize,
    pub start: VReg,
    pub index: VReg,
    /// The iterations from `index` to the end, as an `i64`.
    remaining: VReg,
    /// For each group, the number of the last lane in `mask`, or zero if there is none. Only where masks are cheap.
    pub last_lanes: [VReg; MAX_GROUPS],
    mask: Reg,
}

impl<'a, S: Select + ?Sized> Lowering<'a, S> {
    pub(super) fn open_block(&mut self) {
        let construct =
            Construct { exit: self.code().label(), outer: self.code().open_scope(), kind: ConstructKind::Block };
        self.constructs.push(construct);
    }

    pub(super) fn open_loop(&mut self) {
        let outer = self.code().open_scope();
        if let Some(entry) = self.resumptions.pop_if(|_| self.batch.is_none()) {
            self.resume_here(entry);
        }
        let kind = ConstructKind::Loop { start: self.start_iterating() };
        let exit = self.code().label();
        self.constructs.push(Construct { exit, outer, kind });
    }

    /// The instructions inside the construct that starts at `start`.
    pub(super) fn body(&self, start: u32) -> &'a [Inst] {
        &self.task.insts()[start as usize + 1..self.task.partner(start) as usize]
    }

    pub(super) fn start_iterating(&mut self) -> Label {
        let start = self.code().open_loop();
        self.comparisons.clear();
        self.note_changes(self.position);
        start
    }

    /// Tells the builder about the registers from outside that a construct writes.
    fn note_changes(&mut self, start: u32) {
        for inst in self.body(start) {
            inst.each_write(|reg| {
                if self.analysis.is_variable(reg) {
                    self.values[reg.index()].vregs().for_each(|variable| self.isa.code().may_change(variable));
                }
            });
        }
    }

    pub(super) fn open_lanes(&mut self, index_reg: Reg, mask: Reg, start: Reg, end: Reg) {
        let is_paired =
            self.paired_vectors.unwrap_or_else(|| gains_from_pairing(self.task, self.position, self.isa.lanes()));
        let (start, end, done) = (self.scalar(start), self.scalar(end), self.code().label());
        self.isa.branch(Test::compare(Op::LeI32, end, start), done);
        let outer = self.code().open_scope();
        let count = self.op(Op::SubI32, &[end, start]);
        let [start, index, remaining] = [start, start, count].map(|value| self.code().copy(value));
        let (groups, last) = (if is_paired { MAX_GROUPS } else { 1 }, self.int(self.isa.lanes() as u32 - 1));
        let tracked = if self.isa.masks_are_cheap() { groups } else { 0 };
        let last_lanes = std::array::from_fn(|group| if group < tracked { self.code().copy(last) } else { VReg::NONE });
        let batch = Batch { groups, start, index, remaining, last_lanes, mask };
        self.batch = Some(batch);
        let full = self.vector_constant(Ty::Bool, u32::MAX);
        let masks = self.each_group(|this, _| full.map(|part| this.code().copy(part)));
        let partials = self.start_folds();

        let start = self.start_iterating();
        let last_lanes = &last_lanes[..tracked];
        masks
            .vregs()
            .chain([index, remaining])
            .chain(partials)
            .chain(last_lanes.iter().copied())
            .for_each(|variable| self.code().may_change(variable));
        let is_tail = Test::compare(Op::LtI64, remaining, self.int((batch.groups * self.isa.lanes()) as u64));
        self.rarely(is_tail, |this| {
            for (group, &variable) in last_lanes.iter().enumerate() {
                let lane = this.op_with(Op::SubI32, remaining, (group * this.isa.lanes() + 1) as u32);
                let lane = this.op_with(Op::MaxI32, lane, 0u32);
                let lane = this.op(Op::MinI32, &[lane, last]);
                this.code().assign(variable, lane);
            }
            let remaining = this.isa.spread(Ty::I32, remaining);
            for (group, mask) in masks.vregs().enumerate() {
                let lanes = this.lane_steps(group, 1);
                let below = this.vector_op(Op::LtI32, &[lanes, remaining]);
                this.code().assign(mask, below.low());
            }
        });
        self.values[index_reg.index()] = Value::Scalar(index);
        self.values[mask.index()] = masks;
        let kind = ConstructKind::Lanes { batch, start, done, body: self.code().open_scope() };
        let exit = self.code().label();
        self.constructs.push(Construct { exit, outer, kind });
    }

    pub(super) fn close_construct(&mut self) {
        let Construct { exit, outer, kind } = self.constructs.pop().expect("the verifier has matched each end");
        let after = match kind {
            ConstructKind::Block => exit,
            ConstructKind::Loop { start } => {
                self.isa.branch(!Test::that(Question::ByteIsSet(self.stop_flag, 0)), start);
                self.isa.code().jump(self.stopped);
                self.stop_iterating();
                exit
            }
            ConstructKind::Lanes { batch, start, done, body } => {
                self.code().close_scope(body);
                self.code().bind(exit);
                self.rotate_folds(batch);
                let width = (batch.groups * self.isa.lanes()) as u64;
                for (op, variable) in [(Op::AddI32, batch.index), (Op::SubI64, batch.remaining)] {
                    let next = self.op_with(op, variable, width);
                    self.code().assign(variable, next);
                }
                let zero = self.int(0u32);
                self.isa.branch(Test::compare(Op::LtI64, zero, batch.remaining), start);
                self.stop_iterating();
                self.end_folds(batch);
                self.batch = None;
                done
            }
        };
        self.code().close_scope(outer);
        self.code().bind(after);
    }

    pub(super) fn stop_iterating(&mut self) {
        self.code().close_loop();
        self.note_changes(self.task.partner(self.position));
        if self.task.parallel().is_none() && self.batch.is_none() {
            let depth = self.code().depth();
            self.code().hoist_no_further_than(depth);
        }
    }

    /// For the innermost construct.
    pub(super) fn after_lanes(&self) -> Label {
        let Some(Construct { kind: ConstructKind::Lanes { done, .. }, .. }) = self.constructs.last() else {
            unreachable!("the verifier has checked that it is a `Lanes`")
        };
        *done
    }

    pub(super) fn exit_of(&self, depth: Depth) -> Label {
        self.constructs[self.constructs.len() - 1 - depth as usize].exit
    }

    pub(super) fn leave(&mut self, depth: Depth) {
        let exit = self.exit_of(depth);
        self.code().jump(exit);
    }

    pub(super) fn guard(&mut self, depth: Depth, condition: Reg) {
        let test = self.is_true(condition);
        self.isa.branch(!test, self.exit_of(depth));
    }

    pub(super) fn is_batch_mask(&self, mask: Reg) -> bool {
        self.batch.is_some_and(|batch| batch.mask == mask)
    }

    /// Whether some lane of a group is clear in `mask`.
    pub(super) fn is_partial(&mut self, mask: Reg, group: usize) -> Test {
        if let Some(batch) = self.batch.filter(|batch| batch.mask == mask) {
            return Test::compare(Op::LtI64, batch.remaining, self.int(((group + 1) * self.isa.lanes()) as u64));
        }
        let (all, mask) = (self.vector_constant(Ty::Bool, u32::MAX), self.vector(mask, group));
        Test::that(Question::AnyLaneOutside(all.low(), mask.low()))
    }

    /// At the start of a serial task: jumps to the loop that the interpreter has handed over, if any.
    pub(super) fn dispatch_resumption(&mut self) {
        let task = self.task;
        let past_lanes = |&position: &u32| match task.insts().get(position as usize)? {
            Inst::Lanes { .. } => Some(task.partner(position)),
            _ => Some(position + 1),
        };
        let is_loop = |&position: &u32| matches!(task.insts().get(position as usize), Some(Inst::Loop {}));
        let loops = std::iter::successors(Some(0), past_lanes).filter(is_loop);
        if self.task.parallel().is_some() || loops.clone().next().is_none() {
            return;
        }
        let registers = self.context_pointer(offset_of!(Context, resume_registers));
        let is_resumed = Test::compare(Op::NeI64, registers, self.int(0u32));
        self.rarely(is_resumed, |this| {
            let field = this.context_field(offset_of!(Context, resume_loop));
            let wanted = this.isa.load(ScalarType::U32, field);
            for position in loops {
                let (entry, position) = (this.code().label(), this.int(position));
                this.isa.branch(Test::compare(Op::EqI32, wanted, position), entry);
                this.resumptions.push(entry);
            }
        });
        self.resumptions.reverse();
    }

    /// Lets control arrive from `entry` with nothing but the bytecode's registers. So no value that was computed
    /// earlier may be reused, and code may be hoisted only out of an innermost loop, to just after this place.
    fn resume_here(&mut self, entry: Label) {
        let (rejoin, outer) = (self.code().label(), self.code().open_cold(entry));
        let registers = self.context_pointer(offset_of!(Context, resume_registers));
        for reg in self.analysis.alive_at(self.position) {
            if let Value::Scalar(vreg) = self.values[reg.index()]
                && self.isa.code().word_of(vreg).is_none()
            {
                let cell = cell_of(self.task.register(reg).ty);
                let value = self.isa.load(cell, Address::at(registers, reg.index() * 8));
                self.isa.code().assign(vreg, value);
            }
        }
        let has_inner_loop = self.body(self.position).iter().any(|inst| matches!(inst, Inst::Loop {}));
        let code = self.code();
        code.close_cold(outer, rejoin);
        code.bind(rejoin);
        code.forget_values();
        code.hoist_no_further_than(code.depth() + u32::from(has_inner_loop));
    }

    /// Runs `rare`, out of line, if the test holds.
    pub(super) fn rarely(&mut self, test: Test, rare: impl FnOnce(&mut Self)) {
        let rare = |this: &mut Self| {
            rare(this);
            Element::new()
        };
        self.fork(&[test], rare, |_| Element::new());
    }

    /// Runs `rare`, out of line, if any of the tests holds, and otherwise `usual`. Gives the values of either.
    pub(super) fn fork(
        &mut self,
        tests: &[Test],
        rare: impl FnOnce(&mut Self) -> Element,
        usual: impl FnOnce(&mut Self) -> Element,
    ) -> Element {
        if tests.is_empty() {
            return usual(self);
        }
        let (entry, rejoin) = (self.code().label(), self.code().label());
        tests.iter().for_each(|&test| self.isa.branch(test, entry));
        let outer = self.code().open_cold(entry);
        let results: Element = rare(self).iter().map(|parts| parts.map(|part| self.code().copy(part))).collect();
        self.code().close_cold(outer, rejoin);

        let outer = self.code().open_scope();
        for (result, value) in results.iter().zip(usual(self)) {
            result.iter().zip(value.iter()).for_each(|(variable, part)| self.code().assign(variable, part));
        }
        self.code().close_scope(outer);
        self.code().bind(rejoin);
        results
    }

    /// Runs `body`, in line, unless the test holds.
    pub(super) fn unless(&mut self, test: Test, body: impl FnOnce(&mut Self)) {
        let after = self.code().label();
        self.isa.branch(test, after);
        let outer = self.code().open_scope();
        body(self);
        self.code().close_scope(outer);
        self.code().bind(after);
    }

    /// Runs `body` with the number of each set bit, in ascending order.
    pub(super) fn each_lane(&mut self, bits: VReg, body: impl FnOnce(&mut Self, VReg)) {
        let is_empty = !self.is_nonzero(bits);
        self.unless(is_empty, |this| {
            let left = this.code().copy(bits);
            let start = this.code().open_loop();
            this.code().may_change(left);
            let lane = this.isa.lowest_bit(left);
            body(this, lane);
            let below = this.op_with(Op::SubI32, left, 1u32);
            let rest = this.op(Op::AndI32, &[left, below]);
            this.code().assign(left, rest);
            let more = this.is_nonzero(left);
            this.isa.branch(more, start);
            this.code().close_loop();
        });
    }
}
