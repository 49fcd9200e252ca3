//! Lifts a long, independent loop out of the branches of serial code, so that threads can share it.
//!
//! `if c: a; loop; b` becomes `if c: a`, a parallel loop that runs only if `c`, and `if c: b`.

use std::borrow::Cow;
use std::ops::Range;

use fajin_vm::ScalarType;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assignments::reductions;
use crate::dependence::{Company, Dependence, FreeAtomics, Tie};
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Label, LocalInfo, Program, Space, Step, UnaryOp, Value};

/// A shorter loop is over before another thread could join in, unless it has loops inside.
const FEWEST_ITERATIONS: i128 = 4096;

pub(crate) fn lift<'p>(program: Cow<'p, Program>, meter: &Meter<'_>) -> Result<Cow<'p, Program>> {
    let heads = loops_in_branches(&program, meter)?;
    if heads.is_empty() || program.options.strict {
        return Ok(program);
    }
    let facts = Facts::of(&program, meter)?;
    let mut lifted = Vec::new();
    for head in heads {
        lifted.extend(is_worth_lifting(&program, &facts, head, meter)?.then_some(head));
    }
    if lifted.is_empty() {
        return Ok(program);
    }
    let last_label = program.steps.iter().filter_map(|step| step.action.label()).map(|label| label.0).max();
    let mut last_uses = vec![0; program.types.len()];
    for (position, step) in program.steps.iter().enumerate() {
        meter.tick(step.weight())?;
        step.action.each_operand(|operand| last_uses[operand.0 as usize] = position);
    }
    let (new, renamed, next_label) = (program.without_steps(), FxHashMap::default(), last_label.unwrap_or(0) + 1);
    let mut lifter =
        Lifter { old: &program, facts: &facts, lifted, last_uses, new, steps: Vec::new(), renamed, next_label };
    lifter.arm(0..program.steps.len(), None);
    Ok(Cow::Owned(Program { steps: lifter.steps, ..lifter.new }))
}

/// The heads of the counted loops that have nothing but branches around them.
fn loops_in_branches(program: &Program, meter: &Meter<'_>) -> Result<Vec<usize>> {
    let (mut heads, mut only_branches) = (Vec::new(), vec![true]);
    for (position, step) in program.steps.iter().enumerate() {
        meter.tick(1)?;
        let is_in_branches = only_branches.last() == Some(&true);
        heads.extend(
            (is_in_branches && only_branches.len() > 1 && matches!(step.action, Action::Range(..))).then_some(position),
        );
        only_branches.extend(step.action.label().map(|_| is_in_branches && matches!(step.action, Action::If(..))));
        only_branches.pop_if(|_| step.action == Action::End);
    }
    Ok(heads)
}

/// Whether it is long, and gives the same bits in any order.
fn is_worth_lifting(program: &Program, facts: &Facts, head: usize, meter: &Meter<'_>) -> Result<bool> {
    let Action::Range(label, start, end) = program.steps[head].action else { return Ok(false) };
    let body = &program.steps[head + 1..facts.end_of(label)];
    meter.spend(body.len())?;
    let has = |test: fn(&Action) -> bool| body.iter().any(|step| test(&step.action));
    let count = facts
        .constant(program, start)
        .zip(facts.constant(program, end))
        .map(|(start, end)| end.to_int() - start.to_int());
    let fewest =
        if has(|action| matches!(action, Action::Range(..) | Action::Loop(_))) { 16 } else { FEWEST_ITERATIONS };
    let assigned: FxHashSet<_> = body
        .iter()
        .filter_map(|step| step.action.assigned_local())
        .filter(|&local| program.is_outside(local, label))
        .collect();
    if count.is_some_and(|count| count < fewest && !program.options.is_eager)
        || has(|action| {
            matches!(
                action,
                Action::Print(_) | Action::Call(..) | Action::Push(..) | Action::Pop(_) | Action::Sparse(..)
            )
        })
        || assigned.iter().any(|local| program.locals[local.0 as usize].ty.is_float())
        || reductions::find(program, facts, body, &assigned, false, meter)?.is_none()
    {
        return Ok(false);
    }
    let Dependence { tie, test } =
        Dependence::of_cells(program, facts, head, Company::default(), FreeAtomics::Commuting(&|_| false), meter)?;
    Ok(tie == Tie::None && test.is_none())
}

struct Lifter<'p> {
    old: &'p Program,
    facts: &'p Facts,
    /// In order.
    lifted: Vec<usize>,
    /// By value.
    last_uses: Vec<usize>,
    new: Program,
    steps: Vec<Step>,
    /// The copies of values whose branches have ended.
    renamed: FxHashMap<Value, Value>,
    /// Every local is outside the labels from here on.
    next_label: u32,
}

impl Lifter<'_> {
    /// Rewrites steps that run if `condition` holds, up to an `Else`, and gives where it stopped.
    fn arm(&mut self, positions: Range<usize>, condition: Option<Value>) -> usize {
        let (mut position, mut plain_from) = (positions.start, positions.start);
        while position < positions.end && self.old.steps[position].action != Action::Else {
            let end = self.old.steps[position].action.label().map_or(position, |label| self.facts.end_of(label));
            if self.lifted.get(self.lifted.partition_point(|&head| head < position)).is_some_and(|&head| head <= end) {
                self.guarded(plain_from..position, condition);
                fajin_vm::with_stack(|| self.construct(position, end, condition));
                plain_from = end + 1;
            }
            position = end + 1;
        }
        self.guarded(plain_from..position, condition);
        position
    }

    fn construct(&mut self, head: usize, end: usize, condition: Option<Value>) {
        let step = self.copy_of(head);
        match step.action {
            Action::Range(label, start, stop) => {
                let space = Space {
                    bounds: vec![(start, stop)],
                    identity: vec![step.result],
                    only_if: condition,
                    ..Space::default()
                };
                self.steps.push(Step { action: Action::Parallel(label, space), ..step });
                self.copy(head + 1..end + 1);
            }
            Action::If(_, holds) => {
                let mut make = |action| self.new.append(&mut self.steps, action, ScalarType::U1, step.site);
                let arms = [holds, make(Action::Unary(UnaryOp::BitNot, holds))];
                let [then, otherwise] =
                    arms.map(|arm| condition.map_or(arm, |outer| make(Action::Binary(BinaryOp::And, outer, arm))));
                let middle = self.arm(head + 1..end, Some(then));
                self.arm(end.min(middle + 1)..end, Some(otherwise));
            }
            _ => unreachable!("a lifted loop has only branches around it"),
        }
    }

    fn copy_of(&self, position: usize) -> Step {
        let mut step = self.old.steps[position].clone();
        step.action.replace_operands(|value| self.renamed.get(&value).copied().unwrap_or(value));
        step
    }

    fn copy(&mut self, positions: Range<usize>) {
        positions.for_each(|position| self.steps.push(self.copy_of(position)));
    }

    /// What later steps use of these leaves their branch through locals.
    fn guarded(&mut self, positions: Range<usize>, condition: Option<Value>) {
        let steps = &self.old.steps[positions.clone()];
        let (Some(condition), Some(Step { site, result, .. })) = (condition, steps.first().cloned()) else {
            return self.copy(positions);
        };
        let (label, plain) = (Label(self.next_label), |action| Step { action, result, site });
        self.next_label += 1;
        self.steps.push(plain(Action::If(label, condition)));
        self.copy(positions.clone());
        let made = steps
            .iter()
            .filter(|step| !matches!(step.action, Action::Constant(_)))
            .flat_map(|step| self.old.results_of(step));
        let kept = made.filter(|value| self.last_uses[value.0 as usize] >= positions.end);
        let kept = Vec::from_iter(kept.map(|value| {
            (value, self.new.new_local(LocalInfo { ty: self.old.types[value.0 as usize], before: Label(0) }))
        }));
        self.steps
            .extend(kept.iter().map(|&(value, local)| plain(Action::Set(local, value))).chain([plain(Action::End)]));
        for (value, local) in kept {
            let copy = self.new.append(&mut self.steps, Action::Get(local), self.old.types[value.0 as usize], site);
            self.renamed.insert(value, copy);
        }
    }
}
