//! Where a tree's blocks come from, and which of them are in use.
//!
//! Invariant: only cutting a new block allocates, and that can fail. A pool's list of spare blocks has room for all that
//! were ever cut. So a program that the system has refused can still deactivate, and go on.

use std::alloc::Layout;
use std::ptr::NonNull;

use bumpalo::Bump;

use super::StorageError;
use super::budget::Charge;
use super::memory::{MAP_FROM, leaves_headroom, try_reserve};

/// What a block is charged for its place in the list, or tiny blocks would evade the cap.
const BOOKKEEPING_BYTES: u128 = 2 * size_of::<u64>() as u128;

/// The blocks of one type.
#[derive(Default)]
pub(super) struct Pool {
    /// The links of those that are not active: first the zeroed ones, and then the retired ones.
    spare: Vec<u64>,
    zeroed: usize,
    cut: usize,
}

impl Pool {
    pub fn active_count(&self) -> usize {
        self.cut - self.spare.len()
    }

    /// The block stops being active, and waits for [`Pool::recycle`].
    pub fn retire(&mut self, link: u64) {
        self.spare.push(link);
    }

    /// Frees the retired blocks for reuse, the first one first. `zero` is given the link of each.
    pub fn recycle(&mut self, zero: impl FnMut(u64)) {
        let retired = &mut self.spare[self.zeroed..];
        retired.reverse();
        retired.iter().copied().for_each(zero);
        self.zeroed = self.spare.len();
    }
}

pub(super) struct Blocks {
    /// By block type.
    pub pools: Box<[Pool]>,
    chunks: Bump,
    pub charge: Charge,
}

impl Blocks {
    pub fn new(types: usize, charge: Charge) -> Self {
        Self { pools: (0..types).map(|_| Pool::default()).collect(), chunks: Bump::new(), charge }
    }

    pub fn reserved_bytes(&self) -> u64 {
        self.chunks.allocated_bytes() as u64
    }

    /// Gives the link, from `base`, of a block of zeros that is now active.
    pub fn take(&mut self, block: usize, bytes: u64, base: usize) -> Result<u64, StorageError> {
        let pool = &mut self.pools[block];
        if pool.zeroed > 0 {
            pool.zeroed -= 1;
            return Ok(pool.spare.swap_remove(pool.zeroed));
        }
        self.cut_block(block, bytes, base)
    }

    /// Makes sure that `count` blocks of a type can be active at once. None may be waiting to be recycled.
    pub fn provide(&mut self, block: usize, count: usize, bytes: u64, base: usize) -> Result<(), StorageError> {
        while self.pools[block].cut < count {
            let link = self.cut_block(block, bytes, base)?;
            self.pools[block].spare.push(link);
            self.pools[block].zeroed += 1;
        }
        Ok(())
    }

    fn cut_block(&mut self, block: usize, bytes: u64, base: usize) -> Result<u64, StorageError> {
        let pool = &mut self.pools[block];
        self.charge.add(u128::from(bytes) + BOOKKEEPING_BYTES, |_| {
            try_reserve(&mut pool.spare, pool.cut + 1, pool.cut)?;
            let alignment = if bytes >= 256 || bytes.is_multiple_of(64) { 64 } else { 8 };
            let start = cut(&self.chunks, Layout::from_size_align(bytes as usize, alignment).ok()?)?;
            // SAFETY: it was just cut, in this size.
            unsafe { start.write_bytes(0, bytes as usize) };
            pool.cut += 1;
            Some(start.as_ptr().expose_provenance().wrapping_sub(base) as u64)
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
