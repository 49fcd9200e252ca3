//! Where a tree's blocks come from, and which of them are in use.
//!
//! Invariant: only cutting a new block allocates, and that can fail. A block's entry is cut with it, and then only moves
//! between the collections of its pool. So a program that the system has refused can still deactivate, and go on.

use std::alloc::Layout;
use std::cell::Cell;
use std::ops::Range;
use std::ptr::NonNull;

use bumpalo::Bump;
use intrusive_collections::{Bound, KeyAdapter, RBTree, RBTreeLink, SinglyLinkedList, UnsafeRef, intrusive_adapter};

use super::StorageError;
use super::budget::Charge;
use super::memory::{MAP_FROM, leaves_headroom};

struct Entry {
    member: RBTreeLink,
    /// While the block is active, the number that the digits leading to it spell.
    number: Cell<u128>,
    link: u64,
}

intrusive_adapter!(Member = UnsafeRef<Entry>: Entry { member: RBTreeLink });

impl KeyAdapter<'_> for Member {
    type Key = u128;

    fn get_key(&self, entry: &Entry) -> u128 {
        entry.number.get()
    }
}

/// The blocks of one type.
#[derive(Default)]
pub(super) struct Pool {
    active: RBTree<Member>,
    active_count: usize,
    retired: SinglyLinkedList<Member>,
    zeroed: SinglyLinkedList<Member>,
}

impl Pool {
    pub fn active_count(&self) -> usize {
        self.active_count
    }

    /// The numbers of the active blocks, in order.
    pub fn active_from(&self, first: u128) -> impl Iterator<Item = u128> {
        let mut cursor = self.active.lower_bound(Bound::Included(&first));
        std::iter::from_fn(move || cursor.get().map(|entry| entry.number.get()).inspect(|_| cursor.move_next()))
    }

    /// The blocks that have these numbers stop being active, and wait for [`Pool::recycle`].
    pub fn retire(&mut self, numbers: Range<u128>) {
        let mut cursor = self.active.lower_bound_mut(Bound::Included(&numbers.start));
        while cursor.get().is_some_and(|entry| entry.number.get() < numbers.end) {
            self.retired.push_front(cursor.remove().expect("the cursor is at an entry"));
            self.active_count -= 1;
        }
    }

    /// Frees the retired blocks for reuse. `zero` is given the link of each.
    pub fn recycle(&mut self, mut zero: impl FnMut(u64)) {
        while let Some(entry) = self.retired.pop_front() {
            zero(entry.link);
            self.zeroed.push_front(entry);
        }
    }
}

impl Drop for Pool {
    /// The entries go with their chunks, so there is no need to visit each.
    fn drop(&mut self) {
        self.active.fast_clear();
        self.retired.fast_clear();
        self.zeroed.fast_clear();
    }
}

pub(super) struct Blocks {
    /// By block type.
    pub pools: Box<[Pool]>,
    chunks: Bump,
    /// Apart from the blocks, so that a search touches few cache lines.
    entries: Bump,
    charge: Charge,
}

// SAFETY: the pools refer only to `entries`, which moves with them, and no reference to an entry leaves this module.
unsafe impl Send for Blocks {}

impl Blocks {
    pub fn new(types: usize, charge: Charge) -> Self {
        Self { pools: (0..types).map(|_| Pool::default()).collect(), chunks: Bump::new(), entries: Bump::new(), charge }
    }

    pub fn reserved_bytes(&self) -> u64 {
        self.chunks.allocated_bytes() as u64
    }

    /// Gives the link, from `base`, of a block of zeros that is now active under this number.
    pub fn activate(&mut self, block: usize, bytes: u64, number: u128, base: usize) -> Result<u64, StorageError> {
        let entry = self.pools[block].zeroed.pop_front().map_or_else(|| self.cut_block(bytes, base), Ok)?;
        let (link, pool) = (entry.link, &mut self.pools[block]);
        entry.number.set(number);
        pool.active.insert(entry);
        pool.active_count += 1;
        Ok(link)
    }

    fn cut_block(&mut self, bytes: u64, base: usize) -> Result<UnsafeRef<Entry>, StorageError> {
        // The entry is charged too, or tiny blocks would evade the cap.
        self.charge.add(u128::from(bytes) + size_of::<Entry>() as u128, |_| {
            let alignment = if bytes >= 256 { 64 } else { 8 };
            let entry = cut(&self.entries, Layout::new::<Entry>())?.cast::<Entry>();
            let start = cut(&self.chunks, Layout::from_size_align(bytes as usize, alignment).ok()?)?;
            let link = start.as_ptr().expose_provenance().wrapping_sub(base) as u64;
            // SAFETY: both were just cut, in these sizes. The entry stays in its place for as long as the pools live,
            // and is never borrowed mutably.
            unsafe {
                start.write_bytes(0, bytes as usize);
                entry.write(Entry { member: RBTreeLink::new(), number: Cell::new(0), link });
                Some(UnsafeRef::from_raw(entry.as_ptr()))
            }
        })
    }
}

fn cut(chunks: &Bump, layout: Layout) -> Option<NonNull<u8>> {
    /// More than a chunk's footer and rounding take.
    const SLACK: usize = 16 << 10;
    const MODEST_CHUNK: usize = 2 << 20;
    let (needed, held) = (layout.size().saturating_add(layout.align()), chunks.allocated_bytes());
    let mut limit = None;
    if chunks.chunk_capacity() < needed && held.max(needed) >= MAP_FROM {
        // Left alone, the chunks double, and then halve until they have taken the system's last byte.
        let sizes =
            [needed.max(2 * held), MODEST_CHUNK.max(2 * needed), needed.max(MODEST_CHUNK)].map(|bytes| bytes + SLACK);
        limit = Some(held + sizes.into_iter().find(|&bytes| leaves_headroom(bytes))?);
    }
    chunks.set_allocation_limit(limit);
    chunks.try_alloc_layout(layout).ok()
}
