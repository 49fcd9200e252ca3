//! Activates and deactivates the cells of a tree.

use std::ops::Range;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use parking_lot::MutexGuard;

use super::arena::Place;
use super::pool::Blocks;
use super::{Arena, GateKind, Leaf, NodeId, NodeKind, StorageError};
use crate::cells::{read_cell, write_cell};
use crate::{Scalar, ScalarType};

/// A series of changes. It takes the arena's lock when one first needs that, and keeps it for the others.
pub(crate) struct Editor<'a> {
    arena: &'a Arena,
    blocks: Option<MutexGuard<'a, Blocks>>,
}

impl Arena {
    pub fn edit(&self) -> Editor<'_> {
        Editor { arena: self, blocks: None }
    }
}

impl Editor<'_> {
    fn blocks(&mut self) -> &mut Blocks {
        self.blocks.get_or_insert_with(|| self.arena.blocks.lock())
    }

    /// Opens every gate on the way to a cell, and gives its address.
    pub(super) fn open(&mut self, path: &Leaf, position: &[u32]) -> Result<*mut u8, StorageError> {
        let place = self.open_gates(path, position)?;
        Ok(place.block.wrapping_add(path.cell_offset(position, place.digits)))
    }

    /// For a kernel, which gives any digits. Gives the link to the block, or an inactive one if there is no such block.
    pub fn activate(&mut self, block: u32, digits: &[u32]) -> Result<u64, StorageError> {
        let layout = &*self.arena.layout;
        let path = &*layout.nodes[layout.owners[block as usize].node.index()].path;
        if digits.len() != path.digits.len() || digits.iter().zip(&path.digits).any(|(&at, digit)| at >= digit.extent) {
            return Ok(0);
        }
        self.blocks();
        Ok(self.open_gates(path, digits)?.block.addr().wrapping_sub(self.arena.base().addr()) as u64)
    }

    fn open_gates(&mut self, path: &Leaf, position: &[u32]) -> Result<Place, StorageError> {
        let (arena, mut place) = (self.arena, Place { block: self.arena.base(), digits: 0 });
        for (number, gate) in path.gates.iter().enumerate() {
            match gate.kind {
                // SAFETY: a position within the path's extents gives an entry of the block that the path leads to. No
                // link on the way was inactive, so that block is not the zeros.
                GateKind::Flag => unsafe {
                    write_cell(place.entry(path, gate, position), Scalar::from_int(ScalarType::U1, 1))
                },
                GateKind::Length { axis, .. } => {
                    let length = axis.map_or(0, |axis| path.index_along(axis, position) as i32 + 1);
                    // SAFETY: as above.
                    let cell = unsafe { AtomicI32::from_ptr(place.entry(path, gate, position).cast()) };
                    if cell.load(Ordering::Relaxed) < length {
                        cell.fetch_max(length, Ordering::Relaxed);
                    }
                }
                GateKind::Link { block } => {
                    // SAFETY: as above.
                    let (links, directory) = unsafe { arena.links(place.block, block) };
                    let wanted = path.number(position, place.digits..gate.digits);
                    let is_inactive = |&number: &usize| links[number].load(Ordering::Acquire) == 0;
                    let mut link = links[wanted].load(Ordering::Acquire);
                    if link == 0 {
                        // Without the lock, a block on the way may have been retired meanwhile.
                        if self.blocks.is_none() {
                            self.blocks();
                            return self.open_gates(path, position);
                        }
                        // A list has no holes, so the chunks before this one are wanted too.
                        let earliest = path.length_of_chunks(number).map_or(wanted, |_| 0);
                        let first = (earliest..wanted).rev().take_while(is_inactive).last().unwrap_or(wanted);
                        let bytes = arena.layout.owners[block as usize].whole_bytes;
                        for (number, entry) in (first..).zip(&links[first..=wanted]) {
                            link = self.blocks().take(block as usize, bytes, arena.base().addr())?;
                            entry.store(link, Ordering::Release);
                            directory.set(number, true);
                        }
                    }
                    place = Place { block: arena.follow(link), digits: gate.digits };
                }
            }
        }
        Ok(place)
    }

    /// For a kernel, which gives any node and index. One that does not exist changes nothing. The blocks are not reused
    /// until [`Arena::recycle`].
    pub fn deactivate(&mut self, id: NodeId, index: &[u32]) {
        let Some(node) = self.arena.layout.nodes.get(id.index()) else { return };
        let Some(position) = node.path.position(index) else { return };
        if !self.empty_list(id, &position) {
            self.close(id, &position);
        }
    }

    /// Where the gates of a node's cell are, unless that block is inactive.
    fn place_of_gates(&self, id: NodeId, position: &[u32]) -> Option<Place> {
        let node = &self.arena.layout.nodes[id.index()];
        let above = &node.path.gates[..node.path.gates.len() - node.own_gates];
        let place = self.arena.descend(&node.path, above, position);
        // With any link behind it, the base is the zeros and not the root.
        let is_in_root = || above.iter().all(|gate| !matches!(gate.kind, GateKind::Link { .. }));
        (place.block != self.arena.base() || is_in_root()).then_some(place)
    }

    /// A list that is emptied will probably be filled again, so it keeps the chunks that it was using, zeroed, until it
    /// is next emptied. Gives false, having done nothing, if there are none or the cell is not a list of plain chunks.
    fn empty_list(&mut self, id: NodeId, position: &[u32]) -> bool {
        let (arena, node) = (self.arena, &self.arena.layout.nodes[id.index()]);
        let [.., length, head] = &node.path.gates[..] else { return false };
        let (2, GateKind::Link { block: table }) = (node.own_gates, head.kind) else { return false };
        // The lists are followed by their tables, and then by the chunks.
        let (chunk, cells) = (&arena.layout.blocks[table as usize + 1], &arena.layout.nodes[id.index() + 2].path);
        let Some(place) = self.place_of_gates(id, position).filter(|_| chunk.links.is_empty()) else { return false };
        // SAFETY: the place is an active block, and the position is that of one of its lists.
        let (length, head) = unsafe {
            let [length, head] = [length, head].map(|gate| place.entry(&node.path, gate, position));
            (AtomicI32::from_ptr(length.cast()), AtomicU64::from_ptr(head.cast()).load(Ordering::Acquire))
        };
        let used = (length.load(Ordering::Relaxed) as u32).div_ceil(cells.digits[cells.digits.len() - 1].extent);
        if used == 0 || head == 0 {
            return false;
        }
        length.store(0, Ordering::Relaxed);
        // SAFETY: an active link of a list leads to its table.
        let (links, _) = unsafe { arena.links(arena.follow(head), table + 1) };
        let (kept, unused) = links.split_at(links.len().min(used as usize));
        for link in kept.iter().map(|link| link.load(Ordering::Acquire)).filter(|&link| link != 0) {
            // SAFETY: an active link of a table leads to a chunk, which has no links of its own.
            unsafe { arena.follow(link).write_bytes(0, chunk.bytes as usize) };
        }
        if unused.first().is_some_and(|link| link.load(Ordering::Relaxed) != 0) {
            // SAFETY: as for `links`.
            unsafe { self.retire(arena.follow(head), table + 1, kept.len()..links.len()) };
        }
        true
    }

    fn close(&mut self, id: NodeId, position: &[u32]) {
        let node = &self.arena.layout.nodes[id.index()];
        let Some(place) = self.place_of_gates(id, position).filter(|_| node.kind != NodeKind::Dense) else { return };
        if node.kind == NodeKind::Bitmasked {
            // SAFETY: the place is an active block, and the position is that of one of its cells.
            unsafe { place.block.add(node.path.cell_offset(position, place.digits)).write_bytes(0, node.cell_bytes) };
        }
        let number = node.path.number(position, place.digits..position.len());
        // SAFETY: as above.
        unsafe { self.close_gates(id, place.block, number..number + 1) };
    }

    /// Clears the gates of some of a node's cells in one block, and those of all that is in these cells.
    ///
    /// # Safety
    /// `block` must have the node's gates, with these cells, and not be the zeros.
    unsafe fn close_gates(&mut self, id: NodeId, block: *mut u8, cells: Range<usize>) {
        let nodes = &self.arena.layout.nodes;
        let node = &nodes[id.index()];
        for gate in &node.path.gates[node.path.gates.len() - node.own_gates..] {
            let (cell, size) = (gate.kind.cell(), gate.kind.cell().size());
            // SAFETY: a gate has an entry for each cell of its node in the block.
            unsafe {
                match gate.kind {
                    GateKind::Link { block: below } => self.retire(block, below, cells.clone()),
                    // A page that holds only zeros may cost no memory, as long as it is not written.
                    _ => (cells.clone().map(|number| block.add(gate.offset as usize + number * size)))
                        .filter(|&entry| read_cell(entry, cell).word() != 0)
                        .for_each(|entry| write_cell(entry, Scalar::from_word(cell, 0))),
                }
            }
        }
        for &child in node.children.iter().filter(|_| node.kind != NodeKind::Pointer) {
            let digits = &nodes[child.index()].path.digits[node.path.digits.len()..];
            // Only a node that has no gates in it can have too many cells to count.
            let count = digits.iter().fold(1usize, |count, digit| count.saturating_mul(digit.extent as usize));
            // SAFETY: the gates of a child lie in the block of its parent's cells, with `count` entries for each.
            unsafe {
                self.close_gates(child, block, cells.start.saturating_mul(count)..cells.end.saturating_mul(count))
            };
        }
    }

    /// Unlinks and retires some blocks of one type, and all that they lead to.
    ///
    /// # Safety
    /// As for [`Arena::links`].
    pub(super) unsafe fn retire(&mut self, above: *mut u8, block: u32, numbers: Range<usize>) {
        let arena = self.arena;
        // SAFETY: the caller meets the same requirements.
        let (links, directory) = unsafe { arena.links(above, block) };
        if numbers.len() == 1 && links[numbers.start].load(Ordering::Relaxed) == 0 {
            return;
        }
        self.blocks();
        for number in directory.active_in(numbers) {
            let link = links[number].load(Ordering::Relaxed);
            links[number].store(0, Ordering::Relaxed);
            directory.set(number, false);
            self.blocks().pools[block as usize].retire(link);
            for below in &arena.layout.blocks[block as usize].links {
                // SAFETY: under the lock, a link that is in its directory is active.
                unsafe { self.retire(arena.follow(link), below.block, 0..usize::MAX) };
            }
        }
    }

    pub(super) fn deactivate_all(&mut self, id: NodeId) {
        let (arena, node) = (self.arena, &self.arena.layout.nodes[id.index()]);
        match (node.kind, node.parent) {
            (NodeKind::Pointer, Some(parent)) => {
                let (above, own) = (arena.layout.nodes[parent.index()].path.last_block().0, node.path.last_block().0);
                let (_, count) = arena.layout.owners[own as usize].links;
                // SAFETY: the blocks of the parent's cells have the node's gates.
                arena.each_active_block(above, |_, block| unsafe { self.close_gates(id, block, 0..count) });
            }
            (NodeKind::Bitmasked, _) => arena.each_active(&node.path, |position| self.close(id, position)),
            _ => node.children.iter().for_each(|&child| self.deactivate_all(child)),
        }
    }
}
