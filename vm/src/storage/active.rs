//! The active cells of a field as stretches of its blocks, for work that takes many at a time.

use std::ops::Range;

use super::{Arena, GateKind, Leaf};

/// A block's cells are numbered in the order of their digits. A block is named by its distance from the arena's base.
pub(crate) struct ActiveCells<'a> {
    arena: &'a Arena,
    leaf: &'a Leaf,
    /// Where a block has the flags that decide, and how many cells each stands for.
    flags: Option<(usize, usize)>,
}

impl<'a> ActiveCells<'a> {
    pub fn of(arena: &'a Arena, leaf: &'a Leaf) -> Self {
        let last = leaf.gates.last().filter(|gate| gate.kind == GateKind::Flag);
        Self { arena, leaf, flags: last.map(|gate| (gate.offset as usize, cells_from(leaf, gate.digits))) }
    }

    /// Visits each active block with the digits that lead to it, and the count of its cells. A list ends at its length.
    pub fn each_block(&self, visit: &mut dyn FnMut(&[u32], isize, usize)) {
        let (leaf, (block, outer)) = (self.leaf, self.leaf.last_block());
        let last_link = leaf.gates.iter().rposition(|gate| matches!(gate.kind, GateKind::Link { .. }));
        let (list, whole) = (last_link.and_then(|link| leaf.length_of_chunks(link)), cells_from(leaf, outer));
        self.arena.each_active_block(block, &mut |digits, address| {
            let count = list.map_or(whole, |length| {
                let chunk = leaf.digits[outer].extent as usize;
                let before = digits[outer - 1] as usize * chunk;
                (self.arena.read_gate(leaf, length, digits) as usize).saturating_sub(before).min(chunk)
                    * (whole / chunk)
            });
            visit(digits, address.addr().wrapping_sub(self.arena.base().addr()) as isize, count)
        });
    }

    /// Visits the parts of a stretch whose flags are set.
    ///
    /// # Safety
    /// The stretch must be within a block that [`Self::each_block`] gave.
    pub unsafe fn each_run(&self, block: isize, stretch: Range<usize>, visit: &mut dyn FnMut(Range<usize>)) {
        let Some((offset, cells)) = self.flags else { return visit(stretch) };
        let (flags, end) = (self.arena.at(block).wrapping_add(offset), stretch.end.div_ceil(cells));
        for first in (stretch.start / cells..end).step_by(64) {
            // SAFETY: the block has a flag for each group of its cells.
            let is_set = |at: usize| unsafe { flags.add(at).read() != 0 };
            let mut bits =
                (first..end.min(first + 64)).fold(0, |bits, at| bits | u64::from(is_set(at)) << (at - first));
            while bits != 0 {
                let start = bits.trailing_zeros() as usize;
                let stop = start + (bits >> start).trailing_ones() as usize;
                visit(stretch.start.max((first + start) * cells)..stretch.end.min((first + stop) * cells));
                bits &= u64::MAX.unbounded_shl(stop as u32);
            }
        }
    }
}

fn cells_from(leaf: &Leaf, digit: usize) -> usize {
    leaf.digits[digit..].iter().map(|digit| digit.extent as usize).product()
}
