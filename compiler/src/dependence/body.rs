//! Reads the steps of a loop once, and notes where each local's value comes from and which conditions hold at each access.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Local, Program, Step, Value};

/// What a local holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// What it held before the loop.
    Entry(Local),
    Value(Value),
    /// The merge with this number.
    Merged(usize),
    /// Something unknown, with a number of its own.
    Mixed(u32),
}

pub(super) struct Merge {
    pub condition: Value,
    /// If it holds, and if not.
    pub sources: [Source; 2],
}

/// A link in a list of conditions.
#[derive(Clone, Copy)]
struct Guard {
    condition: Value,
    holds: bool,
    outer: Option<usize>,
}

/// A step that touches cells.
#[derive(Clone, Copy)]
pub(super) struct Access<'p> {
    pub position: usize,
    pub step: &'p Step,
    /// Whether an iteration may make it more than once.
    pub repeats: bool,
    /// Nothing is known of the index of an access that a call makes.
    pub is_in_call: bool,
    guard: Option<usize>,
}

pub(super) struct Body<'p> {
    pub program: &'p Program,
    pub facts: &'p Facts,
    pub head: usize,
    pub company: super::Company,
    /// See [`super::collision::Question::skew`].
    pub skew: Option<i64>,
    /// The head of an inner loop whose index counts as the last of this one's.
    pub row: Option<usize>,
    pub positions: Range<usize>,
    pub accesses: Vec<Access<'p>>,
    /// The atomics on locals from outside.
    pub updates: Vec<&'p Step>,
    /// The first step by which a local from outside gets a value that another iteration may see.
    pub carrier: Option<&'p Step>,
    /// For each read of an integer local that is not a mere copy.
    pub sources: FxHashMap<Value, Source>,
    pub merges: Vec<Merge>,
    label: Label,
    guards: Vec<Guard>,
}

impl<'p> Body<'p> {
    /// For the loop that opens at `head`.
    pub fn read(program: &'p Program, facts: &'p Facts, head: usize, meter: &Meter<'_>) -> Result<Self> {
        let (accesses, updates, carrier, sources, merges, guards) = Default::default();
        let label = program.steps[head].action.label().expect("a loop opens here");
        let positions = head + 1..facts.end_of(label);
        let body = Self {
            program,
            facts,
            head,
            company: Default::default(),
            skew: None,
            row: None,
            positions,
            accesses,
            updates,
            carrier,
            sources,
            merges,
            label,
            guards,
        };
        let (held, changes, open, guard, mixed, read_outside, has_call) = Default::default();
        let mut reader = Reader { body, meter, held, changes, open, guard, mixed, read_outside, has_call };
        for position in reader.body.positions.clone() {
            meter.tick(program.steps[position].weight())?;
            reader.step(position, &program.steps[position])?;
        }
        reader.finish()
    }

    pub fn is_outside(&self, local: Local) -> bool {
        self.program.is_outside(local, self.label)
    }

    /// The conditions under which an access is made, innermost first, each with whether it holds.
    pub fn guards_of(&self, access: &Access<'_>) -> impl Iterator<Item = (Value, bool)> + use<'_> {
        let numbers = std::iter::successors(access.guard, |&number| self.guards[number].outer);
        numbers.map(|number| (self.guards[number].condition, self.guards[number].holds))
    }
}

type Changes = FxHashMap<Local, Source>;

struct Open {
    label: Label,
    /// Of an `if`.
    condition: Option<Value>,
    first_change: usize,
    guard: Option<usize>,
    is_in_loop: bool,
    /// Whether the arm in hand has ended in an exit.
    has_left: bool,
    /// What the first arm of an `if` changed, unless it left.
    first_arm: Option<Option<Changes>>,
}

struct Reader<'p, 'm> {
    body: Body<'p>,
    meter: &'m Meter<'m>,
    held: FxHashMap<Local, Source>,
    /// Each assignment, with what the local held before.
    changes: Vec<(Local, Source)>,
    open: Vec<Open>,
    guard: Option<usize>,
    mixed: u32,
    read_outside: FxHashSet<Local>,
    has_call: bool,
}

impl<'p> Reader<'p, '_> {
    fn step(&mut self, position: usize, step: &'p Step) -> Result {
        let is_in_loop = self.open.last().is_some_and(|open| open.is_in_loop);
        match step.action {
            Action::Get(local) => self.get(local, step),
            Action::Update(_, local, _) if self.body.is_outside(local) => self.body.updates.push(step),
            ref action if let Some(local) = action.assigned_local() => self.assign(local, step),
            ref action if action.cells().is_some() => {
                let guard = self.guard;
                self.body.accesses.push(Access { position, step, repeats: is_in_loop, is_in_call: false, guard })
            }
            Action::Call(..) => self.has_call = true,
            Action::If(label, condition) => {
                self.enter(label, Some(condition), is_in_loop);
                self.assume(condition, true);
            }
            Action::Block(label) => self.enter(label, None, is_in_loop),
            Action::Loop(label) | Action::Range(label, ..) => {
                self.enter(label, None, true);
                let steps = &self.body.program.steps[position..self.body.facts.end_of(label)];
                self.meter.spend(steps.len())?;
                steps.iter().filter_map(|step| step.action.assigned_local()).for_each(|local| self.mix(local));
            }
            Action::Exit(_) => self.open.last_mut().into_iter().for_each(|open| open.has_left = true),
            Action::Else => {
                let (mut open, changes) = self.leave()?;
                open.first_arm = Some((!std::mem::take(&mut open.has_left)).then_some(changes));
                self.assume(open.condition.expect("an `if` is open"), false);
                self.open.push(open);
            }
            Action::End => self.end()?,
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Body<'p>> {
        let is_read =
            |step: &&Step| step.action.assigned_local().is_some_and(|local| self.read_outside.contains(&local));
        // The order of two different ops shows in the result.
        let mut ops = FxHashMap::default();
        let mixes =
            |step: &&Step| matches!(step.action, Action::Update(op, local, _) if *ops.entry(local).or_insert(op) != op);
        let updates = || self.body.updates.iter().copied();
        self.body.carrier = self.body.carrier.or(updates().find(is_read)).or(updates().find(mixes));
        let program = self.body.program;
        for position in (self.body.facts.first_function..program.steps.len()).filter(|_| self.has_call) {
            let step = &program.steps[position];
            self.meter.spend(step.weight())?;
            let access = Access { position, step, repeats: true, is_in_call: true, guard: None };
            self.body.accesses.extend(step.action.cells().map(|_| access));
        }
        Ok(self.body)
    }

    fn is_followed(&self, local: Local) -> bool {
        !self.body.facts.is_copy(local) && !self.body.program.locals[local.0 as usize].ty.is_float()
    }

    fn get(&mut self, local: Local, step: &Step) {
        let is_outside = self.body.is_outside(local);
        if is_outside && self.body.facts.uses_results(self.body.program, step) {
            self.read_outside.insert(local);
        }
        if is_outside || self.is_followed(local) {
            let source = self.source(local);
            self.body.sources.insert(step.result, source);
        }
    }

    fn source(&mut self, local: Local) -> Source {
        match self.held.get(&local) {
            Some(&source) => source,
            None if self.body.is_outside(local) => Source::Entry(local),
            None => self.unknown(),
        }
    }

    fn assign(&mut self, local: Local, step: &'p Step) {
        if self.body.is_outside(local) {
            self.body.carrier.get_or_insert(step);
        }
        match step.action {
            Action::Set(_, value) => self.hold(local, Source::Value(value)),
            _ => self.mix(local),
        }
    }

    fn hold(&mut self, local: Local, source: Source) {
        if self.is_followed(local) {
            let old = self.source(local);
            self.changes.push((local, old));
            self.held.insert(local, source);
        }
    }

    fn unknown(&mut self) -> Source {
        self.mixed += 1;
        Source::Mixed(self.mixed)
    }

    fn mix(&mut self, local: Local) {
        let source = self.unknown();
        self.hold(local, source);
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        self.body.guards.push(Guard { condition, holds, outer: self.guard });
        self.guard = Some(self.body.guards.len() - 1);
    }

    fn enter(&mut self, label: Label, condition: Option<Value>, is_in_loop: bool) {
        let (first_change, guard) = (self.changes.len(), self.guard);
        self.open.push(Open { label, condition, first_change, guard, is_in_loop, has_left: false, first_arm: None });
    }

    /// Goes back to how things were when the innermost construct opened, and gives what it left in each local from
    /// outside.
    fn leave(&mut self) -> Result<(Open, Changes)> {
        let open = self.open.pop().expect("a construct is open");
        self.meter.spend(self.changes.len() - open.first_change)?;
        let mut changes = Changes::default();
        for (local, old) in self.changes.drain(open.first_change..).rev() {
            let last = self.held.insert(local, old).expect("it was assigned");
            if self.body.program.is_outside(local, open.label) {
                changes.entry(local).or_insert(last);
            }
        }
        self.guard = open.guard;
        Ok((open, changes))
    }

    fn end(&mut self) -> Result {
        let (open, changes) = self.leave()?;
        let Some(condition) = open.condition else {
            changes.into_keys().for_each(|local| self.mix(local));
            return Ok(());
        };
        let last_arm = (!open.has_left).then_some(changes);
        match open.first_arm.map_or((last_arm.clone(), Some(Changes::default())), |first| (first, last_arm)) {
            (Some(yes), Some(no)) => {
                for &local in yes.keys().chain(no.keys().filter(|local| !yes.contains_key(local))) {
                    let before = self.source(local);
                    let sources = [&yes, &no].map(|arm| arm.get(&local).copied().unwrap_or(before));
                    self.body.merges.push(Merge { condition, sources });
                    self.hold(local, Source::Merged(self.body.merges.len() - 1));
                }
            }
            (yes, no) => {
                self.assume(condition, yes.is_some());
                yes.or(no).into_iter().flatten().for_each(|(local, source)| self.hold(local, source));
            }
        }
        Ok(())
    }
}
