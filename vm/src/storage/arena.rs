//! A tree's memory: the root, the blocks that are active, and those that wait to be used again.
//!
//! Kernels follow links with no lock; only allocating and deactivating take one. Deactivating unlinks a block at
//! once, but it is zeroed and reused only after the parallel loop has ended, and only by the same node. So a link
//! that a kernel still holds always leads to a block of the type that it expects.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::budget::Charge;
use super::layout::Layout;
use super::memory::{MAP_FROM, Memory, leaves_headroom};
use super::path::Position;
use super::pool::Blocks;
use super::{Budget, Gate, GateKind, Leaf, NodeId, NodeKind, StorageError};
use crate::bytecode::Slot;
use crate::cells::{read_cell, write_cell};
use crate::{Scalar, ScalarType};

pub(crate) struct Arena {
    layout: Arc<Layout>,
    root: Memory,
    blocks: Mutex<Blocks>,
    /// For a foreign tree, what keeps its memory.
    _owner: Option<Box<dyn Send + Sync>>,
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
struct Place {
    block: *mut u8,
    digits: usize,
}

impl Place {
    /// The address of the entry of a gate that lies in this block.
    fn entry(self, path: &Leaf, gate: &Gate, position: &[u32]) -> *mut u8 {
        let number = path.number(position, self.digits..gate.digits) as usize;
        self.block.wrapping_add(gate.offset as usize + number * gate.kind.cell().size())
    }
}

impl Arena {
    pub(super) fn new(layout: Arc<Layout>, budget: &Arc<Budget>) -> Result<Self, StorageError> {
        let mut charge = Charge::new(budget);
        let is_dense = matches!(layout.slot, Slot::Tree { .. });
        let root = charge.add(layout.blocks[0].bytes.into(), |bytes| Memory::zeroed(bytes, is_dense))?;
        Ok(Self::over(layout, root, charge))
    }

    pub(super) fn foreign(layout: Arc<Layout>, owner: Box<dyn Send + Sync>) -> Self {
        Self { _owner: Some(owner), ..Self::over(layout, Memory::null(), Charge::new(&Arc::default())) }
    }

    fn over(layout: Arc<Layout>, root: Memory, charge: Charge) -> Self {
        Self { blocks: Mutex::new(Blocks::new(layout.blocks.len(), charge)), layout, root, _owner: None }
    }

    pub fn base(&self) -> *mut u8 {
        self.root.base()
    }

    /// An address from which any of the tree's memory may be reached: a foreign tree's cells, and the blocks too.
    pub fn at(&self, offset: isize) -> *mut u8 {
        self.follow(offset as u64)
    }

    /// The address that a link leads to. Blocks lie outside the root's allocation, hence the exposed provenance.
    fn follow(&self, link: u64) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.base().expose_provenance().wrapping_add(link as usize))
    }

    pub(super) fn usage(&self) -> Usage {
        let (blocks, root) = (self.blocks.lock(), self.root.len() as u64);
        let active =
            blocks.pools.iter().zip(&*self.layout.blocks).map(|(pool, block)| pool.active_count() as u64 * block.bytes);
        Usage { live_bytes: root + active.sum::<u64>(), reserved_bytes: root + blocks.reserved_bytes() }
    }

    /// Follows the links among `gates`, which are the first of the path's. An inactive one leads to the zeros.
    fn descend(&self, path: &Leaf, gates: &[Gate], position: &[u32]) -> Place {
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

    /// Opens every gate on the way to a cell, and gives its address.
    pub(super) fn open(&self, path: &Leaf, position: &[u32]) -> Result<*mut u8, StorageError> {
        self.open_gates(path, position, None)
    }

    /// Without `blocks`, it takes the lock at the first inactive link and starts again, as a block on the way may have
    /// been retired meanwhile.
    fn open_gates(
        &self,
        path: &Leaf,
        position: &[u32],
        mut blocks: Option<&mut Blocks>,
    ) -> Result<*mut u8, StorageError> {
        let mut place = Place { block: self.base(), digits: 0 };
        for (number, gate) in path.gates.iter().enumerate() {
            let entry = place.entry(path, gate, position);
            // SAFETY: as in `descend`. No link on the way was inactive, so the block is not the zeros.
            unsafe {
                match gate.kind {
                    GateKind::Flag => write_cell(entry, Scalar::from_int(ScalarType::U1, 1)),
                    GateKind::Length { axis, .. } => {
                        let length = axis.map_or(0, |axis| path.index_along(axis, position) as i32 + 1);
                        let cell = AtomicI32::from_ptr(entry.cast());
                        if cell.load(Ordering::Relaxed) < length {
                            cell.fetch_max(length, Ordering::Relaxed);
                        }
                    }
                    GateKind::Link { block } => {
                        // A list has no holes, so the chunks before this one are wanted too.
                        let is_chunk = number >= 2 && matches!(path.gates[number - 2].kind, GateKind::Length { .. });
                        let earlier = if is_chunk { position[gate.digits - 1] as usize } else { 0 };
                        let link = |back: usize| AtomicU64::from_ptr(entry.cast::<u64>().sub(back));
                        let mut found = link(0).load(Ordering::Acquire);
                        if found == 0 {
                            let Some(blocks) = &mut blocks else {
                                return self.open_gates(path, position, Some(&mut self.blocks.lock()));
                            };
                            let missing =
                                (0..=earlier).take_while(|&back| link(back).load(Ordering::Relaxed) == 0).count();
                            for back in (0..missing).rev() {
                                let key = path.number(position, 0..gate.digits) - back as u128;
                                let bytes = self.layout.blocks[block as usize].bytes;
                                found = blocks.activate(block as usize, bytes, key, self.base().addr())?;
                                link(back).store(found, Ordering::Release);
                            }
                        }
                        place = Place { block: self.follow(found), digits: gate.digits };
                    }
                }
            }
        }
        Ok(place.block.wrapping_add(path.cell_offset(position, place.digits)))
    }

    /// For a kernel, which gives any node and index. One that does not exist changes nothing.
    pub fn activate(&self, node: NodeId, index: &[u32]) -> Result<(), StorageError> {
        self.resolve(node, index).map_or(Ok(()), |(path, position)| self.open(path, &position).map(drop))
    }

    /// As [`Arena::activate`]. The blocks are not reused until [`Arena::recycle`].
    pub fn deactivate(&self, node: NodeId, index: &[u32]) {
        if let Some((_, position)) = self.resolve(node, index) {
            self.close(&mut self.blocks.lock(), node, &position);
        }
    }

    fn resolve(&self, node: NodeId, index: &[u32]) -> Option<(&Leaf, Position)> {
        let path = &*self.layout.nodes.get(node.index())?.path;
        Some((path, path.position(index)?))
    }

    fn close(&self, blocks: &mut Blocks, id: NodeId, position: &[u32]) {
        let node = &self.layout.nodes[id.index()];
        let place = self.descend(&node.path, &node.path.gates[..node.path.gates.len() - node.own_gates], position);
        // Only the root is at the base with no digits; with any link behind it, the base is the zeros.
        let is_inactive = place.block == self.base()
            && node.parent.is_some_and(|parent| self.layout.nodes[parent.index()].path.last_block().0 != 0);
        if is_inactive || node.kind == NodeKind::Dense {
            return;
        }
        if node.kind == NodeKind::Bitmasked {
            // SAFETY: the place is an active block, and the position is that of one of its cells.
            unsafe { place.block.add(node.path.cell_offset(position, place.digits)).write_bytes(0, node.cell_bytes) };
        }
        self.close_below(blocks, id, Some(place), &node.path, position);
    }

    /// Clears the gates of a node and of those below it, for all that is in the cell of `closed` at `position`, and
    /// retires their blocks. Only the gates in `place` need clearing: the others are in blocks that are retired.
    fn close_below(&self, blocks: &mut Blocks, id: NodeId, place: Option<Place>, closed: &Leaf, position: &[u32]) {
        let node = &self.layout.nodes[id.index()];
        let inner: u128 = node.path.digits[position.len()..].iter().map(|digit| u128::from(digit.extent)).product();
        for gate in &node.path.gates[node.path.gates.len() - node.own_gates..] {
            if let Some(place) = place {
                let (first, cell) = (closed.number(position, place.digits..position.len()) * inner, gate.kind.cell());
                for entry in (first..first + inner)
                    .map(|number| place.block.wrapping_add(gate.offset as usize + number as usize * cell.size()))
                {
                    // SAFETY: a gate has an entry for each cell of its node in the block. Each is cleared in one
                    // store, so that a kernel never sees half a link.
                    unsafe { write_cell(entry, Scalar::from_word(cell, 0)) };
                }
            }
            if let GateKind::Link { block } = gate.kind {
                let first = closed.number(position, 0..position.len()) * inner;
                blocks.pools[block as usize].retire(first..first + inner);
            }
        }
        let place = place.filter(|_| node.kind != NodeKind::Pointer);
        node.children.iter().for_each(|&child| self.close_below(blocks, child, place, closed, position));
    }

    pub(super) fn deactivate_all(&self, id: NodeId) {
        let node = &self.layout.nodes[id.index()];
        if node.kind == NodeKind::Dense {
            return node.children.iter().for_each(|&child| self.deactivate_all(child));
        }
        self.each_active(&node.path, |position| self.close(&mut self.blocks.lock(), id, position));
    }

    /// Zeroes the retired blocks and frees them for reuse. A kernel that still held one would see it change.
    pub fn recycle(&self) {
        for (pool, block) in self.blocks.lock().pools.iter_mut().zip(&*self.layout.blocks) {
            pool.recycle(|link| {
                let (start, links_end) = (self.follow(link), block.writable_from as usize);
                // SAFETY: a retired link leads to a block of this type, which starts with its links, aligned. Each is
                // cleared in one store, so that a kernel on another thread never sees half of one.
                unsafe {
                    for offset in (0..links_end).step_by(size_of::<u64>()) {
                        AtomicU64::from_ptr(start.add(offset).cast()).store(0, Ordering::Relaxed);
                    }
                    start.add(links_end).write_bytes(0, block.bytes as usize - links_end);
                }
            });
        }
    }

    /// Appends the digits that lead to each active block of a type, in order, and gives the count of blocks.
    pub fn list(&self, block: u32, digits: &mut Vec<u32>) -> Result<usize, StorageError> {
        let (blocks, extents) = (self.blocks.lock(), &self.layout.blocks[block as usize].extents);
        let pool = &blocks.pools[block as usize];
        let (start, count) = (digits.len(), if block == 0 { 1 } else { pool.active_count() });
        let length = start + count * extents.len();
        if length > digits.capacity() {
            let (capacity, refusal) =
                (length + length / 4, StorageError::OutOfMemory(size_of::<u32>() as u128 * length as u128));
            let bytes = capacity * size_of::<u32>();
            if (bytes >= MAP_FROM && !leaves_headroom(bytes)) || digits.try_reserve_exact(capacity - start).is_err() {
                return Err(refusal);
            }
        }
        digits.resize(length, 0);
        for (entry, number) in pool.active_from(0).enumerate() {
            spell(number, extents, &mut digits[start + entry * extents.len()..]);
        }
        Ok(count)
    }

    /// Visits the numbers of the active blocks of a type, in order. It holds no lock meanwhile, and allocates nothing.
    fn each_active_block(&self, block: u32, mut visit: impl FnMut(u128)) {
        const BATCH: usize = 64;
        if block == 0 {
            return visit(0);
        }
        let mut first = 0;
        loop {
            let numbers: SmallVec<[u128; BATCH]> =
                self.blocks.lock().pools[block as usize].active_from(first).take(BATCH).collect();
            numbers.iter().copied().for_each(&mut visit);
            let Some(last) = numbers.get(BATCH - 1) else { break };
            first = last + 1;
        }
    }

    /// Visits the position of every active cell of a path. The visitor may deactivate it.
    pub(super) fn each_active(&self, path: &Leaf, mut visit: impl FnMut(&[u32])) {
        let (block, width) = path.last_block();
        self.each_active_block(block, |number| {
            let mut position = Position::from_elem(0, path.digits.len());
            spell(number, &self.layout.blocks[block as usize].extents, &mut position);
            loop {
                if self.is_open(path, &position) {
                    visit(&position);
                }
                let Some(digit) =
                    (width..position.len()).rfind(|&digit| position[digit] + 1 < path.digits[digit].extent)
                else {
                    break;
                };
                position[digit] += 1;
                position[digit + 1..].fill(0);
            }
        });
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

/// Writes the digits of a block's number, one for each extent.
fn spell(mut number: u128, extents: &[u32], digits: &mut [u32]) {
    for (digit, &extent) in digits.iter_mut().zip(extents).rev() {
        *digit = (number % u128::from(extent)) as u32;
        number /= u128::from(extent);
    }
}
