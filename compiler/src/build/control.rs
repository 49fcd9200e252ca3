//! Builds branches, blocks and serial loops.

use std::ops::Range;

use fajin_vm::bytecode::{Op, Ty};

use super::accumulation::Accumulation;
use super::inner::Counted;
use super::{Flow, Walk};
use crate::ir::{ConstructId, Id, Ids, Interval, Shape};
use crate::staged::{Action, Label, Local, Value};

/// A branch with no effects and at most this many nodes costs less as selects than as a test and a jump.
const MOST_SPECULATED_NODES: usize = 24;

impl<'p> Walk<'p, '_> {
    pub(super) fn assigned(&self, label: Label) -> &'p [Local] {
        self.around_site(label).unwrap_or(&self.survey.of_label(label).assigned)
    }

    /// What a construct assigns, if lanes may come back into it.
    fn around_site(&self, label: Label) -> Option<&'p Vec<Local>> {
        self.round.as_ref()?.rounds.assigned.get(&label)
    }

    fn open(&mut self, shape: Shape, label: Label) -> ConstructId {
        let construct = self.graph.open(shape, self.site);
        self.constructs[label.0 as usize] = construct;
        construct
    }

    /// Ends a construct whose results are the values of `locals`.
    pub(super) fn close(&mut self, construct: ConstructId, operands: &[Id], locals: &[Local]) -> Flow {
        if self.meter.status().is_err() {
            return Flow::Left;
        }
        let results = self.graph.close(construct, operands);
        self.known.leave_regions(&self.graph);
        results.map_or(Flow::Left, |results| {
            self.bind_all(locals, &results);
            Flow::Continues
        })
    }

    pub(super) fn exit_with(&mut self, construct: ConstructId, locals: &[Local]) {
        let results = self.current_all(locals);
        self.graph.exit(construct, &results);
    }

    pub(super) fn exit(&mut self, label: Label) -> Flow {
        self.exit_with(self.constructs[label.0 as usize], self.assigned(label));
        Flow::Left
    }

    pub(super) fn block(&mut self, label: Label) -> Flow {
        // The `return` that ends a function.
        if self.program.steps[self.position].action == Action::Exit(label) {
            self.skip_region();
            return Flow::Continues;
        }
        let construct = self.open(Shape::Block, label);
        if self.region() == Flow::Continues {
            self.exit(label);
        }
        self.close(construct, &[], self.assigned(label))
    }

    pub(super) fn branch(&mut self, label: Label, condition: Id) -> Flow {
        let end = self.survey.of_label(label).end;
        let else_arm = |walk: &mut Self, build: fn(&mut Self) -> Flow| {
            if walk.position <= end { build(walk) } else { Flow::Continues }
        };
        let flow = match self.graph.as_constant(condition) {
            None => {
                self.release_stores();
                self.choose(condition, self.assigned(label), Self::region, |walk| else_arm(walk, Self::region))
            }
            Some(0) => {
                self.skip_region();
                else_arm(self, Self::steps)
            }
            Some(_) => self.steps(),
        };
        self.position = end + 1;
        flow
    }

    /// Builds an `if` whose arms may assign `locals`.
    pub(super) fn choose(
        &mut self,
        mut condition: Id,
        locals: &[Local],
        then_arm: impl FnOnce(&mut Self) -> Flow,
        else_arm: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let (outer, before) = (self.graph.region, self.current_all(locals));
        let first_node = self.graph.nodes.len();
        let construct = self.graph.open(Shape::If, self.site);
        let mut then_values = (then_arm(self) == Flow::Continues).then(|| self.current_all(locals));
        self.graph.region = outer;
        self.known.leave_regions(&self.graph);
        self.bind_all(locals, &before);
        self.graph.enter_next_region(construct, outer);
        let mut else_values = (else_arm(self) == Flow::Continues).then(|| self.current_all(locals));

        let regions = self.graph[construct].regions.clone();
        if let (Some(yes), Some(no)) = (&then_values, &else_values)
            && regions.iter().all(|&region| !self.graph[region].has_pinned)
            && self.graph.nodes.len() - first_node <= MOST_SPECULATED_NODES
        {
            self.graph.region = outer;
            self.known.leave_regions(&self.graph);
            let chosen: Ids = yes.iter().zip(no).map(|(&yes, &no)| self.graph.select(condition, yes, no)).collect();
            self.bind_all(locals, &chosen);
            return Flow::Continues;
        }
        // `and` and `or` give their first operand where it is known, and a constant lets the JIT skip the next test.
        for (values, known) in [(&mut then_values, true), (&mut else_values, false)] {
            let is_condition = |value: &&mut Id| **value == condition;
            values.iter_mut().flatten().filter(is_condition).for_each(|value| *value = self.graph.boolean(known));
        }
        // The bytecode jumps when a condition fails, so the arm that leaves is best as the second.
        let should_swap = then_values.is_none() || self.graph.operands_of(Op::NotBool, condition).is_some();
        for (region, values) in regions.into_iter().zip([then_values, else_values]) {
            self.graph.region = region;
            if let Some(mut values) = values {
                self.fold_in_arm(locals, &before, &mut values);
                self.graph.exit(construct, &values);
            }
        }
        if let Some(opposite) = should_swap.then(|| self.graph.opposite(condition)).flatten() {
            condition = opposite;
            self.graph[construct].regions.reverse();
        }
        self.close(construct, &[condition], locals)
    }

    /// Opens a loop that carries `locals`, and gives their first values.
    pub(super) fn open_loop(&mut self, locals: &[Local]) -> (ConstructId, Ids) {
        let first = self.current_all(locals);
        let construct = self.graph.open(Shape::Loop, self.site);
        for &local in locals {
            let ty = self.type_of_local(local);
            let carried = self.graph.carry(construct, Ty::of(ty));
            self.locals[local.0 as usize] = Some(self.assume_type(carried, ty));
        }
        (construct, first)
    }

    fn forget_what_changes(&mut self, label: Label) {
        // Another iteration of a parallel loop may be what an inner loop is waiting for.
        let label = self.iteration.as_ref().map_or(label, |iteration| iteration.label);
        self.forget_all_of(&self.survey.of_label(label).written_fields);
    }

    pub(super) fn endless_loop(&mut self, label: Label) -> Flow {
        let locals = self.assigned(label);
        self.forget_what_changes(label);
        let (construct, first) = self.open_loop(locals);
        self.constructs[label.0 as usize] = construct;
        let height =
            self.stacks.and_then(|stacks| stacks.heights.get(&label)).filter(|height| !self.is_shared(**height));
        if let Flow::Continues =
            if let Some(&height) = height { self.highest_first(height, locals) } else { self.region() }
        {
            let next = self.current_all(locals);
            self.graph.repeat(construct, &next);
        }
        self.close(construct, &first, locals)
    }

    pub(super) fn range_loop(&mut self, label: Label, index: Value, start: Id, end: Id) -> Flow {
        if let (true, Some(start), Some(end)) =
            (self.survey.unrolled.contains(&label), self.graph.as_constant(start), self.graph.as_constant(end))
        {
            return self.unroll(label, index, start as i32..end as i32);
        }
        let locals = self.assigned(label);
        self.release_stores();
        let run = |walk: &mut Self| walk.run_range(label, index, start, end);
        let runs = self.graph.compute(Op::LtI32, &[start, end]);
        let flow = match self.graph.as_constant(runs) {
            None => self.choose(runs, locals, run, |_| Flow::Continues),
            Some(0) => Flow::Continues,
            Some(_) => run(self),
        };
        self.position = self.survey.of_label(label).end + 1;
        flow
    }

    /// For a range that is not empty.
    fn run_range(&mut self, label: Label, index: Value, start: Id, end: Id) -> Flow {
        let accumulations = &self.survey.of_label(label).accumulations;
        let (accumulations, site) = (self.around_site(label).map_or(&accumulations[..], |_| &[]), self.site);
        let mut locals = self.assigned(label).to_vec();
        for Accumulation { position, cells, stand_ins } in accumulations {
            if self.keep_pace(&self.program.steps[*position]).is_err() {
                return Flow::Left;
            }
            self.site = self.program.steps[*position].site;
            let first = self.load(cells);
            self.bind_all(stand_ins, &first);
            self.accumulating.insert(*position, stand_ins);
            locals.extend(stand_ins);
        }
        self.site = site;
        self.forget_what_changes(label);
        let flow =
            self.counted_loop(Counted { label, index, body: (self.position, site), locals: &locals, start, end });
        for Accumulation { position, cells, stand_ins } in accumulations.iter().filter(|_| flow == Flow::Continues) {
            self.site = self.program.steps[*position].site;
            let last = self.current_all(stand_ins);
            self.store(cells, &last);
        }
        accumulations.iter().for_each(|accumulation| _ = self.accumulating.remove(&accumulation.position));
        self.release_stores();
        flow
    }

    /// The locals of a body that starts at `first`, which must be forgotten before it is built again.
    pub(super) fn own_locals(&self, label: Label, first: usize) -> Vec<Local> {
        let body = &self.program.steps[first..self.survey.of_label(label).end];
        _ = self.meter.spend(body.len());
        let assigned = body.iter().filter_map(|step| step.action.assigned_local());
        assigned.filter(|&local| !self.program.is_outside(local, label)).collect()
    }

    fn unroll(&mut self, label: Label, index: Value, mut counters: Range<i32>) -> Flow {
        let (body, own) = (self.position..self.survey.of_label(label).end, self.own_locals(label, self.position));
        let ends = counters.all(|counter| {
            own.iter().for_each(|local| self.locals[local.0 as usize] = None);
            (self.position, self.values[index.0 as usize]) = (body.start, self.graph.int(counter));
            self.steps() == Flow::Continues
        });
        self.position = body.end + 1;
        if ends { Flow::Continues } else { Flow::Left }
    }

    /// Builds a loop from `start` up to `end`, which must be greater. Testing at the bottom means that the counter
    /// is in range wherever it exists.
    pub(super) fn count(
        &mut self,
        start: Id,
        end: Id,
        locals: &[Local],
        body: impl FnOnce(&mut Self, Id) -> Flow,
    ) -> Flow {
        self.advance(start, end, locals, |walk, counter| {
            (body(walk, counter) == Flow::Continues).then(|| walk.graph.with_int(Op::AddI32, counter, 1))
        })
    }

    /// As [`Self::count`], with a body that gives the counter's next value, which must be greater and at most `end`.
    pub(super) fn advance(
        &mut self,
        start: Id,
        end: Id,
        locals: &[Local],
        body: impl FnOnce(&mut Self, Id) -> Option<Id>,
    ) -> Flow {
        let (construct, mut first) = self.open_loop(locals);
        first.push(start);
        let counter = self.graph.carry(construct, Ty::I32);
        self.assume_between(counter, start, end);
        if let Some(following) = body(self, counter) {
            let goes_on = self.graph.compute(Op::LtI32, &[following, end]);
            let mut next = self.current_all(locals);
            self.exit_unless(goes_on, construct, &next);
            next.push(following);
            self.graph.repeat(construct, &next);
        }
        self.close(construct, &first, locals)
    }

    pub(super) fn exit_unless(&mut self, condition: Id, construct: ConstructId, results: &[Id]) {
        let leave = |walk: &mut Self| {
            walk.graph.exit(construct, results);
            Flow::Left
        };
        self.choose(condition, &[], |_| Flow::Continues, leave);
    }

    pub(super) fn assume_between(&mut self, index: Id, start: Id, end: Id) {
        self.graph.assume(index, Interval::new(self.graph[start].interval.low, self.graph[end].interval.high - 1));
    }
}
