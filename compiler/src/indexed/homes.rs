//! Chooses the locals that live on the tape. The entries of a vector or a matrix have neighbouring numbers, and keep
//! their distances there.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::meter::{Meter, Result};
use crate::staged::{Action, Indexed, Label, Local, Program, Value};

/// Selecting among fewer entries costs less than a gather or a scatter.
const FEWEST_ENTRIES: usize = 12;

#[derive(Default)]
pub(super) struct Homes(FxHashMap<Local, u32>);

impl Homes {
    /// The cell that an index out of range leads to.
    pub const SPARE: u32 = 0;

    pub fn of(program: &Program, is_constant: impl Fn(Value) -> bool, meter: &Meter<'_>) -> Result<Self> {
        let (mut homes, mut spans) = (Self::default(), Vec::<(RangeInclusive<u32>, bool)>::new());
        let mut accesses = Vec::new();
        for indexed in program.steps.iter().filter_map(|step| step.action.indexed()) {
            meter.tick(indexed.locals.len())?;
            accesses.push((span(indexed), indexed));
        }
        fajin_vm::sorting::sort_by_key(&mut accesses, |(span, _)| *span.start());
        let mut is_fit = fit_locals(program, meter)?;
        for (span, indexed) in accesses {
            meter.tick(indexed.locals.len())?;
            let gains = indexed.locals.len() >= FEWEST_ENTRIES && !is_constant(indexed.position);
            let gap = |pair: &[Local]| pair[1].0.wrapping_sub(pair[0].0);
            is_fit[*span.start() as usize] &=
                indexed.locals.len() > 1 && indexed.locals.windows(2).all(|pair| gap(pair) == gap(&indexed.locals));
            match spans.last_mut().filter(|(last, _)| last.contains(span.start())) {
                Some((last, any_gains)) => {
                    (*last, *any_gains) = (*last.start()..=*last.end().max(span.end()), *any_gains || gains)
                }
                None => spans.push((span, gains)),
            }
        }
        let moved =
            spans.into_iter().filter(|(span, gains)| *gains && span.clone().all(|local| is_fit[local as usize]));
        homes.0.extend(moved.flat_map(|(span, _)| span.map(Local)).zip(Self::SPARE + 1..));
        Ok(homes)
    }

    pub fn cell(&self, local: Local) -> Option<u32> {
        self.0.get(&local).copied()
    }
}

fn span(indexed: &Indexed) -> RangeInclusive<u32> {
    let numbers = || indexed.locals.iter().map(|local| local.0);
    numbers().min().unwrap_or(0)..=numbers().max().unwrap_or(0)
}

/// A local is fit if it is certainly set before it is used, and is then only read and set, by code that has one tape.
fn fit_locals(program: &Program, meter: &Meter<'_>) -> Result<Vec<bool>> {
    let mut is_fit = vec![None; program.locals.len()];
    if program.steps.iter().any(|step| matches!(step.action, Action::Push(..))) {
        return Ok(vec![false; is_fit.len()]);
    }
    let mut open: Vec<&Action> = Vec::new();
    for action in program.steps.iter().map(|step| &step.action) {
        let locals = match action {
            Action::Get(local) | Action::Set(local, _) | Action::Update(_, local, _) => std::slice::from_ref(local),
            _ => action.indexed().map_or(&[][..], |indexed| &indexed.locals),
        };
        meter.tick(1 + locals.len())?;
        for local in locals {
            let is_inside = |label: Label| label.0 < program.locals[local.0 as usize].before.0;
            let has_tape = match open.first() {
                Some(Action::Parallel(label, _)) => is_inside(*label),
                first => !matches!(first, Some(Action::Function(_))),
            };
            let is_certainly_set = matches!(action, Action::Set(..))
                && open.last().and_then(|action| action.label()).is_none_or(is_inside);
            *is_fit[local.0 as usize].get_or_insert(is_certainly_set) &=
                has_tape && !matches!(action, Action::Update(..));
        }
        open.extend(action.label().map(|_| action));
        open.pop_if(|_| matches!(action, Action::End));
    }
    Ok(is_fit.into_iter().map(|is_fit| is_fit == Some(true)).collect())
}
