//! Builds a loop in which most iterations do nothing, such as a search for a match or for the nearest.
//!
//! The lanes *probe* the iterations ahead: they run the body as far as its first effect, with the variables as they
//! stand. The first that would do anything then runs as scalar code, so the result is that of running them all in order.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{Op, Slot, Ty};

use super::inner::{Counted, FEWEST_FOR_LANES};
use super::{Flow, Walk};
use crate::ir::{ConstructId, Id, Kind, Shape, Sum};
use crate::staged::{Action, Cells, Label, Local, Program};

/// A probe that skips fewer iterations than this has not paid. The scalar run after it is then twice the last one.
const FEWEST_SKIPPED: i32 = 4;
const LONGEST_RUN: i32 = 256;

#[derive(Clone, Copy)]
pub(super) struct Probe {
    label: Label,
    /// Its one result says whether the lane's iteration would do anything.
    block: ConstructId,
    counter: Id,
    /// The first iteration and the last.
    ends: [Id; 2],
}

impl Program {
    /// Whether a probe of the loop `label` ends at the action, inner loops aside.
    pub(super) fn is_found(&self, action: &Action, label: Label) -> bool {
        match action {
            Action::Exit(target) => target.0 <= label.0,
            Action::Load(cells) => !self.fields[cells.fields[0] as usize].leaf.gates.is_empty(),
            Action::Print(_) | Action::Call(..) | Action::Push(..) | Action::Pop(_) => true,
            _ => action.cells().is_some(),
        }
    }
}

impl Walk<'_, '_> {
    pub(super) fn search(&mut self, counted: Counted<'_>) -> Flow {
        let (run, one) = (self.survey.run_of_search, self.graph.int(1));
        self.locals[run.0 as usize] = Some(one);
        let carried: Vec<Local> = counted.locals.iter().copied().chain([run]).collect();
        self.advance(counted.start, counted.end, &carried, |walk, first| {
            let left = walk.graph.compute(Op::SubI32, &[counted.end, first]);
            let is_short = walk.graph.with_int(Op::LtU32, left, walk.unless_eager(FEWEST_FOR_LANES, 2));
            let far = walk.end_of_strip(first, counted.end);
            let end = walk.graph.select(is_short, first, far);
            let found = walk.probe(counted, first, end);

            let (skipped, last_run) = (walk.graph.compute(Op::SubI32, &[found, first]), walk.current(run));
            let has_not_paid = walk.graph.with_int(Op::LtU32, skipped, FEWEST_SKIPPED);
            let doubled = walk.graph.with_int(Op::MulI32, last_run, 2);
            let doubled = walk.graph.with_int(Op::MinU32, doubled, LONGEST_RUN);
            let length = walk.graph.select(has_not_paid, doubled, one);
            let rest = walk.graph.compute(Op::SubI32, &[counted.end, found]);
            let taken = walk.graph.select(is_short, rest, length);
            let taken = walk.graph.compute(Op::MinU32, &[taken, rest]);
            let next = walk.graph.compute(Op::AddI32, &[found, taken]);
            let is_found = walk.graph.compute(Op::LtI32, &[found, counted.end]);
            let in_order = |walk: &mut Self| walk.in_order(counted, found, next);
            let flow = walk.choose(is_found, counted.locals, in_order, |_| Flow::Continues);
            walk.locals[run.0 as usize] = Some(length);
            (flow == Flow::Continues).then_some(next)
        })
    }

    /// The first iteration from `start` that would do anything, or else `end`.
    fn probe(&mut self, counted: Counted<'_>, start: Id, end: Id) -> Id {
        let before = self.current_all(counted.locals);
        let lanes = self.graph.open(Shape::Lanes, self.site);
        let counter = self.graph.carry(lanes, Ty::I32);
        self.assume_between(counter, counted.start, counted.end);
        let block = self.graph.open(Shape::Block, self.site);
        let ends = [start, self.graph.with_int(Op::SubI32, end, 1)];
        self.probe = Some(Probe { label: counted.label, block, counter, ends });
        if self.iterate(counted, counter) == Flow::Continues {
            let changes = counted.locals.iter().zip(&before).fold(self.graph.boolean(false), |any, (&local, &old)| {
                let (new, ty) = (self.current(local), self.type_of_local(local));
                let differs = self.bits_differ(ty, old, new);
                self.graph.compute(Op::OrBool, &[any, differs])
            });
            self.graph.exit(block, &[changes]);
        }
        self.probe = None;
        let acts = self.graph.close(block, &[]).map_or_else(|| self.graph.boolean(true), |results| results[0]);
        self.graph.effect(Kind::Find(lanes), &[acts]);
        let found = self.graph.close_lanes(lanes, [start, end], &[end])[0];
        self.known.leave_regions(&self.graph);
        self.bind_all(counted.locals, &before);
        found
    }

    /// Whether a probe goes on to build the action.
    pub(super) fn probe_step(&mut self, probe: Probe, action: &Action) -> Flow {
        let is_unrolled = |label| self.survey.unrolled.contains(label);
        let is_loop = matches!(action, Action::Loop(label) | Action::Range(label, ..) if !is_unrolled(label));
        if is_loop || self.program.is_found(action, probe.label) {
            let yes = self.graph.boolean(true);
            self.graph.exit(probe.block, &[yes]);
            self.position = action.label().map_or(self.position, |label| self.survey.of_label(label).end + 1);
            return Flow::Left;
        } else if let Action::Load(cells) = action {
            // A lane past the one that leaves the loop must not report its index.
            for (index, limit) in self.limits(cells) {
                let (strays, may_stray) =
                    (self.graph.compute(Op::LeU32, &[limit, index]), self.may_stray(probe, index, limit));
                match may_stray.filter(|_| self.graph.as_constant(strays).is_none()) {
                    Some(may_stray) => self.when(may_stray, |walk| walk.find_if(probe, strays)),
                    None => self.find_if(probe, strays),
                }
            }
        }
        Flow::Continues
    }

    pub(super) fn find_if(&mut self, probe: Probe, condition: Id) {
        if self.graph.as_constant(condition) != Some(0) {
            let (goes_on, yes) = (self.graph.compute(Op::NotBool, &[condition]), self.graph.boolean(true));
            self.exit_unless(goes_on, probe.block, &[yes]);
        }
    }

    /// For an index that rises with the counter, whether it is out of range at either end of the probe.
    fn may_stray(&mut self, probe: Probe, index: Id, limit: Id) -> Option<Id> {
        let mut offset = Sum::default();
        offset.add(&self.graph, index, 1, false);
        offset.add(&self.graph, probe.counter, -1, false);
        let is_outside = |&(term, _): &(Id, i32)| !self.graph[self.graph[term].home].in_lanes;
        let offset = offset.terms.iter().all(is_outside).then(|| offset.build(&mut self.graph))?;
        let ends = probe.ends.map(|end| self.graph.compute(Op::AddI32, &[offset, end]));
        let furthest = self.graph.compute(Op::MaxU32, &ends);
        Some(self.graph.compute(Op::LeU32, &[limit, furthest]))
    }

    /// Each index into a dense field or an array, counted from zero, with its extent.
    fn limits(&mut self, cells: &Cells) -> Vec<(Id, Id)> {
        let field = &self.program.fields[cells.fields[0] as usize];
        let (earlier, slot) = (&self.program.slots[..field.slot as usize], &self.program.slots[field.slot as usize]);
        let first_dimension: usize = earlier.iter().map(Slot::dimensions).sum();
        let mut limits = Vec::new();
        for (axis, index) in self.counted_from_origin(&field.leaf, cells).into_iter().enumerate() {
            let given =
                (axis < slot.dimensions()).then(|| self.given(Kind::Extent((first_dimension + axis) as u32), Ty::I32));
            limits.push((index, given.unwrap_or_else(|| self.graph.int(field.leaf.shape[axis] as i32))));
        }
        limits.extend(cells.choice.map(|choice| (self.value(choice), self.graph.int(cells.fields.len() as i32))));
        limits
    }

    /// Tells `0.0` from `-0.0`, and takes a NaN to be itself.
    pub(super) fn bits_differ(&mut self, ty: ScalarType, a: Id, b: Id) -> Id {
        let (to_bits, differs) = match Ty::of(ty) {
            _ if a == b => return self.graph.boolean(false),
            Ty::Bool => (None, Op::XorBool),
            Ty::I32 => (None, Op::NeI32),
            Ty::I64 => (None, Op::NeI64),
            Ty::F32 => (Some(Op::F32ToBits), Op::NeI32),
            Ty::F64 => (Some(Op::F64ToBits), Op::NeI64),
        };
        let pair = [a, b].map(|id| to_bits.map_or(id, |op| self.graph.compute(op, &[id])));
        self.graph.compute(differs, &pair)
    }
}
