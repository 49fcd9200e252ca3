//! Recognises reductions that are written as plain assignments.
//!
//! What a loop reads from such a variable may only be combined with other values, by one op, and then be assigned
//! back before anything else is. Or it may be compared, as in `if x > m: m = x`.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, CompareOp, Fusion, Label, Local, Program, Step, Value};

/// The op of each of `locals`, if they are all reductions.
pub(crate) fn find(
    lowered: &Program,
    facts: &Facts,
    steps: &[Step],
    locals: &FxHashSet<Local>,
    may_reorder_floats: bool,
    meter: &Meter<'_>,
) -> Result<Option<FxHashMap<Local, AtomicOp>>> {
    let (running, ops, last_writes, makers, contests) = Default::default();
    let mut search = Search {
        facts,
        meter,
        may_reorder_floats,
        lowered,
        steps,
        locals,
        running,
        ops,
        last_writes,
        makers,
        contests,
        rounds: vec![0],
    };
    for position in (0..steps.len()).filter(|_| !locals.is_empty()) {
        meter.tick(steps[position].weight())?;
        if search.step(position).is_none() {
            return meter.status().map(|()| None);
        }
    }
    Ok(Some(search.ops))
}

/// A value that is made from what a variable held.
#[derive(Clone, Copy)]
struct Running {
    local: Local,
    /// Where the variable was read, and the head of the innermost loop there.
    read: (usize, usize),
    op: Option<AtomicOp>,
    /// If it is the condition that this value beats the variable.
    challenger: Option<Value>,
}

struct Search<'s> {
    facts: &'s Facts,
    meter: &'s Meter<'s>,
    may_reorder_floats: bool,
    lowered: &'s Program,
    steps: &'s [Step],
    locals: &'s FxHashSet<Local>,
    running: FxHashMap<Value, Running>,
    ops: FxHashMap<Local, AtomicOp>,
    last_writes: FxHashMap<Local, usize>,
    makers: FxHashMap<Value, usize>,
    /// By the position of the assignment under an `if x > m`, that condition.
    contests: FxHashMap<usize, Running>,
    /// For each open construct, the head of the innermost loop.
    rounds: Vec<usize>,
}

impl Search<'_> {
    fn running(&self, value: Value) -> Option<Running> {
        self.running.get(&self.facts.original(value)).copied()
    }

    /// `None` if the step shows that some variable is no reduction.
    fn step(&mut self, position: usize) -> Option<()> {
        let (step, round) = (&self.steps[position], *self.rounds.last()?);
        self.makers.extend(self.lowered.results_of(step).map(|value| (value, position)));
        let mut running =
            step.action.operands().into_iter().enumerate().filter_map(|(at, it)| Some((at, self.running(it)?)));
        let (only, None) = (running.next(), running.next()) else { return None };
        match (&step.action, only) {
            (&Action::Get(local), _) if self.locals.contains(&local) => {
                self.running
                    .insert(step.result, Running { local, read: (position, round), op: None, challenger: None });
            }
            (&Action::Set(local, value), _) if self.locals.contains(&local) => {
                let won = self.contests.remove(&position).filter(|contest| self.are_same(contest.challenger, value));
                let source = won.or(only.map(|only| only.1).filter(|only| only.challenger.is_none()))?;
                let is_fresh =
                    source.read.1 == round && self.last_writes.get(&local).is_none_or(|&at| at < source.read.0);
                self.write(local, source.op.filter(|_| source.local == local && is_fresh)?, position)?;
            }
            (&Action::Update(op, local, _), None) if self.locals.contains(&local) => {
                self.write(local, Some(op).filter(|_| !self.facts.is_used(step.result))?, position)?
            }
            (&Action::Push(local, _) | &Action::Pop(local), _) if self.locals.contains(&local) => return None,
            (_, None) => {}
            (&Action::Set(copy, _), Some(_)) if self.facts.is_copy(copy) => {}
            (&Action::If(label, _), Some((_, contest))) => {
                self.contests.insert(
                    self.only_assignment(position, label, contest.challenger.and(Some(contest.local))?)?,
                    contest,
                );
            }
            (action, Some((operand, from @ Running { challenger: None, .. }))) => {
                let (op, challenger) = self.combination(action, operand, from)?;
                self.running.insert(step.result, Running { op: Some(op), challenger, ..from });
            }
            _ => return None,
        }
        match step.action {
            Action::Loop(_) | Action::Range(..) => self.rounds.push(position + 1),
            Action::End => _ = self.rounds.pop(),
            ref action => self.rounds.extend(action.label().map(|_| round)),
        }
        Some(())
    }

    fn write(&mut self, local: Local, op: AtomicOp, position: usize) -> Option<()> {
        self.last_writes.insert(local, position);
        (*self.ops.entry(local).or_insert(op) == op).then_some(())
    }

    /// The op with which an action combines its running operand, and the other operand if it compares them.
    fn combination(&self, action: &Action, operand: usize, from: Running) -> Option<(AtomicOp, Option<Value>)> {
        let (op, challenger) = match (action, operand) {
            (Action::Binary(BinaryOp::Sub, ..), 0) | (Action::Fused(Fusion::Add | Fusion::SubFrom, _), 2) => {
                (AtomicOp::Add, None)
            }
            (Action::Binary(op, ..), _) => (AtomicOp::REDUCING.into_iter().find(|&atomic| *op == atomic.into())?, None),
            (&Action::Compare(op, a, b), _) if from.op.is_none() => {
                let is_first_greater = match op {
                    CompareOp::Gt | CompareOp::Ge => true,
                    CompareOp::Lt | CompareOp::Le => false,
                    CompareOp::Eq | CompareOp::Ne => return None,
                };
                (if is_first_greater == (operand == 1) { AtomicOp::Max } else { AtomicOp::Min }, Some([b, a][operand]))
            }
            _ => return None,
        };
        let ty = self.lowered.locals[from.local.0 as usize].ty;
        let may_reorder = match op {
            AtomicOp::Add if ty.is_float() => ty != ScalarType::F16 && self.may_reorder_floats,
            // Another order could overflow.
            AtomicOp::Mul => !ty.is_float(),
            _ => true,
        };
        (may_reorder && from.op.is_none_or(|earlier| earlier == op)).then_some((op, challenger))
    }

    /// The position of the assignment to `local`, if the `if` at `head` does nothing else.
    fn only_assignment(&self, head: usize, label: Label, local: Local) -> Option<usize> {
        let (mut found, mut depth) = (None, 0);
        for (position, step) in self.steps.iter().enumerate().skip(head + 1) {
            self.meter.spend(1).ok()?;
            depth += step.action.nesting();
            match step.action {
                Action::End if depth < 0 => break,
                Action::Set(assigned, _) if assigned == local && depth == 0 && found.is_none() => {
                    found = Some(position)
                }
                Action::Set(assigned, _) if !self.lowered.is_outside(assigned, label) => {}
                Action::Exit(target) if target.0 > label.0 => {}
                Action::Get(_) | Action::Load(_) | Action::Block(_) | Action::End => {}
                ref action if action.is_arithmetic() => {}
                _ => return None,
            }
        }
        found
    }

    fn are_same(&self, a: Option<Value>, b: Value) -> bool {
        let (facts, mut pending, mut seen) = (self.facts, Vec::from_iter(a.map(|a| (a, b))), FxHashSet::default());
        while let Some((a, b)) = pending.pop() {
            let (a, b) = (facts.original(a), facts.original(b));
            if a == b || !seen.insert((a, b)) {
                continue;
            }
            let (Some(&first), Some(&second)) = (self.makers.get(&a), self.makers.get(&b)) else { return false };
            let [x, y] = [(a, first), (b, second)].map(|(value, position)| {
                let mut shape = self.steps[position].action.clone();
                shape.replace_operands(|_| Value(0));
                (shape, value.0 - self.steps[position].result.0, self.lowered.types[value.0 as usize])
            });
            if x != y || !self.gives_the_same(&x.0, &self.steps[first.min(second)..first.max(second)]) {
                return false;
            }
            pending.extend(self.steps[first].action.operands().into_iter().zip(self.steps[second].action.operands()));
        }
        true
    }

    /// Whether an action gives the same for the same operands, before and after some steps.
    fn gives_the_same(&self, action: &Action, between: &[Step]) -> bool {
        let may_change_it = |step: &Step| match (action, &step.action) {
            (_, Action::Loop(_) | Action::Range(..)) => true,
            (Action::Get(local), other) => other.assigned_local() == Some(*local),
            (_, other) => {
                matches!(other, Action::Store(..) | Action::Atomic(..) | Action::Sparse(..) | Action::Call(..))
            }
        };
        let reads = matches!(action, Action::Get(_) | Action::Load(_));
        action.is_arithmetic()
            || (reads && self.meter.spend(between.len()).is_ok() && !between.iter().any(may_change_it))
    }
}
