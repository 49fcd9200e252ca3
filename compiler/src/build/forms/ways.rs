//! Finds out how a loop that is not parallel can take the lanes, so that nothing shows it.

use std::ops::Range;

use fajin_vm::bytecode::AtomicOp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::costs::{Costs, LANES};
use crate::assignments::reductions;
use crate::build::sharing::{Demotion, Sharing};
use crate::build::survey::Survey;
use crate::dependence::{Company, Dependence, FreeAtomics, LaunchTest, Tie};
use crate::meter::Result;
use crate::staged::{Action, BinaryOp, Label, Local};
use crate::sweep::{SMALLEST_SKEWED, row_loop};

/// A shorter sum of floats keeps its order.
pub(in crate::build) const FEWEST_REORDERED: i32 = 16;

pub(in crate::build) enum Way {
    /// Its iterations are independent, apart from what they fold into variables.
    Whole {
        folds: Vec<(Local, AtomicOp)>,
        /// What must hold when it starts.
        test: Option<LaunchTest>,
        /// Whether floats are combined in another order than in scalar code.
        reorders: bool,
        /// For where the test fails.
        or_else: Option<Windows>,
    },
    Windows(Windows),
    /// The lanes find the next iteration that has an effect, changes a variable or leaves, and that one runs alone.
    Search,
    /// It walks the rows of a sweep in place. Each lane has one, and goes through the loop `row` so many cells behind
    /// the lane before.
    Skewed {
        row: Label,
        skew: i32,
    },
}

/// Only a few neighbouring iterations run together, and only where they pass the test.
pub(in crate::build) struct Windows {
    pub length: i32,
    pub test: Option<LaunchTest>,
}

#[derive(Clone, Copy)]
pub(super) struct Judge<'p> {
    pub costs: Costs<'p>,
    pub survey: &'p Survey,
    /// The parallel loop that the nest is in, with its head.
    pub parallel: Option<(usize, &'p Sharing)>,
    pub may_reorder: bool,
    /// If not, it takes every loop's accesses to be independent.
    pub proves: bool,
}

impl Judge<'_> {
    fn body(&self, head: usize) -> (Label, Range<usize>) {
        let label = self.costs.program.steps[head].action.label().expect("a loop opens here");
        (label, head + 1..self.costs.facts.end_of(label))
    }

    /// Whether the loop assigns a variable that other threads see.
    fn assigns_shared(&self, label: Label) -> bool {
        let sharing = self.parallel.map(|(_, sharing)| sharing).filter(|sharing| !sharing.is_serial);
        let is_shared = |local: &Local| sharing.is_some_and(|sharing| sharing.locals.contains(&(*local, None)));
        self.survey.of_label(label).assigned.iter().any(is_shared)
    }

    pub fn whole(&self, head: usize, trips: f32) -> Result<Option<Way>> {
        let (Costs { program, facts, meter, .. }, (label, body)) = (self.costs, self.body(head));
        let (steps, summary) = (&program.steps[body], self.survey.of_label(label));
        if self.assigns_shared(label) || steps.iter().any(|step| step.action.needs_order_in(label)) {
            return Ok(None);
        }
        let is_own = |local: &Local| (local.0 as usize) < program.locals.len();
        let variables: FxHashSet<_> = summary.assigned.iter().copied().filter(is_own).collect();
        let Some(mut ops) = reductions::find(program, facts, steps, &variables, true, meter)? else { return Ok(None) };
        ops.extend(self.stand_ins(label));
        let accumulated = summary.accumulations.iter().flat_map(|accumulation| &accumulation.stand_ins);
        let folds = summary.assigned.iter().chain(accumulated).map(|&local| Some((local, *ops.get(&local)?)));
        let Some(folds) = folds.collect::<Option<Vec<_>>>() else { return Ok(None) };

        let ty = |local: Local| self.survey.locals[local.0 as usize].ty;
        let reorders = folds.iter().any(|&(local, _)| ty(local).is_float());
        // A product in another order could overflow.
        let is_unfit = |&(local, op): &_| ty(local).bits() < 32 || (ty(local).is_float() && op == AtomicOp::Mul);
        if folds.iter().any(is_unfit)
            || (reorders && !(self.may_reorder && (trips >= FEWEST_REORDERED as f32 || program.options.is_eager)))
        {
            return Ok(None);
        } else if !self.proves {
            return Ok(Some(Way::Whole { folds, test: None, reorders, or_else: None }));
        }
        let is_free = |position| self.is_free(label, position);
        let horizon = self.parallel.map_or(0, |(head, _)| head);
        let test_for = |window| {
            let company = Company { is_in_step: true, window, horizon };
            let Dependence { tie, test } =
                Dependence::of_cells(program, facts, head, company, FreeAtomics::Only(&is_free), meter)?;
            Result::Ok(matches!(tie, Tie::None | Tie::LastStore(_)).then_some(test))
        };
        let (whole, length) = (test_for(None)?, if program.options.is_eager { 3 } else { LANES as i32 });
        let has_room = folds.is_empty() && trips > length as f32 && !matches!(whole, Some(None));
        let windows = if has_room { test_for(Some(length))?.map(|test| Windows { length, test }) } else { None };
        Ok(match whole {
            Some(test) => Some(Way::Whole { folds, test, reorders, or_else: windows }),
            None => windows.map(Way::Windows),
        })
    }

    /// The locals that stand in for cells, with their ops.
    fn stand_ins(&self, label: Label) -> FxHashMap<Local, AtomicOp> {
        let program = self.costs.program;
        let of_outer_loop = self.parallel.into_iter().flat_map(|(_, sharing)| &sharing.locals);
        let mut ops: FxHashMap<_, _> = of_outer_loop.filter_map(|&(local, op)| Some((local, op?))).collect();
        ops.retain(|local, _| local.0 as usize >= program.locals.len());
        for accumulation in &self.survey.of_label(label).accumulations {
            let Action::Atomic(op, ..) = program.steps[accumulation.position].action else { continue };
            ops.extend(accumulation.stand_ins.iter().map(|&local| (local, op)));
        }
        ops
    }

    /// Whether lanes may meet in the cells of an atomic. One that is built as a load and a store would lose updates.
    fn is_free(&self, label: Label, position: usize) -> bool {
        let (program, step) = (self.costs.program, &self.costs.program.steps[position]);
        let is_unused = !self.costs.facts.uses_results(program, step);
        self.survey.of_label(label).accumulations.iter().any(|accumulation| accumulation.position == position)
            || self.parallel.is_some_and(|(_, sharing)| match sharing.atomics.get(&position) {
                Some(demotion) => matches!(demotion, Demotion::Reduced { .. }),
                None => is_unused && !program.options.deterministic && sharing.is_loose(),
            })
    }

    /// For a loop that has no lanes inside.
    pub fn skewed(&self, head: usize) -> Result<Option<Way>> {
        let Costs { program, facts, meter, .. } = self.costs;
        let Some(inner) = row_loop(program, facts, head, meter)? else { return Ok(None) };
        let [(label, _), (row, _)] = [head, inner].map(|head| self.body(head));
        let is_long = |head: usize| {
            let action = &program.steps[head].action;
            self.costs.is_loop(action)
                && (self.costs.repeats(action) >= SMALLEST_SKEWED as f32 || program.options.is_eager)
        };
        let is_fit = [head, inner].into_iter().all(is_long)
            && self.survey.of_label(label).assigned.is_empty()
            && self.survey.of_label(row).accumulations.is_empty();
        let none = FreeAtomics::Only(&|_| false);
        if !is_fit
            || !matches!(Dependence::of(program, facts, inner, none, meter)?.tie, Tie::Memory(_) | Tie::Variable(_))
        {
            return Ok(None);
        }
        let skew = Dependence::skew(program, facts, (head, Some(inner)), none, meter)?;
        Ok(skew.filter(|&skew| skew > 0).map(|skew| Way::Skewed { row, skew }))
    }

    /// `None` if every iteration would be found.
    pub fn search(&self, head: usize) -> Result<Option<Way>> {
        let (Costs { program, facts, meter, .. }, (label, body)) = (self.costs, self.body(head));
        let may_keep = |value| match program.steps[facts.position_of(facts.original(value))].action {
            Action::Binary(op, ..) => matches!(op, BinaryOp::Min | BinaryOp::Max | BinaryOp::And | BinaryOp::Or),
            ref action => matches!(action, Action::Select(_) | Action::Get(_)),
        };
        let (mut position, mut has_choice) = (body.start, false);
        while position < body.end {
            let action = &program.steps[position].action;
            meter.spend(1)?;
            match *action {
                Action::If(branch, _) => {
                    let arms = &program.steps[position..facts.end_of(branch)];
                    if arms.iter().any(|step| matches!(step.action, Action::Exit(target) if target.0 > label.0)) {
                        has_choice = true;
                        break;
                    }
                    (position, has_choice) = (facts.end_of(branch), true);
                }
                Action::Set(local, value) if program.is_outside(local, label) && !may_keep(value) => return Ok(None),
                Action::Update(AtomicOp::Add | AtomicOp::Mul | AtomicOp::Xor, local, _)
                    if program.is_outside(local, label) =>
                {
                    return Ok(None);
                }
                Action::Set(local, _) | Action::Update(_, local, _) => has_choice |= program.is_outside(local, label),
                _ if self.costs.is_loop(action) || program.is_found(action, label) => return Ok(None),
                _ => {}
            }
            position += 1;
        }
        Ok((has_choice && !self.assigns_shared(label)).then_some(Way::Search))
    }
}
