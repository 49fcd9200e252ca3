//! Builds a serial loop whose iterations are in the lanes.

use fajin_vm::bytecode::{AtomicOp, Op, Ty};
use rustc_hash::FxHashMap;

use super::forms::{FEWEST_REORDERED, Way, Windows};
use super::{Flow, Walk};
use crate::ir::{Id, Ids, Kind, Shape};
use crate::staged::{Action, Label, Local, Value};

/// The most iterations between two polls of the stop flag. A serial task can be promoted there, too.
const STRIP: i32 = 1 << 14;
/// Fewer iterations run faster as scalar code.
pub(super) const FEWEST_FOR_LANES: i32 = 6;

/// A range that is not empty.
#[derive(Clone, Copy)]
pub(super) struct Counted<'l> {
    pub label: Label,
    pub index: Value,
    /// The position of its first step, and the site of its head.
    pub body: (usize, u32),
    /// Those that it assigns.
    pub locals: &'l [Local],
    pub start: Id,
    pub end: Id,
}

/// A fold to which an iteration gives one term at most. It has the same bits wherever in the iteration it is made.
#[derive(Clone, Copy)]
pub(super) struct SingleTerm {
    identity: Id,
    fold: Kind,
}

impl Walk<'_, '_> {
    pub(super) fn counted_loop(&mut self, counted: Counted<'_>) -> Flow {
        let (folds, test, reorders, or_else) = match self.ways.get(&counted.label) {
            None if let Some(lag) = self.lag.filter(|lag| lag.row == counted.label) => {
                return self.skewed_row(counted, lag);
            }
            None => return self.one_by_one(counted),
            Some(&Way::Skewed { row, skew }) => return self.skewed_rows(counted, row, skew),
            Some(Way::Search) => return self.search(counted),
            Some(Way::Windows(windows)) => return self.in_windows(counted, windows),
            Some(Way::Whole { folds, test, reorders, or_else }) => (folds, test, *reorders, or_else),
        };
        let length = self.graph.compute(Op::SubI32, &[counted.end, counted.start]);
        let fewest = self.graph.int(self.unless_eager(if reorders { FEWEST_REORDERED } else { FEWEST_FOR_LANES }, 2));
        let mut pays = self.graph.compute(Op::LeU32, &[fewest, length]);
        if let Some(test) = test {
            let passes = self.passes(test);
            pays = self.graph.compute(Op::AndBool, &[pays, passes]);
        }
        let in_lanes = |walk: &mut Self| walk.in_strips(counted, length, folds);
        let otherwise = |walk: &mut Self| match or_else {
            Some(windows) => walk.in_windows(counted, windows),
            None => walk.one_by_one(counted),
        };
        match self.graph.as_constant(pays) {
            None => self.choose(pays, counted.locals, in_lanes, otherwise),
            Some(0) => otherwise(self),
            Some(_) => in_lanes(self),
        }
    }

    fn one_by_one(&mut self, counted: Counted<'_>) -> Flow {
        self.in_order(counted, counted.start, counted.end)
    }

    /// Builds the body, perhaps not for the first time.
    pub(super) fn iterate(&mut self, Counted { label, index, body, .. }: Counted<'_>, counter: Id) -> Flow {
        if self.ways.contains_key(&label) || self.position != body.0 {
            self.own_locals(label, body.0).iter().for_each(|local| self.locals[local.0 as usize] = None);
        }
        self.position = body.0;
        self.define(index, &[counter]);
        let flow = self.region();
        self.site = body.1;
        flow
    }

    fn in_strips(&mut self, counted: Counted<'_>, length: Id, folds: &[(Local, AtomicOp)]) -> Flow {
        if self.graph[length].interval.is_below(self.strip() + 1) {
            self.fold(counted, counted.start, counted.end, folds);
            return Flow::Continues;
        }
        self.advance(counted.start, counted.end, counted.locals, |walk, first| {
            let end = walk.end_of_strip(first, counted.end);
            walk.fold(counted, first, end, folds);
            Some(end)
        })
    }

    fn in_windows(&mut self, counted: Counted<'_>, windows: &Windows) -> Flow {
        self.advance(counted.start, counted.end, counted.locals, |walk, first| {
            let (_, end) = walk.next_stretch(first, counted.end, windows.length);
            walk.define(counted.index, &[first]);
            let passes = windows.test.as_ref().map(|test| walk.passes(test));
            let in_lanes = |walk: &mut Self| {
                walk.fold(counted, first, end, &[]);
                Flow::Continues
            };
            let flow = match passes {
                Some(passes) => {
                    walk.choose(passes, counted.locals, in_lanes, |walk| walk.in_order(counted, first, end))
                }
                None => in_lanes(walk),
            };
            (flow == Flow::Continues).then_some(end)
        })
    }

    /// For a part of its range that is not empty.
    pub(super) fn in_order(&mut self, counted: Counted<'_>, start: Id, end: Id) -> Flow {
        self.count(start, end, counted.locals, |walk, counter| {
            walk.assume_between(counter, counted.start, counted.end);
            walk.iterate(counted, counter)
        })
    }

    pub(super) fn unless_eager(&self, usual: i32, small: i32) -> i32 {
        if self.program.options.is_eager { small } else { usual }
    }

    fn strip(&self) -> i32 {
        self.unless_eager(STRIP, 37)
    }

    pub(super) fn end_of_strip(&mut self, first: Id, end: Id) -> Id {
        self.next_stretch(first, end, self.strip()).1
    }

    /// The length and the end of up to `most` iterations from `first`, in a loop that stops at `end`.
    pub(super) fn next_stretch(&mut self, first: Id, end: Id, most: i32) -> (Id, Id) {
        let left = self.graph.compute(Op::SubI32, &[end, first]);
        let length = self.graph.with_int(Op::MinU32, left, most);
        (length, self.graph.compute(Op::AddI32, &[first, length]))
    }

    fn fold(&mut self, counted: Counted<'_>, start: Id, end: Id, folds: &[(Local, AtomicOp)]) {
        let firsts: Ids = folds.iter().map(|&(local, _)| self.current(local)).collect();
        let construct = self.graph.open(Shape::Lanes, self.site);
        self.graph[construct].reductions = folds.iter().map(|&(local, op)| (op, self.type_of_local(local))).collect();
        let counter = self.graph.carry(construct, Ty::I32);
        self.assume_between(counter, counted.start, counted.end);
        // An extreme may take in its first value again and again, and `if x > m` must compare with something.
        for &(local, op) in folds.iter().filter(|(_, op)| !matches!(op, AtomicOp::Min | AtomicOp::Max)) {
            self.locals[local.0 as usize] = Some(self.constant(op.identity(self.type_of_local(local))));
        }
        let terms = if folds.is_empty() { FxHashMap::default() } else { self.most_terms(counted) };
        for (number, &(local, op)) in (0..).zip(folds) {
            if !matches!(op, AtomicOp::Min | AtomicOp::Max) && terms.get(&local) == Some(&1) {
                let identity = self.current(local);
                self.single_terms.insert(local, SingleTerm { identity, fold: Kind::Fold(construct, number) });
            }
        }
        let (flow, single_terms) = (self.iterate(counted, counter), std::mem::take(&mut self.single_terms));
        for (number, &(local, _)) in (0..).zip(folds).filter(|_| flow == Flow::Continues) {
            let value = self.current(local);
            if single_terms.get(&local).is_none_or(|term| term.identity != value) {
                self.graph.effect(Kind::Fold(construct, number), &[value]);
            }
        }
        let totals = self.graph.close_lanes(construct, [start, end], &firsts);
        self.known.leave_regions(&self.graph);
        folds.iter().zip(totals).for_each(|(&(local, _), total)| self.locals[local.0 as usize] = Some(total));
    }

    /// How often an iteration may assign each local. An inner loop counts as several times.
    fn most_terms(&self, Counted { label, body, .. }: Counted<'_>) -> FxHashMap<Local, u32> {
        let mut counts = FxHashMap::default();
        for step in &self.program.steps[body.0..self.survey.of_label(label).end] {
            let own = step.action.assigned_local();
            let (locals, times) = match step.action {
                Action::Range(inner, ..) | Action::Loop(inner) => (self.assigned(inner), 2),
                _ => (own.as_slice(), 1),
            };
            if self.meter.spend(1 + locals.len()).is_err() {
                return FxHashMap::default();
            }
            locals.iter().for_each(|&local| *counts.entry(local).or_default() += times);
        }
        counts
    }

    /// At the end of an arm of a branch: folds the terms that only this arm has, so that a batch that skips it pays
    /// nothing for them. `values` are those of `locals` there.
    pub(super) fn fold_in_arm(&mut self, locals: &[Local], before: &[Id], values: &mut [Id]) {
        for ((local, &before), value) in locals.iter().zip(before).zip(values) {
            if let Some(&SingleTerm { identity, fold }) = self.single_terms.get(local)
                && before == identity
                && *value != identity
            {
                self.graph.effect(fold, &[std::mem::replace(value, identity)]);
            }
        }
    }
}
