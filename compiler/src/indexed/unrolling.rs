//! Finds the loops to unroll: short ones whose counters pick an entry of a vector or a matrix, as in
//! `for k in range(9): f[k] = ...`, and tiny ones, such as a stencil's, whose loads can then be shared.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Program, Value};

const MOST_ITERATIONS: i128 = 32;
/// Of a loop once it is unrolled, with those inside it.
const MOST_STEPS: usize = 12_000;
/// By all of a kernel's loops together. Those that come later stay loops.
const MOST_ADDED_STEPS: usize = 1_000_000;
const TINY_ITERATIONS: usize = 5;
const TINY_STEPS: usize = 500;
/// So many are tiny too, if each has only a few steps.
const SHORT_ITERATIONS: usize = 12;
const SHORT_STEPS: usize = 30;

/// The loops whose counters decide a value.
type Counters = SmallVec<[Label; 2]>;

#[derive(Default)]
pub(super) struct Plan {
    pub loops: FxHashSet<Label>,
    /// For each value that is made of nothing but constants and the counters of short loops.
    counters: FxHashMap<Value, Counters>,
    added_steps: usize,
}

struct Open {
    label: Label,
    is_loop: bool,
    /// If it is a short loop.
    iterations: Option<usize>,
    steps: usize,
    has_loop: bool,
}

impl Plan {
    pub fn of(program: &Program, meter: &Meter<'_>) -> Result<Self> {
        if !program.steps.iter().any(|step| matches!(step.action, Action::Range(..)) || step.action.indexed().is_some())
        {
            return Ok(Self::default());
        }
        let (facts, mut plan) = (Facts::of(program, meter)?, Self::default());
        let (mut constants, mut open) = (FxHashMap::default(), Vec::<Open>::new());
        for step in &program.steps {
            let counters_of = |value: Value| plan.counters.get(&facts.original(value));
            let mut iterations = None;
            let counters = match step.action {
                Action::Constant(scalar) => {
                    constants.insert(step.result, scalar.to_int());
                    Some(Counters::new())
                }
                Action::Range(label, start, end) => {
                    let [start, end] = [start, end].map(|bound| constants.get(&facts.original(bound)));
                    let count = start.zip(end).map(|(start, end)| (end - start).max(0));
                    iterations = count.filter(|&count| count <= MOST_ITERATIONS).map(|count| count as usize);
                    iterations.map(|_| Counters::from_slice(&[label]))
                }
                Action::Get(_) => counters_of(step.result).cloned(),
                Action::Unary(..) | Action::Binary(..) | Action::Cast(_) | Action::Compare(..) | Action::Select(_) => {
                    step.action.operands().into_iter().try_fold(Counters::new(), |mut all, operand| {
                        all.extend_from_slice(counters_of(operand)?);
                        fajin_vm::sorting::sort_by_key(&mut all, |label| label.0);
                        all.dedup();
                        Some(all)
                    })
                }
                _ => None,
            };
            let choosers = program.choice_of(&step.action).and_then(counters_of).map_or(&[][..], |labels| labels);
            meter.spend(1 + choosers.len() + counters.as_deref().map_or(0, size_of_val))?;
            plan.loops.extend(choosers);
            plan.counters.extend(counters.map(|counters| (step.result, counters)));

            let mut steps = step.action.indexed().map_or(1, |indexed| indexed.locals.len());
            if let Some(closed) = open.pop_if(|_| matches!(step.action, Action::End)) {
                steps = plan.decide(&closed);
                let remains = closed.is_loop && !plan.loops.contains(&closed.label);
                open.last_mut().into_iter().for_each(|outer| outer.has_loop |= closed.has_loop || remains);
            }
            open.last_mut().into_iter().for_each(|outer| outer.steps += steps);
            let is_loop = matches!(step.action, Action::Loop(_) | Action::Range(..));
            open.extend(step.action.label().map(|label| Open {
                label,
                is_loop,
                iterations,
                steps: 0,
                has_loop: false,
            }));
        }
        Ok(plan)
    }

    /// Settles whether a construct that has just ended is unrolled, and gives the steps that it then has.
    fn decide(&mut self, closed: &Open) -> usize {
        let added = |steps: usize| steps.saturating_sub(closed.steps);
        let fits = |&steps: &usize| steps <= MOST_STEPS && self.added_steps + added(steps) <= MOST_ADDED_STEPS;
        let is_tiny = |steps| {
            let most = if closed.steps <= SHORT_STEPS { SHORT_ITERATIONS } else { TINY_ITERATIONS };
            closed.iterations <= Some(most) && steps <= TINY_STEPS && !closed.has_loop
        };
        match closed.iterations.map(|count| count.saturating_mul(closed.steps)).filter(fits) {
            Some(steps) if is_tiny(steps) || self.loops.contains(&closed.label) => {
                self.loops.insert(closed.label);
                self.added_steps += added(steps);
                steps
            }
            _ => {
                self.loops.remove(&closed.label);
                closed.steps
            }
        }
    }

    pub fn makes_constant(&self, value: Value) -> bool {
        self.counters.get(&value).is_some_and(|counters| counters.iter().all(|label| self.loops.contains(label)))
    }
}
