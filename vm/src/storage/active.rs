//! The active cells of a field block by block, for work that takes many at a time.

use super::{Arena, GateKind, Leaf};

/// A block's cells are numbered in the order of their digits. A block is named by its distance from the arena's base.
pub(crate) struct ActiveCells<'a> {
    arena: &'a Arena,
    leaf: &'a Leaf,
}

impl<'a> ActiveCells<'a> {
    pub fn of(arena: &'a Arena, leaf: &'a Leaf) -> Self {
        Self { arena, leaf }
    }

    /// Visits each active block with the digits that lead to it, and the count of its cells. A list ends at its length.
    pub fn each_block<E>(&self, mut visit: impl FnMut(&[u32], isize, usize) -> Result<(), E>) -> Result<(), E> {
        let (leaf, (block, outer)) = (self.leaf, self.leaf.last_block());
        let last_link = leaf.gates.iter().rposition(|gate| matches!(gate.kind, GateKind::Link { .. }));
        let (list, whole) = (last_link.and_then(|link| leaf.length_of_chunks(link)), cells_from(leaf, outer));
        self.arena.try_each_active_block(block, &mut |digits, address| {
            let count = list.map_or(whole, |length| {
                let chunk = leaf.digits[outer].extent as usize;
                let before = digits[outer - 1] as usize * chunk;
                (self.arena.read_gate(leaf, length, digits) as usize).saturating_sub(before).min(chunk)
                    * (whole / chunk)
            });
            visit(digits, address.addr().wrapping_sub(self.arena.base().addr()) as isize, count)
        })
    }

    /// The offset and the axes of a block's innermost flags, with each repeated for all the scalars under it.
    pub fn flags(&self, components: usize) -> Option<(i64, [(usize, i64); 2])> {
        let gate = self.leaf.gates.last().filter(|gate| gate.kind == GateKind::Flag)?;
        let each = cells_from(self.leaf, gate.digits);
        let count = cells_from(self.leaf, self.leaf.last_block().1) / each;
        Some((gate.offset as i64, [(count, 1), (each * components, 0)]))
    }
}

fn cells_from(leaf: &Leaf, digit: usize) -> usize {
    leaf.digits[digit..].iter().map(|digit| digit.extent as usize).product()
}
