//! Makes one loop of a sweep in place that is written as two, so that it can take the skewed form.
//!
//! The rows of such a sweep wait for each other, and so do the cells of a row, so neither loop can have lanes alone.
//! The new loop runs on one thread, since a row must not be shared between two.

use std::borrow::Cow;

use fajin_vm::ScalarType;
use fajin_vm::bytecode::SHORTEST_STRETCH;
use rustc_hash::FxHashSet;

use crate::dependence::{Dependence, FreeAtomics, Tie};
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, BinaryOp, Label, Program, Space, Step, Value};
use crate::sweep::{SMALLEST_SKEWED, row_loop};

/// A sweep with more rows could keep over two threads busy, and those would gain more than skewing does.
const MOST_ROWS: u64 = 2 * SHORTEST_STRETCH;
/// Each try copies the program.
const MOST_TRIES: usize = 8;

pub(crate) fn collapse<'p>(mut program: Cow<'p, Program>, meter: &Meter<'_>) -> Result<Cow<'p, Program>> {
    if program.options.strict || !program.steps.iter().any(|step| matches!(step.action, Action::Range(..))) {
        return Ok(program);
    }
    let (mut facts, mut tries) = (Facts::of(&program, meter)?, 0);
    // From the last, so that a change moves none that is still to come.
    for head in (0..facts.first_function).rev() {
        let Some(nest) = Nest::at(&program, &facts, head, meter)?.filter(|_| tries < MOST_TRIES) else { continue };
        tries += 1;
        let is_tied = |head| {
            Dependence::of(&program, &facts, head, FreeAtomics::All, meter).map(|it| matches!(it.tie, Tie::Memory(_)))
        };
        if is_tied(nest.head)? && is_tied(nest.inner)? {
            let collapsed = nest.rewritten(&program, meter)?;
            let its_facts = Facts::of(&collapsed, meter)?;
            if Dependence::skew(
                &collapsed,
                &its_facts,
                (head + nest.hoisted.len(), None),
                FreeAtomics::Only(&|_| false),
                meter,
            )?
            .is_some()
            {
                (program, facts) = (Cow::Owned(collapsed), its_facts);
            }
        }
    }
    Ok(program)
}

/// A parallel loop whose whole body is a serial one, with the same bounds in each iteration.
struct Nest {
    head: usize,
    inner: usize,
    inner_end: usize,
    /// The steps before the inner loop that are the same in each iteration.
    hoisted: Vec<usize>,
}

impl Nest {
    fn at(program: &Program, facts: &Facts, head: usize, meter: &Meter<'_>) -> Result<Option<Self>> {
        let Action::Parallel(outer, space) = &program.steps[head].action else { return Ok(None) };
        let &[(start, end)] = &space.bounds[..] else { return Ok(None) };
        let [start, end] = [start, end].map(|bound| facts.constant(program, bound).map(|bound| bound.to_int()));
        let is_few = end.is_some_and(|end| end - start.unwrap_or(0) <= MOST_ROWS.into());
        let is_plain = space.field.is_none() && !space.in_order && !space.is_descending && space.only_if.is_none();
        if !is_few || !is_plain || space.identity != [program.steps[head].result] {
            return Ok(None);
        }
        let (mut hoisted, mut invariant) = (Vec::new(), FxHashSet::default());
        for (position, step) in program.steps.iter().enumerate().skip(head + 1) {
            meter.tick(1)?;
            let is_invariant = |value: &Value| facts.position_of(*value) < head || invariant.contains(value);
            match &step.action {
                Action::Set(local, _) if facts.is_copy(*local) && !program.is_outside(*local, *outer) => continue,
                Action::Constant(_) | Action::Extent(_) => {}
                Action::Get(local) if facts.is_copy(*local) && program.is_outside(*local, *outer) => {}
                Action::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) if [a, b].into_iter().all(is_invariant) => {}
                Action::Range(label, from, to) if [from, to].into_iter().all(is_invariant) => {
                    let nest = Self { head, inner: position, inner_end: facts.end_of(*label), hoisted };
                    let is_whole_body = nest.inner_end + 1 == facts.end_of(*outer);
                    meter.spend(nest.inner_end - position)?;
                    let is_fit = is_whole_body
                        && nest.is_a_sweep(program, [*outer, *label])
                        && !nest.repeats_a_sweep(program, facts, meter)?;
                    return Ok(is_fit.then_some(nest));
                }
                _ => break,
            }
            hoisted.push(position);
            invariant.insert(step.result);
        }
        Ok(None)
    }

    /// Whether it reads a field that it stores into, and does nothing that would show its new shape.
    fn is_a_sweep(&self, program: &Program, labels @ [_, inner]: [Label; 2]) -> bool {
        let body = &program.steps[self.inner + 1..self.inner_end];
        let shows_shape = |step: &Step| match &step.action {
            Action::Exit(label) => labels.contains(label),
            Action::Random(_) | Action::Call(..) | Action::Sparse(..) => true,
            action => action.assigned_local().is_some_and(|local| program.is_outside(local, inner)),
        };
        let stored = FxHashSet::from_iter(body.iter().flat_map(|step| program.fields_written_by(&step.action)));
        let rereads = |step: &Step| matches!(&step.action, Action::Load(cells) if stored.contains(&cells.fields[0]));
        let is_narrow = |position: &usize| program.types[program.steps[*position].result.0 as usize] == ScalarType::I32;
        [self.head, self.inner].iter().all(is_narrow) && body.iter().any(rereads) && !body.iter().any(shows_shape)
    }

    /// Whether its inner loop and a third are themselves a sweep, which is then the one to skew.
    fn repeats_a_sweep(&self, program: &Program, facts: &Facts, meter: &Meter<'_>) -> Result<bool> {
        let may_be_long = |head: usize| {
            let Action::Range(_, start, end) = program.steps[head].action else { unreachable!("it is a range") };
            let [start, end] = [start, end].map(|bound| facts.constant(program, bound).map(|it| it.to_int()));
            start.zip(end).is_none_or(|(start, end)| end - start >= SMALLEST_SKEWED.into())
        };
        Ok(row_loop(program, facts, self.inner, meter)?.is_some_and(|row| may_be_long(self.inner) && may_be_long(row)))
    }

    fn rewritten(&self, program: &Program, meter: &Meter<'_>) -> Result<Program> {
        let (head, inner, mut new) = (&program.steps[self.head], &program.steps[self.inner], program.without_steps());
        let (Action::Parallel(label, space), &Action::Range(_, from, to)) = (&head.action, &inner.action) else {
            unreachable!("a nest opens with these")
        };
        let [row, column] = [0, 1].map(|number| Value(new.types.len() as u32 + number));
        new.types.extend([ScalarType::I32; 2]);
        let bounds = vec![space.bounds[0], (from, to)];
        let space = Space { bounds, identity: vec![row, column], takes_one_thread: true, ..space.clone() };

        let before = (0..self.head).chain(self.hoisted.iter().copied());
        new.steps.extend(before.map(|position| program.steps[position].clone()));
        new.steps.push(Step { action: Action::Parallel(*label, space), result: row, site: head.site });
        let is_kept = |position: &usize| *position != self.inner && self.hoisted.binary_search(position).is_err();
        for mut step in (self.head + 1..self.inner_end).filter(is_kept).map(|position| program.steps[position].clone())
        {
            step.action.replace_operands(|value| match value {
                _ if value == head.result => row,
                _ if value == inner.result => column,
                _ => value,
            });
            new.steps.push(step);
        }
        new.steps.extend_from_slice(&program.steps[self.inner_end + 1..]);
        new.renumber(meter).map(|()| new)
    }
}
