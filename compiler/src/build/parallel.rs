//! Builds a parallel loop: what its iterations share, and what becomes of that when it ends.

use fajin_vm::Scalar;
use fajin_vm::bytecode::{AtomicOp, Form, Op, RANDOM_KEY_WORD, Ty};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::rows::{Axis, Numbers};
use super::sharing::{Demotion, Sharing};
use super::sparse::Finding;
use super::{Flow, Identity, Walk};
use crate::ir::{ConstructId, Id, Ids, Kind, RegionId, Schedule, Shape};
use crate::staged::{Action, Label, Local, Space, Value};

/// Blocks of fewer cells are better spread across the lanes.
const FEWEST_CELLS_FOR_ROW: u64 = 8;
const SHORTEST_KEPT_ROW: u64 = 6;

/// The byte in scratch memory of each local that iterations share.
type SharedCells = IndexMap<Local, u64, FxBuildHasher>;

/// The iteration of a parallel loop that is being built.
pub(super) struct Iteration<'p> {
    pub label: Label,
    pub sharing: &'p Sharing,
    /// The region that runs once for each chunk.
    pub chunk_region: RegionId,
    pub cells: SharedCells,
    /// For a loop over a sparse field that deactivates nothing, that field and the indices at which it is active.
    pub active_cell: Option<(u32, &'p [Value])>,
    /// The random key, if it changes from one page of blocks to the next. Nothing made from it may leave the loop.
    pub page_key: Option<Id>,
    pub links: FxHashMap<Finding, Id>,
}

impl<'p> Walk<'p, '_> {
    pub(super) fn parallel_loop(&mut self, label: Label, first_index: Value, space: &'p Space) {
        let (sharing, head) = (&self.survey.sharing[&label], self.position - 1);
        let (yes, test) = (self.graph.boolean(true), sharing.fallback.as_ref().map(|(_, test)| test));
        let (runs, passes) =
            (space.only_if.map_or(yes, |runs| self.value(runs)), test.map_or(yes, |test| self.passes(test)));
        for (is_fallback, op) in [(false, Op::AndBool), (true, Op::AndNotBool)] {
            let condition = self.graph.compute(op, &[runs, passes]);
            (self.position, self.site) = (head + 1, self.program.steps[head].site);
            self.graph.origin = Some(self.site);
            match self.graph.as_constant(condition) {
                Some(0) => self.position = self.survey.of_label(label).end + 1,
                known => {
                    let own = self.own_locals(label, head + 1);
                    own.iter().for_each(|local| self.locals[local.0 as usize] = None);
                    self.version(label, first_index, space, is_fallback, known.is_none().then_some(condition));
                }
            }
        }
    }

    /// Builds the loop as a task, which with a `condition` runs only if that holds.
    fn version(
        &mut self,
        label: Label,
        first_index: Value,
        space: &'p Space,
        is_fallback: bool,
        condition: Option<Id>,
    ) {
        let (sharing, choice) = (&self.survey.sharing[&label], &self.plan.parallel[&(label, is_fallback)]);
        let pace = sharing.fallback.as_ref().filter(|_| is_fallback).map_or(sharing.pace, |(pace, _)| *pace);
        let mut axes: Vec<_> =
            space.bounds.iter().map(|&(start, end)| self.axis(self.value(start), self.value(end))).collect();
        let count = self.product(&axes);
        let is_descending = space.is_descending && pace.one_at_a_time;
        let listing = space.field.and_then(|field| self.listing(field, self.graph.as_constant(count)?, is_descending));
        if listing.is_some() {
            let (start, end) = (self.graph.int(0), self.graph.int(i32::MAX));
            axes.insert(0, self.axis(start, end));
        }
        let reductions: Vec<_> = sharing.locals.iter().filter_map(|&(local, op)| Some((local, op?))).collect();
        let (mut operands, cells) = self.share_locals(count, sharing);
        let row = axes
            .last()
            .map(|axis| axis.length)
            .filter(|_| axes.len() > 1 && choice.all.iter().any(|form| form.band() > 1));
        operands.extend(condition.into_iter().chain(row));
        self.known.forget_all();

        let construct = self.graph.open(Shape::Parallel, self.site);
        self.graph[construct].reductions =
            reductions.iter().map(|&(local, op)| (op, self.type_of_local(local))).collect();
        self.graph[construct].schedule =
            Schedule { listing, order: pace.order, condition, form: choice.form, all_forms: choice.all.clone(), row };
        let (chunk_region, mut count) = (self.graph.region, count);
        if !choice.all.is_empty() {
            self.capture(label);
            for Axis { start, end, length } in &mut axes {
                [*start, *end, *length] = [*start, *end, *length].map(|id| self.import(id));
            }
            count = self.import(count);
        }
        // Which partial an iteration adds into hangs on its place in its run, so then every form must have the same runs.
        let takes_turns = choice.form != Form::Outer
            && choice.all.contains(&Form::Outer)
            && sharing.reduces_floats(&self.survey.locals);
        let outermost_lead = match listing {
            _ if choice.form != Form::Outer && !takes_turns => axes.len() - 1,
            _ if (choice.keeps_rows || self.has_given_row(space))
                && axes.last().and_then(|row| self.graph.as_constant(row.length)) >= Some(SHORTEST_KEPT_ROW) =>
            {
                axes.len() - 1
            }
            // Lanes that stay in one block share its link.
            Some(listing) => usize::from(listing.iterations_per_block >= FEWEST_CELLS_FOR_ROW),
            None => 0,
        };
        let (mut rows, serial) = (self.rows(&axes, outermost_lead, choice.form), (self.identity, self.ways));
        (self.ways, self.stacks, rows.skew) =
            (&choice.ways, Some(&choice.stacks).filter(|stacks| !stacks.tops.is_empty()), choice.skew);
        let none = SharedCells::default();
        let (carried, shared) = if sharing.is_serial { (&cells, &none) } else { (&none, &cells) };
        rows.carried = carried.iter().map(|(&local, &byte)| (local, byte)).collect();
        let identity =
            |&(local, op): &(Local, AtomicOp)| (local, self.constant(op.identity(self.type_of_local(local))));
        let sums: Vec<_> = reductions.iter().map(identity).collect();
        let iteration = |walk: &mut Self, indices: &[Id], numbers: Numbers| {
            let (mut indices, mut in_loop) = (Ids::from_slice(indices), numbers.in_loop);
            if is_descending {
                in_loop = walk.mirror(&axes, &mut indices, listing, count, in_loop);
            }
            if let Some(listing) = listing {
                indices = walk.listed_digits(listing, &indices, chunk_region);
            }
            let active_cell = space.field.filter(|_| !sharing.may_deactivate).map(|field| (field, &space.identity[..]));
            walk.iteration = Some(Iteration {
                label,
                sharing,
                chunk_region,
                cells: shared.clone(),
                active_cell,
                page_key: listing
                    .map(|_| walk.graph.float(Kind::Argument(RANDOM_KEY_WORD), Ty::I64, &[], chunk_region)),
                links: FxHashMap::default(),
            });
            walk.identity =
                Identity { order: numbers.in_chunk, iteration: in_loop, stream: walk.graph.int(space.stream as i32) };
            walk.define(first_index, &indices);
            walk.body(&sums, takes_turns.then_some(numbers.in_run))
        };
        match &choice.rounds {
            Some(rounds) => self.walk_in_rounds(rounds, &axes, &sums, iteration),
            None => self.walk_chunk(&rows, iteration),
        }
        (self.iteration, (self.identity, self.ways)) = (None, serial);
        self.stacks = None;
        operands.extend(self.release_captures());
        self.graph.close(construct, &operands);
        self.known.forget_all();
        self.collect_locals(construct, &reductions, &cells);
        self.apply_reduced_atomics(sharing);
    }

    /// Whether only a version knows the length of a row. Its cells are unlikely to adjoin the next row's.
    fn has_given_row(&self, space: &Space) -> bool {
        space
            .bounds
            .last()
            .is_some_and(|&(_, end)| !self.givens.is_empty() && self.survey.facts.constant(self.program, end).is_none())
    }

    /// Each reduction sums up in a local of the iteration first, so that the order of its additions does not depend
    /// on how many lanes there are.
    fn body(&mut self, sums: &[(Local, Id)], turn: Option<Id>) -> Flow {
        for &(local, identity) in sums.iter().filter(|_| self.round.is_none()) {
            self.locals[local.0 as usize] = Some(identity);
        }
        let flow = self.region();
        for (number, &(local, _)) in (0..).zip(sums).filter(|_| flow == Flow::Continues) {
            let operands: Ids = [self.current(local)].into_iter().chain(turn).collect();
            self.graph.effect(Kind::Reduce(number), &operands);
        }
        flow
    }

    /// Gives the operands of the loop, and puts the shared locals that are not reductions in scratch memory.
    fn share_locals(&mut self, count: Id, sharing: &Sharing) -> (Ids, SharedCells) {
        let (mut operands, mut cells) = (Ids::from_slice(&[count]), SharedCells::default());
        for &(local, op) in &sharing.locals {
            let value = self.current(local);
            match op {
                Some(op) if local.0 as usize >= self.program.locals.len() => {
                    operands.push(self.constant(op.identity(self.type_of_local(local))));
                }
                Some(_) => operands.push(value),
                None => {
                    cells.insert(local, self.scratch_bytes);
                    self.store_scratch(local, self.scratch_bytes, value);
                    self.scratch_bytes += 8;
                }
            }
        }
        (operands, cells)
    }

    fn collect_locals(&mut self, construct: ConstructId, reductions: &[(Local, AtomicOp)], cells: &SharedCells) {
        for (number, &(local, _)) in (0..).zip(reductions) {
            let total = self.graph.pin(Kind::Result(construct, number), Ty::of(self.type_of_local(local)), &[]);
            self.graph[construct].results.push(Some(total));
            self.locals[local.0 as usize] = Some(total);
        }
        for (&local, &byte) in cells {
            self.locals[local.0 as usize] = Some(self.load_scratch(local, byte));
        }
    }

    fn apply_reduced_atomics(&mut self, sharing: &'p Sharing) {
        for position in sharing.invariant_steps.iter().filter(|_| !sharing.reduced_atomics.is_empty()) {
            let step = &self.program.steps[*position];
            self.take_originals(&step.action);
            self.step(step);
        }
        for position in &sharing.reduced_atomics {
            let step = &self.program.steps[*position];
            self.take_originals(&step.action);
            if self.keep_pace(step).is_err() {
                return;
            }
            let (Action::Atomic(op, cells, _), Demotion::Reduced { stand_ins, reached }) =
                (&step.action, &sharing.atomics[position])
            else {
                unreachable!("only atomics are reduced")
            };
            (self.site, self.graph.origin) = (step.site, Some(step.site));
            let (totals, ty) = (self.current_all(stand_ins), self.type_of(step.result));
            // An update that no iteration reached must not report its index as out of range.
            let reached = match reached.map(|local| self.current(local)) {
                Some(flag) => self.graph.with_int(Op::NeI32, flag, 0),
                None => self.any_differs(&totals, op.identity(ty)),
            };
            let update = |walk: &mut Self| {
                walk.update_cells(*op, cells, &totals);
                walk.release_stores();
                Flow::Continues
            };
            self.choose(reached, &[], update, |_| Flow::Continues);
        }
    }

    /// For a step of a loop that has ended, whose operands may be copies that were made inside.
    fn take_originals(&mut self, action: &Action) {
        action.each_operand(|copy| self.values[copy.0 as usize] = self.value(self.survey.facts.original(copy)));
    }

    /// Compares bits, because adding `0.0` changes a cell that holds `-0.0`.
    fn any_differs(&mut self, totals: &[Id], identity: Scalar) -> Id {
        let (ty, identity) = (identity.ty(), self.constant(identity));
        totals.iter().fold(self.graph.boolean(false), |any, &total| {
            let this = self.bits_differ(ty, total, identity);
            self.graph.compute(Op::OrBool, &[any, this])
        })
    }
}
