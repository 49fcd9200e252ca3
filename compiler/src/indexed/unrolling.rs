//! Finds the loops to unroll: short ones whose counters pick an entry of a vector or a matrix, as in
//! `for k in range(9): f[k] = ...`, and tiny ones, such as a stencil's, whose loads can then be shared.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::build::Facts;
use crate::staged::{Action, Label, Program, Value};

const MOST_ITERATIONS: i128 = 32;
/// Of a loop once it is unrolled, with those inside it. This bounds the time to compile.
const MOST_STEPS: usize = 12_000;
const TINY_ITERATIONS: usize = 5;
const TINY_STEPS: usize = 500;

/// The loops whose counters decide a value.
type Counters = SmallVec<[Label; 2]>;

#[derive(Default)]
pub(super) struct Plan {
    pub loops: FxHashSet<Label>,
    /// For each value that is made of nothing but constants and the counters of short loops.
    counters: FxHashMap<Value, Counters>,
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
    pub fn of(program: &Program) -> Self {
        if !program.steps.iter().any(|step| matches!(step.action, Action::Range(..)) || step.action.indexed().is_some())
        {
            return Self::default();
        }
        let (facts, mut plan) = (Facts::of(program), Self::default());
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
                        all.sort_unstable_by_key(|label| label.0);
                        all.dedup();
                        Some(all)
                    })
                }
                _ => None,
            };
            plan.loops.extend(program.choice_of(&step.action).and_then(counters_of).into_iter().flatten());
            plan.counters.extend(counters.map(|counters| (step.result, counters)));

            let mut steps = step.action.indexed().map_or(1, |indexed| indexed.locals.len());
            if let Some(closed) = open.pop_if(|_| step.action == Action::End) {
                let unrolled = closed.iterations.map(|count| count * closed.steps).filter(|&steps| steps <= MOST_STEPS);
                if unrolled.is_none() {
                    plan.loops.remove(&closed.label);
                } else if closed.iterations <= Some(TINY_ITERATIONS) && unrolled <= Some(TINY_STEPS) && !closed.has_loop
                {
                    plan.loops.insert(closed.label);
                }
                let remains = closed.is_loop && !plan.loops.contains(&closed.label);
                open.last_mut().into_iter().for_each(|outer| outer.has_loop |= closed.has_loop || remains);
                steps = unrolled.filter(|_| plan.loops.contains(&closed.label)).unwrap_or(closed.steps);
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
        plan
    }

    pub fn makes_constant(&self, value: Value) -> bool {
        self.counters.get(&value).is_some_and(|counters| counters.iter().all(|label| self.loops.contains(label)))
    }
}
