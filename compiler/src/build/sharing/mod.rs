//! Finds out what the iterations of a parallel loop share, and so which atomics need not be atomic.
//!
//! - A *reduction* updates one place with one op, never uses the old value, and is all that touches the place.
//! - An update is *private* if every write to its field has each of the loop's indices on the same axis.

mod independence;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::AtomicOp;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::staged::{Action, BinaryOp, Cells, Label, Local, LocalInfo, Program, Space, SparseOp, Step, Value};

#[derive(Default)]
pub(super) struct Sharing {
    /// The locals from outside that the loop changes, with the op if that is a reduction.
    pub locals: Vec<(Local, Option<AtomicOp>)>,
    /// By position.
    pub atomics: FxHashMap<usize, Demotion>,
    /// The positions of the reduced atomics, in order.
    pub reduced_atomics: Vec<usize>,
    /// Whether a `while` holds an atomic whose result is used, as a spin lock does. A lane that waited for its
    /// neighbour would wait for ever.
    pub may_wait: bool,
    pub may_deactivate: bool,
    /// Whether the iterations run one at a time, exactly as those of a serial loop.
    pub in_order: bool,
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

/// What holds for each value in the whole program.
pub(crate) struct Facts {
    used: Vec<bool>,
    /// The value that it is a copy of, through locals that are assigned only once.
    original: Vec<Value>,
}

impl Facts {
    pub fn of(program: &Program) -> Self {
        let mut used = vec![false; program.types.len()];
        let returned = program.functions.iter().flat_map(|function| &function.returned);
        program.results.iter().chain(returned).for_each(|value| used[value.0 as usize] = true);
        let mut assignments = vec![0u32; program.locals.len()];
        for step in &program.steps {
            step.action.each_operand(|value| used[value.0 as usize] = true);
            if let Some(local) = step.action.assigned_local() {
                assignments[local.0 as usize] += 1;
            } else if let Action::SetAt(indexed, _) = &step.action {
                indexed.locals.iter().for_each(|local| assignments[local.0 as usize] += 2);
            }
        }
        let mut original: Vec<_> = (0..used.len() as u32).map(Value).collect();
        let mut only_value = vec![None; program.locals.len()];
        let mut innermost = Vec::new();
        for step in &program.steps {
            innermost.extend(step.action.label());
            match step.action {
                // Under a construct that the local is outside of, the one assignment might not happen.
                Action::Set(local, value) if assignments[local.0 as usize] == 1 => {
                    let is_certain = innermost
                        .last()
                        .is_none_or(|label: &Label| label.0 < program.locals[local.0 as usize].before.0);
                    only_value[local.0 as usize] = is_certain.then(|| original[value.0 as usize]);
                }
                Action::Get(local) => {
                    original[step.result.0 as usize] = only_value[local.0 as usize].unwrap_or(step.result)
                }
                Action::End => _ = innermost.pop(),
                _ => {}
            }
        }
        Self { used, original }
    }

    pub fn original(&self, value: Value) -> Value {
        self.original[value.0 as usize]
    }

    pub(super) fn uses_results(&self, step: &Step, count: usize) -> bool {
        self.used[step.result.0 as usize..][..count].contains(&true)
    }
}

/// How a loop treats one local or field: `Some(op)` as long as every mention is a reduction with that op.
fn note_mention(ops: &mut FxHashMap<u32, Option<AtomicOp>>, place: u32, op: Option<AtomicOp>) {
    ops.entry(place).and_modify(|agreed| *agreed = agreed.filter(|_| *agreed == op)).or_insert(op);
}

impl Sharing {
    /// For the parallel loop that opens at `start`. Adds the stand-ins to `locals`.
    pub fn plan(program: &Program, facts: &Facts, start: usize, locals: &mut Vec<LocalInfo>) -> Self {
        let body = Body::at(program, facts, start);
        let mut sharing = Self::default();
        let mut local_ops = FxHashMap::default();
        let mut open: Vec<&Action> = Vec::new();
        for (_, step) in body.steps() {
            let mut result_is_used = false;
            match step.action {
                Action::Get(local) | Action::Set(local, _) | Action::Push(local, _) | Action::Pop(local) => {
                    note_mention(&mut local_ops, local.0, None)
                }
                Action::Update(op, local, _) if body.is_outside(local) => {
                    result_is_used = facts.uses_results(step, 1);
                    let reducible = !result_is_used && locals[local.0 as usize].ty.bits() >= 32;
                    note_mention(&mut local_ops, local.0, reducible.then_some(op));
                }
                Action::Atomic(_, _, ref values) => result_is_used = facts.uses_results(step, values.len()),
                Action::End => _ = open.pop(),
                ref action => open.extend(action.label().map(|_| action)),
            }
            sharing.may_wait |= result_is_used && open.iter().any(|action| matches!(action, Action::Loop(_)));
        }
        let mut actions = body.steps().map(|(_, step)| &step.action).chain(program.actions_of_functions());
        sharing.may_deactivate = actions.any(|action| matches!(action, Action::Sparse(SparseOp::Deactivate, _)));
        sharing.locals = body.assigned.iter().map(|local| (*local, local_ops[&local.0])).collect();
        let without_stand_ins = locals.len();
        if !program.options.aliased {
            sharing.demote_atomics(&body, locals);
        }
        if body.space.in_order || (program.options.deterministic && !sharing.is_independent(&body)) {
            locals.truncate(without_stand_ins);
            return Self { may_deactivate: sharing.may_deactivate, ..Self::one_at_a_time(&body) };
        }
        sharing
    }

    fn one_at_a_time(body: &Body<'_>) -> Self {
        let atomics = body.steps().filter(|(_, step)| matches!(step.action, Action::Atomic(..)));
        Self {
            locals: body.assigned.iter().map(|&local| (local, None)).collect(),
            atomics: atomics.map(|(position, _)| (position, Demotion::Private)).collect(),
            in_order: true,
            ..Self::default()
        }
    }

    fn demote_atomics(&mut self, body: &Body<'_>, locals: &mut Vec<LocalInfo>) {
        let invariant = body.invariant_values();
        let mut field_ops = FxHashMap::default();
        // For each field that is written: on which axis every write has each of the loop's indices.
        let mut owners: FxHashMap<u32, Option<SmallVec<[usize; 4]>>> = FxHashMap::default();
        if body.steps().any(|(_, step)| matches!(step.action, Action::Call(..))) {
            for &field in body.program.actions_of_functions().filter_map(Action::cells).flat_map(|cells| &cells.fields)
            {
                field_ops.insert(field, None);
                owners.insert(field, None);
            }
        }
        for (_, step) in body.steps() {
            let Some(cells) = step.action.cells() else { continue };
            let reduction = match &step.action {
                Action::Atomic(op, _, values) => {
                    let is_fixed = cells.indices.iter().chain(&cells.choice).all(|&index| invariant(index));
                    let is_wide = body.program.types[step.result.0 as usize].bits() >= 32;
                    (is_fixed && is_wide && !body.facts.uses_results(step, values.len())).then_some(*op)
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
        for (position, step) in body.steps() {
            let Action::Atomic(op, cells, values) = &step.action else { continue };
            if cells.fields.iter().all(|field| field_ops[field].is_some()) {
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
    label: Label,
    positions: std::ops::Range<usize>,
    space: &'a Space,
    first_value: Value,
    assigned: Vec<Local>,
}

impl<'a> Body<'a> {
    fn at(program: &'a Program, facts: &'a Facts, start: usize) -> Self {
        let Action::Parallel(label, space) = &program.steps[start].action else {
            unreachable!("a parallel loop starts here")
        };
        let mut depth = 1;
        let length = program.steps[start + 1..].iter().take_while(|step| {
            depth += i32::from(step.action.label().is_some()) - i32::from(step.action == Action::End);
            depth > 0
        });
        let positions = start + 1..start + 1 + length.count();
        let first_value = program.steps[start].result;
        let mut body = Self { program, facts, label: *label, positions, space, first_value, assigned: Vec::new() };
        for (_, step) in body.steps() {
            if let Some(local) = step.action.assigned_local()
                && body.is_outside(local)
                && !body.assigned.contains(&local)
            {
                body.assigned.push(local);
            }
        }
        body
    }

    fn steps(&self) -> impl Iterator<Item = (usize, &'a Step)> + use<'a> {
        self.positions.clone().zip(&self.program.steps[self.positions.clone()])
    }

    fn is_outside(&self, local: Local) -> bool {
        self.program.locals[local.0 as usize].before.0 <= self.label.0
    }

    /// Tells the values that are the same in every iteration, and can be worked out again after the loop.
    fn invariant_values(&self) -> impl Fn(Value) -> bool + use<'a> {
        let (first, facts) = (self.first_value.0, self.facts);
        let mut inside = rustc_hash::FxHashSet::default();
        let is_invariant = move |inside: &rustc_hash::FxHashSet<Value>, value: Value| {
            let value = facts.original(value);
            value.0 < first || inside.contains(&value)
        };
        for (_, step) in self.steps() {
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
        }
        move |value| is_invariant(&inside, value)
    }

    /// The axis on which `cells` has each of the loop's indices, if it has them all.
    fn axes_of_indices(&self, cells: &Cells) -> Option<SmallVec<[usize; 4]>> {
        let axis_of = |index: &Value| cells.indices.iter().position(|given| self.facts.original(*given) == *index);
        self.space.identity.iter().map(axis_of).collect()
    }
}
