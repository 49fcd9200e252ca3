//! Keeps a cell in a register while a serial loop adds into it, as in `for k in range(n): c[i, j] += ...`.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Cells, Label, Local, LocalInfo, Program};

/// An atomic that runs in every iteration, at one index, and is all that touches its fields in the loop.
#[derive(Clone)]
pub(super) struct Accumulation {
    pub position: usize,
    /// With indices that exist before the loop.
    pub cells: Cells,
    pub stand_ins: SmallVec<[Local; 4]>,
}

/// For the counted loop that opens at `start`. Adds the stand-ins to `locals`.
pub(super) fn find(
    program: &Program,
    facts: &Facts,
    (start, label): (usize, Label),
    is_private: impl Fn(usize) -> bool,
    locals: &mut Vec<LocalInfo>,
    meter: &Meter<'_>,
) -> Result<Vec<Accumulation>> {
    let (mut found, mut depth) = (Vec::new(), 0);
    let (mut mentioned, mut shared) = (FxHashSet::default(), FxHashSet::default());
    for (position, step) in program.steps.iter().enumerate().skip(start + 1) {
        meter.spend(step.weight())?;
        depth += step.action.nesting();
        match &step.action {
            _ if depth < 0 => break,
            Action::Call(..) => return Ok(Vec::new()),
            Action::Exit(target) if target.0 < label.0 => return Ok(Vec::new()),
            Action::Atomic(op, cells, _)
                if depth == 0 && op.reduces() && is_private(position) && !facts.uses_results(program, step) =>
            {
                let indices = cells.indices.iter().map(|&index| facts.original(index)).collect();
                found.push((position, Cells { indices, ..cells.clone() }));
            }
            _ => {}
        }
        let fields = step.action.cells().into_iter().flat_map(|cells| &cells.fields);
        shared.extend(fields.filter(|&&field| !mentioned.insert(field)).copied());
    }
    let is_fit = |(_, cells): &(usize, Cells)| {
        let is_fixed =
            cells.choice.is_none() && cells.indices.iter().all(|index| index.0 < program.steps[start].result.0);
        let field = &program.fields[cells.fields[0] as usize];
        is_fixed
            && field.leaf.gates.is_empty()
            && !field.leaf.shares_words()
            && !program.options.aliasing.is_possible()
            && cells.fields.iter().all(|field| !shared.contains(field))
    };
    let with_stand_ins = |(position, cells): (usize, Cells)| {
        let first = locals.len() as u32;
        locals.extend(
            cells.fields.iter().map(|&field| LocalInfo { ty: program.fields[field as usize].leaf.ty, before: label }),
        );
        Accumulation { position, cells, stand_ins: (first..locals.len() as u32).map(Local).collect() }
    };
    Ok(found.into_iter().filter(is_fit).map(with_stand_ins).collect())
}
