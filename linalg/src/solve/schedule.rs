//! Cuts the panels into *branches*, which threads can solve side by side, and the *trunk*, which is the rest.
//!
//! A panel's parent is the first one that it changes, and it changes only its ancestors. So a subtree touches only its
//! own unknowns and the rows below its root. In the vector that a solve works on, each branch has *stand-ins* for those
//! rows, right after its unknowns, and so has a stretch to itself.
//!
//! Invariant: the cut depends on the pattern alone, so the threads change no bit.

use std::ops::Range;

use fajin_script::{Interp, Result};

use super::analysis::Analysis;
use crate::memory::{collected, filled, with_room};

/// A branch has at most one in so many of the factor's values. More branches would leave more to the trunk.
const SHARES: usize = 4;
/// One with fewer values is solved before another thread would wake.
const FEWEST_VALUES: usize = 1 << 15;

#[derive(Default)]
pub struct Schedule {
    /// Of the vector.
    pub length: usize,
    /// Where each unknown is in it, in the matrix's order.
    pub places: Vec<u32>,
    pub trunk: Vec<Part>,
    pub branches: Vec<Branch>,
}

/// Neighbouring panels, whose unknowns are neighbours too.
pub struct Part {
    pub panels: Range<usize>,
    /// Those of its unknowns.
    pub places: Range<usize>,
    /// Those of the rows below each panel in turn.
    pub below: Vec<u32>,
}

pub struct Branch {
    /// Its places count from the start of its stretch.
    pub part: Part,
    pub stretch: Range<usize>,
    /// The place in the trunk for each of its stand-ins.
    pub outer_places: Vec<u32>,
}

impl Schedule {
    pub fn of(interp: &Interp, analysis: &Analysis) -> Result<Self> {
        let (mut schedule, mut end) = (Self::default(), analysis.panel_count());
        let subtrees = subtrees_to_share(interp, analysis)?;
        let below_root = |panels: &Range<usize>| analysis.panel(panels.end - 1).below;
        schedule.length = analysis.owners.len() + subtrees.iter().map(|panels| below_root(panels).len()).sum::<usize>();
        // By the step that eliminates an unknown. A panel's rows come after it, so these are filled from the last.
        let mut places = filled(interp, analysis.owners.len(), 0)?;
        let (mut in_branch, mut room) = (filled(interp, places.len(), 0)?, schedule.length);
        for panels in subtrees.into_iter().map(Some).chain([None]) {
            let trunk = panels.as_ref().map_or(0, |panels| panels.end)..end;
            let part = Part::of(interp, analysis, trunk, room, &mut places)?;
            room = part.places.start;
            schedule.trunk.push(part);
            let Some(panels) = panels else { break };

            let (columns, outer_rows) = (analysis.columns_of(&panels), below_root(&panels));
            let stretch = room - outer_rows.len() - columns.len()..room;
            (end, room) = (panels.start, stretch.start);
            outer_rows.iter().zip(columns.len() as u32..).for_each(|(&row, place)| in_branch[row as usize] = place);
            let part = Part::of(interp, analysis, panels, columns.len(), &mut in_branch)?;
            columns.zip(stretch.start as u32..).for_each(|(step, place)| places[step] = place);
            let outer_places = collected(interp, outer_rows.iter().map(|&row| places[row as usize]))?;
            schedule.branches.push(Branch { part, stretch, outer_places });
        }
        schedule.trunk.reverse();
        schedule.branches.reverse();
        schedule.places = collected(interp, analysis.order.steps.iter().map(|&step| places[step as usize]))?;
        Ok(schedule)
    }
}

impl Part {
    /// Gives its unknowns the `places` that stop at `end`. All later rows that it has must have theirs.
    fn of(interp: &Interp, analysis: &Analysis, panels: Range<usize>, end: usize, places: &mut [u32]) -> Result<Self> {
        let columns = analysis.columns_of(&panels);
        let own = end - columns.len()..end;
        columns.zip(own.clone()).for_each(|(step, place)| places[step] = place as u32);
        let lists = || panels.clone().map(|number| analysis.panel(number).below);
        let mut below = with_room(interp, lists().map(<[_]>::len).sum())?;
        lists().for_each(|rows| below.extend(rows.iter().map(|&row| places[row as usize])));
        Ok(Self { panels, places: own, below })
    }
}

#[derive(Clone, Copy)]
struct Subtree {
    first: usize,
    panels: usize,
    values: usize,
}

/// The panels of each, from the last. They are the largest that are small enough, and have no others among their panels.
fn subtrees_to_share(interp: &Interp, analysis: &Analysis) -> Result<Vec<Range<usize>>> {
    let (sizes, mut chosen) = (FEWEST_VALUES..=analysis.value_count() / SHARES, Vec::new());
    if sizes.is_empty() {
        return Ok(chosen);
    }
    let alone = |number: usize| {
        let panel = analysis.panel(number);
        Subtree { first: number, panels: 1, values: panel.width * panel.height() }
    };
    let mut subtrees = collected(interp, (0..analysis.panel_count()).map(alone))?;
    for (number, panel) in analysis.panels().enumerate() {
        let Some(&row) = panel.below.first() else { continue };
        let (own, parent) = (subtrees[number], &mut subtrees[analysis.owners[row as usize] as usize]);
        parent.first = parent.first.min(own.first);
        parent.panels += own.panels;
        parent.values += own.values;
    }
    while let Some(&Subtree { first, panels, values }) = subtrees.last() {
        if subtrees.len() - first == panels && sizes.contains(&values) {
            chosen.push(first..subtrees.len());
            subtrees.truncate(first);
        } else {
            subtrees.pop();
        }
    }
    Ok(chosen)
}
