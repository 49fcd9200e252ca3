//! Writes a program with each group of loops as one.

use rustc_hash::FxHashMap;

use super::Loop;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Program, Step};

/// Also gives the positions at which the fused loops open.
pub(super) fn rewrite(program: &Program, groups: &[&[Loop<'_>]], meter: &Meter<'_>) -> Result<(Program, Vec<usize>)> {
    let (mut fused, mut heads, mut copied) = (program.without_steps(), Vec::new(), 0);
    for group in groups {
        let first = &group[0];
        meter.spend(group[group.len() - 1].end - copied)?;
        fused.steps.extend_from_slice(&program.steps[copied..first.head]);
        for [previous, next] in group.array_windows() {
            fused.steps.extend_from_slice(&program.steps[previous.end + 1..next.head]);
            // What was declared between the loops is now outside all of them.
            for step in &program.steps[previous.end + 1..next.end] {
                let local =
                    if let Action::Get(local) = step.action { Some(local) } else { step.action.assigned_local() };
                if let Some(local) = local.filter(|&local| program.is_outside(local, next.label)) {
                    let before = &mut fused.locals[local.0 as usize].before;
                    before.0 = before.0.min(first.label.0);
                }
            }
        }
        heads.push(fused.steps.len());
        fused.steps.push(head(program, group));
        fused.steps.extend_from_slice(&program.steps[first.body()]);
        for later in &group[1..] {
            let indices = |of: &Loop<'_>| {
                Vec::from_iter(program.results_of(&program.steps[of.head]).chain(of.space.identity.clone()))
            };
            let shared = FxHashMap::from_iter(indices(later).into_iter().zip(indices(first)));
            fused.steps.extend(program.steps[later.body()].iter().cloned().map(|mut step| {
                step.action.replace_operands(|value| shared.get(&value).copied().unwrap_or(value));
                step
            }));
        }
        copied = group[group.len() - 1].end;
    }
    fused.steps.extend_from_slice(&program.steps[copied..]);
    fused.renumber(meter)?;
    Ok((fused, heads))
}

/// The first loop's, with the random numbers of the one that draws any.
fn head(program: &Program, group: &[Loop<'_>]) -> Step {
    let draws = |of: &&Loop<'_>| program.steps[of.body()].iter().any(|step| matches!(step.action, Action::Random(_)));
    let mut step = program.steps[group[0].head].clone();
    if let (Action::Parallel(_, space), Some(drawing)) = (&mut step.action, group.iter().find(draws)) {
        space.stream = drawing.space.stream;
    }
    step
}
