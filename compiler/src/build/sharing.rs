//! Finds out what the iterations of a parallel loop share, and so in which order they run, and which atomics need not be
//! atomic.
//!
//! - A *reduction* updates one place with one op, never uses the old value, and is all that touches the place.
//! - An update is *private* if every write to its field has each of the loop's indices on the same axis.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::{AtomicOp, Order, SHORTEST_STRETCH};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::dependence::{Dependence, FreeAtomics, LaunchTest, Tie};
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Cells, Label, Local, LocalInfo, Program, Space, SparseOp, Step, Value};

#[derive(Default)]
pub(super) struct Sharing {
    /// The locals from outside that the loop changes, with the op if that is a reduction.
    pub locals: Vec<(Local, Option<AtomicOp>)>,
    /// By position.
    pub atomics: FxHashMap<usize, Demotion>,
    /// The positions of the reduced atomics, in order.
    pub reduced_atomics: Vec<usize>,
    /// The positions of the steps from which their indices can be worked out again after the loop.
    pub invariant_steps: Vec<usize>,
    /// Whether a `while` holds an atomic whose result is used, as a spin lock does. A lane that waited for its
    /// neighbour would wait for ever.
    pub may_wait: bool,
    pub may_deactivate: bool,
    pub pace: Pace,
    /// The pace of a launch that fails a test.
    pub fallback: Option<(Pace, LaunchTest)>,
    /// Whether the loop runs exactly as a serial one, so that its locals need no memory within a run of iterations.
    pub is_serial: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Pace {
    pub order: Order,
    /// Whether each iteration must end before the next starts.
    pub one_at_a_time: bool,
}

pub(super) enum Demotion {
    Private,
    Reduced {
        /// One for each cell.
        stand_ins: SmallVec<[Local; 4]>,
        /// An `i32` that says whether any iteration got here. It is needed where even an update that changes nothing
        /// has an effect: it activates a sparse cell, or its index is a fault.
        reached: Option<Local>,
    },
}

/// What a call may do. Any function may be the one that is called.
pub(super) struct Callees<'p> {
    pub steps: &'p [Step],
    pub written_fields: FxHashSet<u32>,
    may_deactivate: bool,
}

impl<'p> Callees<'p> {
    pub fn of(program: &'p Program, meter: &Meter<'_>) -> Result<Self> {
        let first = program.steps.iter().position(|step| matches!(step.action, Action::Function(_)));
        let steps = &program.steps[first.unwrap_or(program.steps.len())..];
        let mut written_fields = FxHashSet::default();
        for step in steps {
            let written = program.fields_written_by(&step.action);
            meter.spend(1 + written.len())?;
            written_fields.extend(written);
        }
        Ok(Self { steps, written_fields, may_deactivate: steps.iter().any(deactivates) })
    }
}

fn deactivates(step: &Step) -> bool {
    matches!(step.action, Action::Sparse(SparseOp::Deactivate, _))
}

/// How a loop treats one local or field: `Some(op)` as long as every mention is a reduction with that op.
fn note_mention(ops: &mut FxHashMap<u32, Option<AtomicOp>>, place: u32, op: Option<AtomicOp>) {
    ops.entry(place).and_modify(|agreed| *agreed = agreed.filter(|_| *agreed == op)).or_insert(op);
}

impl Sharing {
    /// For the parallel loop that opens at `start`. Adds the stand-ins to `locals`.
    pub fn plan(
        program: &Program,
        facts: &Facts,
        callees: &Callees<'_>,
        start: usize,
        locals: &mut Vec<LocalInfo>,
        meter: &Meter<'_>,
    ) -> Result<Self> {
        let body = Body::at(program, facts, callees, start, meter)?;
        let mut sharing = Self::default();
        let mut local_ops = FxHashMap::default();
        // For each open construct, whether it is a `while` or lies in one.
        let mut in_while = vec![false];
        let mut retried = Vec::new();
        for (position, step) in body.steps() {
            let mut result_is_used = false;
            match step.action {
                Action::Get(local) | Action::Set(local, _) | Action::Push(local, _) | Action::Pop(local)
                    if body.is_outside(local) =>
                {
                    note_mention(&mut local_ops, local.0, None)
                }
                Action::Update(op, local, _) if body.is_outside(local) => {
                    result_is_used = facts.uses_results(program, step);
                    let reducible = !result_is_used && locals[local.0 as usize].ty.bits() >= 32;
                    note_mention(&mut local_ops, local.0, reducible.then_some(op));
                }
                Action::Atomic(..) if in_while.ends_with(&[true]) && facts.uses_results(program, step) => {
                    retried.push(position)
                }
                Action::End => _ = in_while.pop(),
                Action::Loop(_) => in_while.push(true),
                ref action if action.label().is_some() => in_while.push(in_while.ends_with(&[true])),
                _ => {}
            }
            sharing.may_wait |= result_is_used && in_while.ends_with(&[true]);
        }
        meter.status()?;
        sharing.may_deactivate = callees.may_deactivate || body.accesses().any(|(_, step)| deactivates(step));
        sharing.locals = body.assigned.iter().map(|local| (*local, local_ops[&local.0])).collect();
        let without_stand_ins = locals.len();
        if !program.options.aliasing.is_possible() && body.atomics().next().is_some() {
            sharing.demote_atomics(&body, locals);
        }
        // Nothing can wait for a cell that is one iteration's own.
        sharing.may_wait |= retried.iter().any(|position| !sharing.atomics.contains_key(position));
        // One thread takes all of a short loop.
        let is_short = facts.iterations(program, body.space).is_some_and(|count| count <= SHORTEST_STRETCH);
        let Dependence { tie, test } = sharing.dependence(&body, is_short)?;
        let is_whole = is_short || body.space.takes_one_thread || program.options.deterministic;
        let ordered = |site| if is_whole { Order::Whole { site } } else { Order::Stretches { site } };
        sharing.fallback = test.map(|test| (Pace { order: ordered(test.site), one_at_a_time: true }, test));
        sharing.pace = match tie {
            Tie::None => Pace::default(),
            Tie::LastStore(site) => Pace { order: ordered(site), one_at_a_time: false },
            Tie::Memory(site) if !is_whole => Pace { order: ordered(site), one_at_a_time: true },
            Tie::Memory(site) | Tie::Variable(site) => {
                locals.truncate(without_stand_ins);
                return Ok(Self { may_deactivate: sharing.may_deactivate, ..Self::as_serial_loop(&body, site) });
            }
        };
        meter.status().map(|()| sharing)
    }

    /// Whether no launch keeps its iterations in order.
    pub fn is_loose(&self) -> bool {
        self.pace.order == Order::Any && self.fallback.is_none()
    }

    pub fn reduces_floats(&self, locals: &[LocalInfo]) -> bool {
        self.locals.iter().any(|(local, op)| op.is_some() && locals[local.0 as usize].ty.is_float())
    }

    fn dependence(&self, body: &Body<'_>, is_short: bool) -> Result<Dependence> {
        let (program, head) = (body.program, body.positions.start - 1);
        let is_reduced = |position| matches!(self.atomics.get(&position), Some(Demotion::Reduced { .. }));
        let is_no_ticket = |position| !body.takes_ticket(&program.steps[position]);
        let free = if program.options.deterministic {
            FreeAtomics::Commuting(&is_reduced)
        } else if is_short && !self.may_wait && body.takes_several_tickets() {
            // Taichi gives a short loop to one thread, so programs count on the order in which it fills a list.
            FreeAtomics::Only(&is_no_ticket)
        } else {
            FreeAtomics::All
        };
        let raced: FxHashSet<_> = self.locals.iter().filter(|(_, op)| op.is_none()).map(|(local, _)| local).collect();
        let races = |step: &&Step| step.action.assigned_local().is_some_and(|local| raced.contains(&local));
        let racing = body.steps().take_while(|_| program.options.deterministic).map(|(_, step)| step).find(races);
        match racing.or(body.space.in_order.then_some(&program.steps[head])) {
            Some(step) => Ok(Dependence { tie: Tie::Variable(step.site), test: None }),
            None => Dependence::of(program, body.facts, head, free, body.meter),
        }
    }

    fn as_serial_loop(body: &Body<'_>, site: u32) -> Self {
        Self {
            locals: body.assigned.iter().map(|&local| (local, None)).collect(),
            atomics: body.atomics().map(|(position, _)| (position, Demotion::Private)).collect(),
            pace: Pace { order: Order::Whole { site }, one_at_a_time: true },
            is_serial: true,
            ..Self::default()
        }
    }

    fn demote_atomics(&mut self, body: &Body<'_>, locals: &mut Vec<LocalInfo>) {
        let invariant = body.invariant_values(&mut self.invariant_steps);
        let mut field_ops = FxHashMap::default();
        // For each field that is written: on which axis every write has each of the loop's indices.
        let mut owners: FxHashMap<u32, Option<SmallVec<[usize; 4]>>> = FxHashMap::default();
        for field in body.fields_of_callees() {
            field_ops.insert(field, None);
            owners.insert(field, None);
        }
        for (_, step) in body.accesses() {
            let Some(cells) = step.action.cells() else { continue };
            let reduction = match &step.action {
                Action::Atomic(op, ..) if op.reduces() => {
                    let is_fixed = cells.indices.iter().chain(&cells.choice).all(|&index| invariant(index));
                    let is_wide = body.program.types[step.result.0 as usize].bits() >= 32;
                    (is_fixed && is_wide && !body.facts.uses_results(body.program, step)).then_some(*op)
                }
                _ => None,
            };
            let axes = body.axes_of_indices(cells);
            for &field in &cells.fields {
                note_mention(&mut field_ops, field, reduction);
                if matches!(step.action, Action::Store(..) | Action::Atomic(..)) {
                    owners
                        .entry(field)
                        .and_modify(|agreed| _ = agreed.take_if(|known| Some(&*known) != axes.as_ref()))
                        .or_insert(axes.clone());
                }
            }
        }
        for (position, step) in body.atomics() {
            let Action::Atomic(op, cells, values) = &step.action else { continue };
            if body.program.fields[cells.fields[0] as usize].leaf.shares_words() {
                continue;
            } else if cells.fields.iter().all(|field| field_ops[field].is_some()) {
                let first = locals.len() as u32;
                let info = LocalInfo { ty: body.program.types[step.result.0 as usize], before: body.label };
                locals.extend(values.iter().map(|_| info));
                let stand_ins: SmallVec<_> = (first..locals.len() as u32).map(Local).collect();
                self.locals.extend(stand_ins.iter().map(|&local| (local, Some(*op))));
                let is_sparse = !body.program.fields[cells.fields[0] as usize].leaf.gates.is_empty();
                let reached = (is_sparse || body.program.options.strict).then_some(Local(locals.len() as u32));
                locals.extend(reached.map(|_| LocalInfo { ty: ScalarType::I32, ..info }));
                self.locals.extend(reached.map(|local| (local, Some(AtomicOp::Or))));
                self.atomics.insert(position, Demotion::Reduced { stand_ins, reached });
                self.reduced_atomics.push(position);
            } else if cells.fields.iter().all(|field| owners[field].is_some()) {
                self.atomics.insert(position, Demotion::Private);
            }
        }
    }
}

/// The steps of one parallel loop.
struct Body<'a> {
    program: &'a Program,
    facts: &'a Facts,
    meter: &'a Meter<'a>,
    /// Those of every function, if the loop makes a call.
    called_steps: &'a [Step],
    label: Label,
    positions: std::ops::Range<usize>,
    /// The positions of the steps that touch cells.
    accesses: Vec<usize>,
    space: &'a Space,
    /// The locals from outside.
    assigned: IndexSet<Local, FxBuildHasher>,
}

impl<'a> Body<'a> {
    fn at(
        program: &'a Program,
        facts: &'a Facts,
        callees: &Callees<'a>,
        start: usize,
        meter: &'a Meter<'a>,
    ) -> Result<Self> {
        let Action::Parallel(label, space) = &program.steps[start].action else {
            unreachable!("a parallel loop starts here")
        };
        let positions = start + 1..program.steps.len();
        let (called_steps, accesses, assigned) = Default::default();
        let mut body =
            Self { program, facts, meter, called_steps, label: *label, positions, accesses, space, assigned };
        let mut depth = 1;
        for (position, step) in body.steps() {
            depth += step.action.nesting();
            if depth == 0 {
                body.positions.end = position;
                break;
            }
            if let Some(local) = step.action.assigned_local().filter(|&local| body.is_outside(local)) {
                body.assigned.insert(local);
            } else if step.action.cells().is_some() {
                body.accesses.push(position);
            } else if let Action::Call(..) = step.action {
                body.called_steps = callees.steps;
            }
        }
        meter.spend(body.called_steps.iter().map(Step::weight).sum())?;
        Ok(body)
    }

    /// With their positions. They end early once the meter halts, and from then on there are none.
    fn steps(&self) -> impl Iterator<Item = (usize, &'a Step)> + use<'a> {
        let (steps, meter) = (self.positions.clone().zip(&self.program.steps[self.positions.clone()]), self.meter);
        steps.take_while(move |(_, step)| meter.tick(step.weight()).is_ok())
    }

    /// As [`Self::steps`], but only those that touch cells.
    fn accesses(&self) -> impl Iterator<Item = (usize, &'a Step)> {
        let steps = self.accesses.iter().map(|&position| (position, &self.program.steps[position]));
        steps.take_while(|(_, step)| self.meter.tick(step.weight()).is_ok())
    }

    fn atomics(&self) -> impl Iterator<Item = (usize, &'a Step)> {
        self.accesses().filter(|(_, step)| matches!(step.action, Action::Atomic(..)))
    }

    /// Whether it is an append, or a counter of integers whose old value is used.
    fn takes_ticket(&self, step: &Step) -> bool {
        let counts =
            || !self.program.types[step.result.0 as usize].is_float() && self.facts.uses_results(self.program, step);
        match step.action {
            Action::Atomic(AtomicOp::Add, ..) => counts(),
            _ => matches!(step.action, Action::Sparse(SparseOp::Append, _)),
        }
    }

    /// Whether one iteration may take more than one. Lanes would then take turns, where one each comes out in order.
    fn takes_several_tickets(&self) -> bool {
        let (mut in_loop, mut tickets) = (vec![false], 0);
        for (_, step) in self.steps() {
            match &step.action {
                Action::End => _ = in_loop.pop(),
                Action::Loop(_) | Action::Range(..) => in_loop.push(true),
                action if action.label().is_some() => in_loop.push(in_loop.ends_with(&[true])),
                _ if self.takes_ticket(step) => tickets += 1 + usize::from(in_loop.ends_with(&[true])),
                _ => {}
            }
        }
        tickets > 1
    }

    fn fields_of_callees(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.called_steps.iter().filter_map(|step| step.action.cells()).flat_map(|cells| &cells.fields).copied()
    }

    fn is_outside(&self, local: Local) -> bool {
        self.program.is_outside(local, self.label)
    }

    /// Tells the values that are the same in every iteration, and can be worked out again after the loop.
    fn invariant_values(&self, makers: &mut Vec<usize>) -> impl Fn(Value) -> bool + use<'a> {
        let (first, facts) = (self.positions.start - 1, self.facts);
        let mut inside = FxHashSet::default();
        let is_invariant = move |inside: &FxHashSet<Value>, value: Value| {
            let value = facts.original(value);
            facts.position_of(value) < first || inside.contains(&value)
        };
        for (position, step) in self.steps() {
            let holds = match step.action {
                Action::Constant(_) | Action::Extent(_) => true,
                Action::Get(local) => self.is_outside(local) && !self.assigned.contains(&local),
                Action::Cast(a) => is_invariant(&inside, a),
                Action::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul, a, b) => {
                    is_invariant(&inside, a) && is_invariant(&inside, b)
                }
                _ => false,
            };
            inside.extend(holds.then_some(step.result));
            makers.extend(holds.then_some(position));
        }
        move |value| is_invariant(&inside, value)
    }

    /// The axis on which `cells` has each of the loop's indices, if it has them all.
    fn axes_of_indices(&self, cells: &Cells) -> Option<SmallVec<[usize; 4]>> {
        let axis_of = |index: &Value| cells.indices.iter().position(|given| self.facts.original(*given) == *index);
        self.space.identity.iter().map(axis_of).collect()
    }
}
