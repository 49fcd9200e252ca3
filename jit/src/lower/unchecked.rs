//! Takes the checks of indices, and the poll of the stop flag, out of an innermost scalar loop that has a counter.
//!
//! ```text
//! loop
//!     if an index that follows the counter is out of range: one iteration with all its checks, out of line
//!     else: a *stretch* of iterations without those checks, up to where the first such index would leave its range
//!     poll
//! ```

use fajin_vm::bytecode::{Inst, Op, Reg};
use smallvec::SmallVec;

use super::Lowering;
use super::induction::{Form, Index, Induction};
use super::values::Value;
use crate::mir::VReg;
use crate::target::{Element, Select, Test};

/// A longer body is not lowered twice.
const MOST_INSTRUCTIONS: usize = 120;
/// So many iterations of such a body take a few milliseconds at most.
const LONGEST_STRETCH: u32 = 1 << 14;

/// Indices that are a constant apart and have one limit. If the least and the greatest are in range, so are the others.
struct Span<'i> {
    least: &'i Index,
    greatest: &'i Index,
    limit: VReg,
}

impl<S: Select + ?Sized> Lowering<'_, S> {
    /// For the `Loop` that has just been opened. Says whether it has lowered the body.
    pub(super) fn lower_in_stretches(&mut self) -> bool {
        let (start, body) = (self.position, self.body(self.position));
        let is_plain = |inst: &Inst| {
            !matches!(
                inst,
                Inst::Loop {} | Inst::Lanes { .. } | Inst::Call { .. } | Inst::Print { .. } | Inst::Deactivate { .. }
            )
        };
        if self.batch.is_some() || body.len() > MOST_INSTRUCTIONS || !body.iter().all(is_plain) {
            return false;
        }
        let Some(induction) = Induction::of(self.task, &self.analysis, start, body) else { return false };
        let spans = self.spans(&induction.indices);
        if spans.is_empty() {
            return false;
        }
        let counter = self.scalar(induction.counter);
        let is_short = |span: &Span<'_>| {
            span.least.step != 0
                && self.isa.code().word_of(span.limit).is_some_and(|limit| limit <= LONGEST_STRETCH.into())
        };
        // How many iterations each index leaves room for.
        let mut rooms = SmallVec::<[VReg; 8]>::new();
        if !spans.iter().any(is_short) {
            rooms.push(self.int(LONGEST_STRETCH));
        }
        let mut tests = SmallVec::<[Test; 8]>::new();
        for Span { least, greatest, limit } in spans {
            let ends = [least, greatest].map(|index| self.evaluate(&index.form));
            let ends = &ends[..1 + usize::from(ends[0] != ends[1])];
            tests.extend(ends.iter().map(|&index| !Test::compare(Op::LtU32, index, limit)));
            rooms.push(match least.step {
                0 => continue,
                1 => self.op(Op::SubI32, &[limit, ends[ends.len() - 1]]),
                _ => self.op_with(Op::AddI32, ends[0], 1u32),
            });
        }
        let end = induction.end.as_ref().map(|end| self.evaluate(end));
        if let Some(end) = end {
            tests.push(Test::compare(Op::LeI32, end, counter));
        }
        let length = match end.map(|end| self.op(Op::SubI32, &[end, counter])) {
            Some(whole) => self.shortened(whole, &rooms),
            None => rooms[1..].iter().fold(rooms[0], |length, &room| self.op(Op::MinU32, &[room, length])),
        };
        let checked = |this: &mut Self| {
            this.lower_body(start, body);
            Element::new()
        };
        self.fork(&tests, checked, |this| {
            this.stretch(start, &induction, length, end);
            Element::new()
        });
        true
    }

    /// The least of them all, which is usually `whole`. Branches let a short loop's exit be known sooner than selections do.
    fn shortened(&mut self, whole: VReg, rooms: &[VReg]) -> VReg {
        let length = self.code().copy(whole);
        for &room in rooms {
            self.rarely(Test::compare(Op::LtU32, room, length), |this| this.code().assign(length, room));
        }
        length
    }

    fn spans<'i>(&mut self, indices: &'i [Index]) -> Vec<Span<'i>> {
        let mut spans: Vec<Span<'_>> = Vec::new();
        for index in indices {
            let Some(limit) = self.limit_to_check(index.position, index.axis) else { continue };
            let is_near = |other: &Index| index.form.constant.abs_diff(other.form.constant) < 1 << 16;
            let is_alike = |span: &&mut Span<'_>| {
                span.limit == limit && span.least.form.terms == index.form.terms && is_near(span.least)
            };
            match spans.iter_mut().find(is_alike) {
                Some(span) if index.form.constant < span.least.form.constant => span.least = index,
                Some(span) if index.form.constant > span.greatest.form.constant => span.greatest = index,
                Some(_) => {}
                None => spans.push(Span { least: index, greatest: index, limit }),
            }
        }
        spans
    }

    fn evaluate(&mut self, form: &Form) -> VReg {
        let constant = self.int(form.constant as u32);
        form.terms.iter().fold(constant, |sum, &(reg, sign)| {
            let term = self.scalar(reg);
            if sign > 0 { self.op(Op::AddI32, &[term, sum]) } else { self.op(Op::SubI32, &[sum, term]) }
        })
    }

    /// With an `end`, the stretch stops there, so the body's last test is left until after it.
    fn stretch(&mut self, start: u32, induction: &Induction, length: VReg, end: Option<VReg>) {
        let (counter, body) = (self.scalar(induction.counter), self.body(start));
        self.go_to(start);
        let stop = self.op(if induction.step > 0 { Op::AddI32 } else { Op::SubI32 }, &[counter, length]);
        let again = self.start_iterating();
        self.unchecked = induction.indices.iter().map(|index| (index.position, index.axis)).collect();
        self.lower_body(start, &body[..body.len() - usize::from(end.is_some())]);
        self.unchecked.clear();
        self.go_to(self.task.partner(start));
        self.isa.branch(Test::compare(Op::NeI32, counter, stop), again);
        self.stop_iterating();
        if let Some(end) = end {
            self.isa.branch(Test::compare(Op::LeI32, end, counter), self.exit_of(0));
        }
    }

    /// Leaves the registers that are born in it ready for another copy.
    fn lower_body(&mut self, start: u32, body: &[Inst]) {
        let mut born = SmallVec::<[Reg; 32]>::new();
        for inst in body {
            inst.each_write(|reg| born.extend(matches!(self.values[reg.index()], Value::Unborn).then_some(reg)));
        }
        self.lower_all(start + 1..start + 1 + body.len() as u32);
        born.iter().for_each(|reg| self.values[reg.index()] = Value::Unborn);
        self.comparisons.clear();
    }
}
