//! Fuses neighbouring parallel loops over the same cells, so that those pass through the caches once.
//!
//! A loop may join the one before it if each iteration needs only what the same iteration of that one did: `footprint`
//! decides that, with indices that `numbering` has found equal. The steps between the two move in front of both. A loop
//! that may print or fault is never fused, as its order would show, and nor is one with an inner loop, which does not
//! wait for memory. `dependence` has the last word: every fused loop must be free of ties.

mod footprint;
mod numbering;
mod rewriting;

use std::borrow::Cow;
use std::ops::Range;

use footprint::Footprint;
use numbering::{Number, Numbering};
use smallvec::SmallVec;

use crate::dependence::{Dependence, FreeAtomics, Tie};
use crate::facts::Facts;
use crate::meter::{Meter, Result};
use crate::staged::{Action, Label, Program, Space};

/// A longer body has enough to do while it waits for memory, and would wait longer for its machine code.
const MOST_STEPS: usize = 2000;
/// With more arrays in flight, they evict each other and the prefetcher loses track of them.
const MOST_SLOTS: usize = 16;

/// A parallel loop with only arithmetic, branches and accesses to dense fields in it.
#[derive(Clone)]
struct Loop<'p> {
    label: Label,
    space: &'p Space,
    head: usize,
    end: usize,
}

impl Loop<'_> {
    fn body(&self) -> Range<usize> {
        self.head + 1..self.end
    }
}

pub(crate) fn fuse<'p>(program: Cow<'p, Program>, meter: &Meter<'_>) -> Result<Cow<'p, Program>> {
    if program.options.strict || program.options.aliasing.is_possible() {
        return Ok(program);
    }
    let rows = rows_of_neighbours(&program, meter)?;
    if rows.is_empty() {
        return Ok(program);
    }
    let facts = Facts::of(&program, meter)?;
    let (mut numbering, mut groups) = (Numbering::new(&program, &facts, meter)?, Vec::new());
    for mut row in rows.iter().map(Vec::as_slice) {
        while !row.is_empty() {
            let group = row.split_off(..fusable_count(row, &mut numbering, meter)?.max(1));
            groups.extend(group.filter(|group| group.len() > 1));
        }
    }
    if groups.is_empty() {
        return Ok(program);
    }
    let (fused, heads) = rewriting::rewrite(&program, &groups, meter)?;
    let facts = Facts::of(&fused, meter)?;
    for head in heads {
        let Dependence { tie: Tie::None, test: None } = Dependence::of(&fused, &facts, head, FreeAtomics::All, meter)?
        else {
            return Ok(program);
        };
    }
    Ok(Cow::Owned(fused))
}

/// The runs of two or more plain loops, with nothing but plain steps between them.
fn rows_of_neighbours<'p>(program: &'p Program, meter: &Meter<'_>) -> Result<Vec<Vec<Loop<'p>>>> {
    let (mut rows, mut row, mut open, mut depth) = (Vec::new(), Vec::new(), None, 0);
    for (position, step) in program.steps.iter().enumerate() {
        meter.tick(1)?;
        depth += step.action.nesting();
        let is_plain = match &step.action {
            Action::Parallel(label, space) => {
                open = Some(Loop { label: *label, space, head: position, end: position });
                space.field.is_none() && !space.in_order && space.only_if.is_none()
            }
            Action::End if depth == 0 => open.take().map(|open| row.push(Loop { end: position, ..open })).is_some(),
            Action::Block(_) | Action::If(..) | Action::Else | Action::End | Action::Exit(_) | Action::Random(_) => {
                open.is_some()
            }
            Action::Load(cells) | Action::Store(cells, _) | Action::Atomic(_, cells, _) => {
                program.fields[cells.fields[0] as usize].leaf.gates.is_empty()
            }
            Action::Parameter(_) | Action::Get(_) | Action::Set(..) | Action::Update(..) => true,
            action => action.is_arithmetic(),
        };
        if !is_plain {
            open = None;
            rows.extend((row.len() > 1).then(|| std::mem::take(&mut row)));
            row.clear();
        }
    }
    Ok(rows)
}

/// How many loops from the start of a row can be one, and gain by it.
fn fusable_count(row: &[Loop<'_>], numbering: &mut Numbering<'_>, meter: &Meter<'_>) -> Result<usize> {
    let (program, first) = (numbering.program, &row[0]);
    // The first loop's indices will serve the others, so they must exist all through it.
    let first_branch = first.body().find(|&position| program.steps[position].action.label().is_some());
    let is_early = |&index| numbering.facts.position_of(index) < first_branch.unwrap_or(first.end);
    if !first.space.identity.iter().all(is_early) {
        return Ok(0);
    }
    let Some(mut footprint) = Footprint::of(first, numbering, meter)? else { return Ok(0) };
    let cells = cells_visited(first.space, numbering);
    for (count, [previous, next]) in (1..).zip(row.array_windows()) {
        let between = &program.steps[previous.end + 1..next.head];
        meter.spend(between.len())?;
        let may_join = next.end - first.head <= MOST_STEPS
            && cells_visited(next.space, numbering) == cells
            && between.iter().all(|step| footprint.lets_pass(step, numbering));
        let other = if may_join { Footprint::of(next, numbering, meter)? } else { None };
        let joined = other.filter(|other| footprint.shares_a_field(other)).and_then(|other| footprint.joined(other));
        match joined.filter(|joined| joined.slot_count(program) <= MOST_SLOTS) {
            Some(joined) => footprint = joined,
            None => return Ok(count),
        }
    }
    Ok(row.len())
}

/// Equal for loops whose iterations have the same indices in the same order.
fn cells_visited(space: &Space, numbering: &mut Numbering<'_>) -> [SmallVec<[Number; 6]>; 2] {
    let bounds = space.bounds.iter().flat_map(|&(start, end)| [start, end]).map(|bound| numbering.of(bound)).collect();
    [bounds, space.identity.iter().map(|&index| numbering.of(index)).collect()]
}
