//! Keeps in locals the cells that a loop reads and assigns at constant indices.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::{Loop, Rewritten};
use crate::meter::Result;
use crate::staged::{Action, Cells, LocalInfo, Program, Step, Value};

#[derive(Default)]
struct Uses {
    is_stored: bool,
    is_read: bool,
    /// Whether its index moves, or it has an update that a variable cannot have.
    is_unfit: bool,
}

/// `None` if the loop has no such cells.
pub(super) fn promote(old: &Loop<'_>, lowered: &mut Program) -> Result<Option<Rewritten>> {
    let (program, body) = (old.program, &old.program.steps[old.head + 1..old.end]);
    let mut fields = FxHashMap::<u32, Uses>::default();
    for step in body {
        old.meter.tick(step.weight())?;
        let Some(cells) = step.action.cells() else { continue };
        let (moves, is_stored) =
            (old.facts.fixed_index(program, cells).is_none(), matches!(step.action, Action::Store(..)));
        for &field in &cells.fields {
            let uses = fields.entry(field).or_default();
            uses.is_unfit |= moves || matches!(step.action, Action::Atomic(op, ..) if !op.reduces());
            *if is_stored { &mut uses.is_stored } else { &mut uses.is_read } = true;
        }
    }
    fields.retain(|_, uses| uses.is_stored && uses.is_read && !uses.is_unfit);
    let has_call = body.iter().any(|step| matches!(step.action, Action::Call(..)));
    if fields.is_empty() || has_call || program.options.aliasing.is_possible() {
        return Ok(None);
    }

    let (mut steps, mut locals) = (Rewritten::default(), IndexMap::<_, _, FxBuildHasher>::default());
    for step in body {
        let is_promoted = |cells: &&Cells| cells.fields.iter().any(|field| fields.contains_key(field));
        let Some(cells) = step.action.cells().filter(is_promoted) else {
            steps.body.push(step.clone());
            continue;
        };
        let indices = old.facts.fixed_index(program, cells).expect("its field never moves");
        let index: SmallVec<[_; 2]> = indices.iter().map(|&index| old.facts.constant(program, index)).collect();
        for (number, &field) in cells.fields.iter().enumerate() {
            let (cell, ty) = (
                Cells { fields: smallvec![field], indices: indices.clone(), choice: None },
                program.fields[field as usize].leaf.ty,
            );
            let keep = || {
                let local = lowered.new_local(LocalInfo { ty, before: old.label });
                let first = lowered.append(&mut steps.before, Action::Load(cell.clone()), ty, step.site);
                lowered.append(&mut steps.before, Action::Set(local, first), ty, step.site);
                let last = lowered.append(&mut steps.after, Action::Get(local), ty, step.site);
                lowered.append(&mut steps.after, Action::Store(cell.clone(), smallvec![last]), ty, step.site);
                local
            };
            let local = fields.contains_key(&field).then(|| *locals.entry((field, index.clone())).or_insert_with(keep));
            let action = match (&step.action, local) {
                (Action::Store(_, values), Some(local)) => Action::Set(local, values[number]),
                (Action::Store(_, values), None) => Action::Store(cell, smallvec![values[number]]),
                (Action::Atomic(op, _, values), Some(local)) => Action::Update(*op, local, values[number]),
                (Action::Atomic(op, _, values), None) => Action::Atomic(*op, cell, smallvec![values[number]]),
                (_, Some(local)) => Action::Get(local),
                (_, None) => Action::Load(cell),
            };
            steps.body.push(Step { action, result: Value(step.result.0 + number as u32), site: step.site });
        }
    }
    Ok(Some(steps))
}
