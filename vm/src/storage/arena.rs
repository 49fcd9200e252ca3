//! A tree's memory: the root, the blocks that are active, and those that wait to be used again.
//!
//! Kernels follow links with no lock; only allocating and deactivating take one. Deactivating unlinks a block at
//! once, but it is zeroed and reused only after the parallel loop has ended, and only by the same node. So a link
//! that a kernel still holds always leads to a block of the type that it expects.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::budget::Charge;
use super::directory::Directory;
use super::layout::{Layout, Owner, SLACK_BYTES, TOO_LARGE};
use super::memory::Memory;
use super::pool::Blocks;
use super::{Budget, Exporter, Gate, GateKind, Leaf, Meter, StorageError};
use crate::bytecode::Slot;
use crate::cells::read_cell;

pub(crate) struct Arena {
    pub(super) layout: Arc<Layout>,
    root: Memory,
    pub(super) blocks: Mutex<Blocks>,
    /// For a foreign tree, what keeps its memory.
    exporter: Option<Box<dyn Exporter>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// The root and the active blocks.
    pub live_bytes: u64,
    /// Also the blocks that wait to be used again, and chunks that are not yet cut up.
    pub reserved_bytes: u64,
}

/// A block on the way down a path, and how many digits led to it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub block: *mut u8,
    pub digits: usize,
}

impl Place {
    /// The address of the entry of a gate that lies in this block.
    pub fn entry(self, path: &Leaf, gate: &Gate, position: &[u32]) -> *mut u8 {
        let number = path.number(position, self.digits..gate.digits);
        self.block.wrapping_add(gate.offset as usize + number * gate.kind.cell().size())
    }
}

impl Arena {
    pub(super) fn new(layout: Arc<Layout>, budget: &Arc<Budget>) -> Result<Self, StorageError> {
        let mut charge = Charge::new(budget);
        let is_dense = matches!(layout.slot, Slot::Tree { .. });
        let root = charge.add(layout.owners[0].whole_bytes.into(), |bytes| Memory::zeroed(bytes, is_dense))?;
        Ok(Self::over(layout, root, charge))
    }

    /// The memory of an array. Unless it `is_zeroed`, its cells may be those of an earlier one.
    pub(super) fn plain(bytes: u128, is_zeroed: bool, budget: &Arc<Budget>) -> Result<Self, StorageError> {
        if bytes >= TOO_LARGE {
            return Err(StorageError::OutOfMemory(bytes));
        }
        let (mut charge, whole) = (Charge::new(budget), (bytes + SLACK_BYTES).next_multiple_of(8));
        let root = charge.add(whole, |whole| budget.spares.take(whole, is_zeroed))?;
        Ok(Self::over(Layout::opaque(), root, charge))
    }

    pub(super) fn foreign(exporter: Box<dyn Exporter>) -> Self {
        let mut arena = Self::over(Layout::opaque(), Memory::null(), Charge::new(&Arc::default()));
        arena.exporter = Some(exporter);
        arena
    }

    fn over(layout: Arc<Layout>, root: Memory, charge: Charge) -> Self {
        Self { blocks: Mutex::new(Blocks::new(layout.blocks.len(), charge)), layout, root, exporter: None }
    }

    #[inline]
    pub fn note_write(&self) {
        self.exporter.iter().for_each(|exporter| exporter.note_write());
    }

    pub fn has_moved(&self) -> bool {
        self.exporter.as_ref().is_some_and(|exporter| exporter.has_moved())
    }

    pub fn base(&self) -> *mut u8 {
        self.root.base()
    }

    pub(super) fn root_bytes(&self) -> usize {
        self.root.len()
    }

    /// An address from which any of the tree's memory may be reached: a foreign tree's cells, and the blocks too.
    pub fn at(&self, offset: isize) -> *mut u8 {
        self.follow(offset as u64)
    }

    /// The address that a link leads to. Blocks lie outside the root's allocation, hence the exposed provenance.
    pub(super) fn follow(&self, link: u64) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base().expose_provenance().wrapping_add(link as usize))
    }

    pub(super) fn usage(&self) -> Usage {
        let (blocks, root) = (self.blocks.lock(), self.root.len() as u64);
        let pools = blocks.pools.iter().zip(&self.layout.owners);
        let active = pools.map(|(pool, owner)| pool.active_count() as u64 * owner.whole_bytes);
        Usage { live_bytes: root + active.sum::<u64>(), reserved_bytes: root + blocks.reserved_bytes() }
    }

    /// Follows the links among `gates`, which are the first of the path's. An inactive one leads to the zeros.
    pub(super) fn descend(&self, path: &Leaf, gates: &[Gate], position: &[u32]) -> Place {
        let links = gates.iter().filter(|gate| matches!(gate.kind, GateKind::Link { .. }));
        links.fold(Place { block: self.base(), digits: 0 }, |place, gate| {
            // SAFETY: a position within the path's extents gives an entry of the block that the path leads to.
            let link = unsafe { AtomicU64::from_ptr(place.entry(path, gate, position).cast()) };
            Place { block: self.follow(link.load(Ordering::Acquire)), digits: gate.digits }
        })
    }

    /// The address of a cell, for reading only.
    pub(super) fn find(&self, path: &Leaf, position: &[u32]) -> *mut u8 {
        let place = self.descend(path, &path.gates, position);
        place.block.wrapping_add(path.cell_offset(position, place.digits))
    }

    /// The links to blocks of a type, and their directory.
    ///
    /// # Safety
    /// `above` must be a block that has such links, and not the zeros.
    pub(super) unsafe fn links(&self, above: *mut u8, block: u32) -> (&[AtomicU64], Directory<'_>) {
        let Owner { links, directory, .. } = self.layout.owners[block as usize];
        // SAFETY: the layout has put both in such a block, aligned, and blocks last as long as the arena.
        let words = |(start, count)| unsafe { std::slice::from_raw_parts(above.add(start).cast(), count) };
        (words(links), Directory::new(words(directory), links.1))
    }

    /// Zeroes the retired blocks and frees them for reuse. A kernel that still held one would see it change.
    pub fn recycle(&self) {
        for (pool, block) in self.blocks.lock().pools.iter_mut().zip(&*self.layout.blocks) {
            let (start, bytes) = (block.writable_from as usize, (block.bytes - block.writable_from) as usize);
            // SAFETY: a retired link leads to a block of this type. Its links were cleared as it was retired.
            pool.recycle(|link| unsafe { self.follow(link).add(start).write_bytes(0, bytes) });
        }
    }

    pub(super) fn is_open(&self, path: &Leaf, position: &[u32]) -> bool {
        path.gates.iter().enumerate().all(|(number, gate)| {
            let value = self.read_gate(path, number, position);
            match gate.kind {
                GateKind::Length { axis, .. } => {
                    axis.is_none_or(|axis| u64::from(path.index_along(axis, position)) < value)
                }
                _ => value != 0,
            }
        })
    }

    /// The length of the innermost list on a path, or zero if it has none.
    pub(super) fn length(&self, path: &Leaf, position: &[u32]) -> u32 {
        let gate = path.gates.iter().rposition(|gate| matches!(gate.kind, GateKind::Length { .. }));
        gate.map_or(0, |number| self.read_gate(path, number, position) as u32)
    }

    pub(super) fn read_gate(&self, path: &Leaf, number: usize, position: &[u32]) -> u64 {
        let gate = &path.gates[number];
        let entry = self.descend(path, &path.gates[..number], position).entry(path, gate, position);
        // SAFETY: as in `descend`.
        let word = unsafe { read_cell(entry, gate.kind.cell()) }.word();
        if let GateKind::Length { capacity, .. } = gate.kind { word.min(capacity.into()) } else { word }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // A field's memory goes back to the system.
        if self.layout.slot == (Slot::Tree { bytes: 0 }) {
            let _counted_by_its_charge = Meter::pause();
            self.blocks.get_mut().charge.budget.spares.keep(std::mem::replace(&mut self.root, Memory::null()));
        }
    }
}
