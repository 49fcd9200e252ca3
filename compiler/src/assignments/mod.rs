//! Rewrites the plain assignments that would needlessly keep a parallel loop in order. A variable from outside may be:
//!
//! - a temporary, which each iteration assigns before it reads it, and which nothing reads afterwards;
//! - a flag, which is the same except that it is only ever given one constant, and may be read afterwards;
//! - a reduction, such as `s = s + x[i]`, which becomes `s += x[i]`.
//!
//! A cell at a constant index, such as `total[None]`, counts as a variable. If any variable is none of these, the loop
//! will run in order, and is left as it is.

mod cells;
mod exposure;
pub(crate) mod reductions;

use std::borrow::Cow;

use fajin_vm::bytecode::{AtomicOp, SHORTEST_STRETCH};
use fajin_vm::{Scalar, ScalarType};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Local, LocalInfo, Program, Space, Step, Value};

pub(crate) fn lower<'p>(program: Cow<'p, Program>, meter: &Meter<'_>) -> Result<Cow<'p, Program>> {
    let heads = loops_that_assign(&program, meter)?;
    if heads.is_empty() {
        return Ok(program);
    }
    let (facts, mut lowered, mut copied) = (Facts::of(&program, meter)?, program.without_steps(), 0);
    for head in heads {
        let Action::Parallel(label, space) = &program.steps[head].action else { continue };
        let end = facts.end_of(*label);
        let old = Loop { program: &program, facts: &facts, meter, label: *label, space, head, end };
        if let Some(Rewritten { before, body, after }) = old.rewrite(&mut lowered)? {
            let [start, finish] = [head, end].map(|position| [program.steps[position].clone()]);
            lowered.steps.extend_from_slice(&program.steps[copied..head]);
            lowered.steps.extend(before.into_iter().chain(start).chain(body).chain(finish).chain(after));
            copied = end + 1;
        }
    }
    lowered.steps.extend_from_slice(&program.steps[copied..]);
    Ok(Cow::Owned(lowered))
}

/// The heads of the parallel loops that assign a local from outside, or a cell at a constant index.
fn loops_that_assign(program: &Program, meter: &Meter<'_>) -> Result<IndexSet<usize, FxBuildHasher>> {
    let (mut heads, mut is_constant) = (IndexSet::default(), vec![false; program.types.len()]);
    let (mut open, mut depth) = (None, 0);
    for (position, step) in program.steps.iter().enumerate() {
        meter.tick(1)?;
        depth += step.action.nesting();
        match (&step.action, open) {
            (Action::Constant(_), _) => is_constant[step.result.0 as usize] = true,
            (Action::Parallel(label, space), _) if !space.in_order => open = Some((position, *label)),
            (Action::End, _) if depth == 0 => open = None,
            (Action::Set(local, _), Some((head, label))) if program.is_outside(*local, label) => _ = heads.insert(head),
            (Action::Store(cells, _), Some((head, _))) if cells.indices.iter().all(|at| is_constant[at.0 as usize]) => {
                heads.insert(head);
            }
            _ => {}
        }
    }
    Ok(heads)
}

struct Loop<'p> {
    program: &'p Program,
    facts: &'p Facts,
    meter: &'p Meter<'p>,
    label: Label,
    space: &'p Space,
    head: usize,
    end: usize,
}

#[derive(Default)]
struct Rewritten {
    before: Vec<Step>,
    body: Vec<Step>,
    after: Vec<Step>,
}

/// What a variable from outside becomes.
enum Fate {
    /// A local of the iteration. For a flag, the loop also notes whether any iteration has assigned it.
    Private { local: Local, raised: Option<Local> },
    /// The variable is updated with this op, and reading it gives this value.
    Reduced(AtomicOp, Value),
}

impl Loop<'_> {
    /// Adds the locals and values that it needs to `lowered`.
    fn rewrite(&self, lowered: &mut Program) -> Result<Option<Rewritten>> {
        let body = || self.program.steps[self.head + 1..self.end].to_vec();
        if let Some(promoted) = cells::promote(self, lowered)?
            && let Some(rewritten) = self.rewrite_variables(promoted, lowered)?
        {
            return Ok(Some(rewritten));
        }
        self.rewrite_variables(Rewritten { body: body(), ..Rewritten::default() }, lowered)
    }

    fn rewrite_variables(&self, mut steps: Rewritten, lowered: &mut Program) -> Result<Option<Rewritten>> {
        let set_outside = |step: &Step| match step.action {
            Action::Set(local, _) if lowered.is_outside(local, self.label) => Some(local),
            _ => None,
        };
        let assigned: IndexSet<_, FxBuildHasher> = steps.body.iter().filter_map(set_outside).collect();
        if assigned.is_empty() {
            return Ok(None);
        }
        let carried = exposure::first_reads(&steps.body, self.facts, self.meter)?;
        let rest = &self.program.steps[self.end + 1..self.facts.first_function];
        let read_later = exposure::first_reads(rest, self.facts, self.meter)?;
        let reduced: FxHashSet<_> = assigned.iter().copied().filter(|local| carried.contains(local)).collect();
        let Some(ops) =
            reductions::find(lowered, self.facts, &steps.body, &reduced, self.may_reorder_floats(), self.meter)?
        else {
            return Ok(None);
        };

        let (mut fates, constants) = (FxHashMap::default(), self.only_constants(&steps.body));
        let site = self.program.steps[self.head].site;
        for local in assigned {
            let is_cell = local.0 as usize >= self.program.locals.len();
            let mut around = Around { lowered, steps: &mut steps, label: self.label, site };
            let fate = match (ops.get(&local), constants[&local]) {
                (Some(&op), _) => around.reduction(local, op),
                (None, _) if !is_cell && !read_later.contains(&local) => around.private(local, None),
                (None, Some(constant)) => around.flag(local, constant),
                (None, None) => return Ok(None),
            };
            fates.insert(local, fate);
        }
        steps.body = apply(steps.body, &fates, lowered);
        Ok(Some(steps))
    }

    /// For each local that the steps change, the one constant that they ever put in it.
    fn only_constants(&self, steps: &[Step]) -> FxHashMap<Local, Option<Scalar>> {
        let mut constants = FxHashMap::<Local, Option<Scalar>>::default();
        for step in steps {
            let Some(local) = step.action.assigned_local() else { continue };
            let constant = match step.action {
                Action::Set(_, value) => self.facts.constant(self.program, value),
                _ => None,
            };
            constants
                .entry(local)
                .and_modify(|agreed| _ = agreed.take_if(|it| Some(*it) != constant))
                .or_insert(constant);
        }
        constants
    }

    /// A sum of floats rounds in another order as a reduction. A short loop has too little to gain from that.
    fn may_reorder_floats(&self) -> bool {
        let count = self.facts.iterations(self.program, self.space);
        self.program.options.fast_math && count.is_none_or(|count| count > SHORTEST_STRETCH)
    }
}

/// Adds steps before and after a loop.
struct Around<'a> {
    lowered: &'a mut Program,
    steps: &'a mut Rewritten,
    label: Label,
    site: u32,
}

impl Around<'_> {
    fn before(&mut self, action: Action, ty: ScalarType) -> Value {
        self.lowered.append(&mut self.steps.before, action, ty, self.site)
    }

    fn reduction(&mut self, local: Local, op: AtomicOp) -> Fate {
        let ty = self.lowered.locals[local.0 as usize].ty;
        // An extreme may take in its first value again and again, and `if x > m` must compare with something.
        let is_extreme = matches!(op, AtomicOp::Min | AtomicOp::Max);
        Fate::Reduced(
            op,
            self.before(if is_extreme { Action::Get(local) } else { Action::Constant(op.identity(ty)) }, ty),
        )
    }

    fn private(&mut self, outer: Local, raised: Option<Local>) -> Fate {
        let inside = LocalInfo { before: Label(self.label.0 + 1), ..self.lowered.locals[outer.0 as usize] };
        Fate::Private { local: self.lowered.new_local(inside), raised }
    }

    fn flag(&mut self, local: Local, constant: Scalar) -> Fate {
        let (raised, site) = (self.lowered.new_local(LocalInfo { ty: ScalarType::I32, before: self.label }), self.site);
        let (mut after, ty) = (Vec::new(), constant.ty());
        let mut make = |action, ty| self.lowered.append(&mut after, action, ty, site);
        let count = make(Action::Get(raised), ScalarType::I32);
        let choice =
            [(Action::Cast(count), ScalarType::U1), (Action::Constant(constant), ty), (Action::Get(local), ty)];
        let choice = choice.map(|(action, ty)| make(action, ty));
        let last = make(Action::Select(choice), ty);
        make(Action::Set(local, last), ty);
        self.steps.after.splice(..0, after);
        self.private(local, Some(raised))
    }
}

fn apply(body: Vec<Step>, fates: &FxHashMap<Local, Fate>, lowered: &mut Program) -> Vec<Step> {
    let mut steps = Vec::with_capacity(body.len());
    for mut step in body {
        let (Action::Get(local) | Action::Set(local, _) | Action::Update(_, local, _)) = &mut step.action else {
            steps.push(step);
            continue;
        };
        match (fates.get(local), *local) {
            (Some(&Fate::Private { local: private, raised }), _) => {
                *local = private;
                if let (Some(raised), Action::Set(..)) = (raised, &step.action) {
                    let mut make = |action| lowered.append(&mut steps, action, ScalarType::I32, step.site);
                    let one = make(Action::Constant(Scalar::from_int(ScalarType::I32, 1)));
                    make(Action::Update(AtomicOp::Or, raised, one));
                }
            }
            (Some(&Fate::Reduced(op, first)), local) => match step.action {
                Action::Get(_) => step.action = Action::Cast(first),
                Action::Set(_, value) => {
                    lowered.append(
                        &mut steps,
                        Action::Update(op, local, value),
                        lowered.types[value.0 as usize],
                        step.site,
                    );
                    continue;
                }
                _ => {}
            },
            (None, _) => {}
        }
        steps.push(step);
    }
    steps
}
