//! Guesses what loops cost with lanes and without, in cycles. It knows no instruction set, since a float sum's order may
//! hang on its answer.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::strides::Strides;
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Label, Program, Step, UnaryOp, Value};

pub(super) const LANES: f32 = 16.0;
/// Of a loop that is as long as an argument or an array says.
const LONG_TRIPS: f32 = 128.0;
const WHILE_TRIPS: f32 = 8.0;
/// The neighbours' elements of an access with a longer stride are fetched one by one.
const LONGEST_PACKED_STRIDE: i64 = 48;
const LONG_ROW_BYTES: i64 = 512;

#[derive(Clone, Copy)]
pub(super) struct Costs<'p> {
    pub program: &'p Program,
    pub facts: &'p Facts,
    pub unrolled: &'p FxHashSet<Label>,
    pub meter: &'p Meter<'p>,
    /// What a loop is taken to run whose length is in the data.
    pub ragged_trips: f32,
    pub raggedness: f32,
    pub found: f32,
}

#[derive(Default)]
pub(super) struct Batch {
    pub cost: f32,
    /// The loops that lanes may leave at different times, in the order of their ends.
    pub ragged: Vec<Ragged>,
    /// Whether they reach cells that are far apart.
    pub is_scattered: bool,
    /// Whether they are a row apart.
    pub crosses_rows: bool,
    /// Whether an inner loop reaches cells that only one row's lanes have together.
    pub repeats_in_row: bool,
    /// Whether a long inner loop reaches cells that are far apart, each lane in a long row of its own.
    pub repeats_across_rows: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Ragged {
    pub head: usize,
    /// What all its trips cost in a batch.
    pub cost: f32,
    /// One pass through the rest of the batch's code, in trips of this loop.
    pub patience: f32,
    /// Whether it is built once, and does more than draw random numbers until they suit.
    pub can_wait: bool,
}

#[derive(Clone, Copy, Default)]
struct Open {
    head: usize,
    /// The batch's cost when it opened, and that of one pass through its code.
    before: (f32, f32),
    is_ragged: bool,
    is_unrolled: bool,
    /// How often a step inside runs.
    weight: f32,
    has_parted: bool,
}

impl Costs<'_> {
    /// Of one step of scalar code.
    pub fn scalar(&self, step: &Step) -> f32 {
        use {BinaryOp::*, UnaryOp::*};
        let is_constant = |value| self.facts.constant(self.program, value).is_some();
        match step.action {
            Action::Unary(Sin | Cos | Tan | Asin | Acos | Tanh | Exp | Log, _) | Action::Binary(Pow | Atan2, ..) => {
                12.0
            }
            Action::Binary(Div | FloorDiv | Mod | Rem, _, divisor) if is_constant(divisor) => 2.0,
            Action::Unary(Sqrt | Rsqrt, _) | Action::Binary(Div | FloorDiv | Mod | Rem, ..) | Action::Random(_) => 5.0,
            Action::Load(ref cells) | Action::Store(ref cells, _) => 0.5 + 0.4 * cells.fields.len() as f32,
            Action::Atomic(_, ref cells, _) | Action::Sparse(_, ref cells) => 0.5 + cells.fields.len() as f32,
            Action::Call(..) | Action::Print(_) => 20.0,
            Action::If(..) | Action::Range(..) | Action::Loop(_) => 1.0,
            Action::Constant(_) | Action::Extent(_) => 0.0,
            ref action => 0.4 * f32::from(u8::from(action.is_arithmetic())),
        }
    }

    /// How often the steps inside a construct run each time that it does.
    pub fn repeats(&self, action: &Action) -> f32 {
        match *action {
            Action::Range(_, start, end) => match [start, end].map(|bound| self.facts.constant(self.program, bound)) {
                [Some(start), Some(end)] => (end.to_int() - start.to_int()).max(0) as f32,
                _ if let Some(count) = self.distance(start, end) => count,
                _ if self.is_settled(start, 8) && self.is_settled(end, 8) => LONG_TRIPS,
                _ => self.ragged_trips,
            },
            Action::Loop(_) => WHILE_TRIPS,
            Action::If(..) => 0.6,
            _ => 1.0,
        }
    }

    fn maker(&self, value: Value) -> &Action {
        &self.program.steps[self.facts.position_of(self.facts.original(value))].action
    }

    /// For bounds such as `i - 1` and `i + 2`.
    fn distance(&self, start: Value, end: Value) -> Option<f32> {
        let split = |bound| match *self.maker(bound) {
            Action::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), base, by)
                if let Some(by) = self.facts.constant(self.program, by) =>
            {
                (self.facts.original(base), if op == BinaryOp::Add { by.to_int() } else { -by.to_int() })
            }
            _ => (self.facts.original(bound), 0),
        };
        let ((first, from), (second, to)) = (split(start), split(end));
        (first == second).then_some((to - from).max(0) as f32)
    }

    /// Whether a bound comes from the kernel's arguments, shapes, settings and counters, and not from its data.
    fn is_settled(&self, value: Value, depth: u32) -> bool {
        match self.maker(value) {
            Action::Parameter(_) | Action::Range(..) | Action::Parallel(..) => true,
            Action::Load(cells) => self.facts.fixed_index(self.program, cells).is_some(),
            action => {
                let is_whole = |operand: Value| !self.program.types[operand.0 as usize].is_float();
                let is_settled = |operand| is_whole(operand) && self.is_settled(operand, depth - 1);
                depth > 0 && action.is_arithmetic() && action.operands().into_iter().all(is_settled)
            }
        }
    }

    pub fn is_loop(&self, action: &Action) -> bool {
        matches!(*action, Action::Loop(label) | Action::Range(label, ..) if !self.unrolled.contains(&label))
    }

    /// Of the loop that opens at `head`, with `counter` in the lanes. A search leaves out what it only finds.
    pub fn batch(&self, head: usize, counter: Value, is_search: bool) -> Result<Batch> {
        let label = self.program.steps[head].action.label().expect("a loop opens here");
        let (mut strides, mut batch) = (Strides::new(self.program, self.facts, label, counter), Batch::default());
        let mut open = vec![Open { weight: 1.0, ..Open::default() }];
        let mut one_pass = 0.0;
        for (position, step) in (head + 1..).zip(&self.program.steps[head + 1..self.facts.end_of(label)]) {
            self.meter.spend(step.weight())?;
            let Open { weight, has_parted, is_unrolled, .. } = *open.last().expect("the loop is open");
            let (is_uniform, is_loop) = (strides.is_uniform(&step.action), self.is_loop(&step.action));
            let cost = match (&step.action, step.action.cells()) {
                (Action::Load(_), _) | (_, None) if is_uniform => self.scalar(step),
                (Action::Store(..) | Action::Atomic(..), _) if is_search => 0.0,
                (Action::Call(..) | Action::Print(_), _) => LANES * self.scalar(step),
                (action, Some(cells)) => batch.access(action, cells.fields.len() as f32, strides.of_cells(cells)),
                _ => 1.5 * self.scalar(step),
            };
            let is_near = |cells| strides.of_cells(cells).is_some_and(|bytes| bytes.abs() <= LONGEST_PACKED_STRIDE);
            batch.repeats_in_row |= weight >= LANES && step.action.cells().is_some_and(is_near);
            let is_far = |cells| strides.of_cells(cells).is_some_and(|bytes| bytes.abs() >= LONG_ROW_BYTES);
            batch.repeats_across_rows |= weight >= LONG_TRIPS && step.action.cells().is_some_and(is_far);
            (batch.cost, one_pass) = (batch.cost + weight * cost, one_pass + cost);
            strides.note(step, has_parted);
            let parts = !is_uniform || matches!(step.action, Action::Loop(_));
            let (weight, has_parted) = match step.action {
                Action::End if let Some(Open { head, before, is_ragged: true, is_unrolled, .. }) = open.pop() => {
                    let can_wait = !is_unrolled && !self.only_draws(head..position);
                    batch.ragged.push(Ragged {
                        head,
                        cost: batch.cost - before.0,
                        patience: one_pass - before.1,
                        can_wait,
                    });
                    continue;
                }
                Action::Exit(target) if has_parted => {
                    let head_of = |open: &Open| &self.program.steps[open.head].action;
                    let left = open[1..]
                        .iter_mut()
                        .rev()
                        .take_while(|open| head_of(open).label().is_some_and(|it| it.0 >= target.0));
                    left.for_each(|open| open.is_ragged |= self.is_loop(head_of(open)));
                    continue;
                }
                ref action if action.label().is_none() => continue,
                Action::If(..) if parts => (weight * 0.9, true),
                _ if is_loop && is_search => (0.0, has_parted),
                ref action => (
                    weight * self.repeats(action) * if is_loop && parts { self.raggedness } else { 1.0 },
                    has_parted || !is_uniform,
                ),
            };
            let is_unrolled = is_unrolled || (!is_loop && matches!(step.action, Action::Range(..)));
            let before = (batch.cost, one_pass);
            open.push(Open { head: position, before, is_ragged: is_loop && parts, is_unrolled, weight, has_parted });
        }
        batch.ragged.iter_mut().for_each(|ragged| ragged.patience = one_pass / ragged.patience.max(1.0) - 1.0);
        Ok(batch)
    }

    /// Such a loop ends after a few trips.
    fn only_draws(&self, positions: Range<usize>) -> bool {
        let is_short_while =
            matches!(self.program.steps[positions.start].action, Action::Loop(_)) && positions.len() < 400;
        let mut actions = self.program.steps[positions].iter().skip(1).map(|step| &step.action);
        is_short_while
            && actions.clone().any(|action| matches!(action, Action::Random(_)))
            && actions.all(|action| action.cells().is_none() && !self.is_loop(action))
    }
}

impl Batch {
    fn access(&mut self, action: &Action, components: f32, stride: Option<i64>) -> f32 {
        let per_lane = if let Action::Load(_) = action { 0.45 + 0.15 * components } else { 0.3 + 0.7 * components };
        match stride {
            // An update of one cell becomes a sum in a register.
            Some(0) => components,
            Some(bytes @ 1..=LONGEST_PACKED_STRIDE) => 0.5 + (0.25 * bytes as f32).max(components),
            _ => {
                let crosses_rows = stride.is_some_and(|bytes| bytes.abs() > LONGEST_PACKED_STRIDE);
                (self.is_scattered, self.crosses_rows) = (true, self.crosses_rows || crosses_rows);
                LANES * (per_lane + if crosses_rows { 0.3 } else { 0.0 })
            }
        }
    }
}
