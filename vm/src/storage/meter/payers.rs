//! Which account paid for the block at an address: a radix tree, like a page table, that needs no lock.
//!
//! It has an entry of two bytes for each 16 bytes of address. Its tables are made when a counted block first lies in
//! their range, and are kept for the blocks that will lie there later. Only the thread that holds a block uses its
//! entry, and the allocator orders one holder of an address after the last.

use std::alloc::{GlobalAlloc, Layout, System};
use std::num::NonZeroU16;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicU16};

use super::Account;

/// Two blocks of at least this size never share an entry. A smaller one is not counted: what points to it is.
const GRANULE: usize = 16;
/// Of a granule's number, for each of the four levels.
const BITS: u32 = 15;

static PAYERS: Table<Table<Table<Table<AtomicU16>>>> = Table(AtomicPtr::new(null_mut()));

/// False if the block is too small to be counted, or the system refuses a table.
pub fn insert(address: usize, size: usize, payer: Account) -> bool {
    entry::<true>(address, size).map(|entry| entry.store(payer.0.get(), Relaxed)).is_some()
}

#[inline]
pub fn remove(address: usize, size: usize) -> Option<Account> {
    if PAYERS.0.load(Relaxed).is_null() { None } else { remove_from_tables(address, size) }
}

fn remove_from_tables(address: usize, size: usize) -> Option<Account> {
    let entry = entry::<false>(address, size)?;
    NonZeroU16::new(entry.load(Relaxed)).inspect(|_| entry.store(0, Relaxed)).map(Account)
}

fn entry<const MAKE: bool>(address: usize, size: usize) -> Option<&'static AtomicU16> {
    let granule = (size >= GRANULE).then_some((address / GRANULE) as u64)?;
    let [first, second, third, last] = [3, 2, 1, 0].map(|level| (granule >> (level * BITS)) as usize % (1 << BITS));
    PAYERS.at::<MAKE>(first)?.at::<MAKE>(second)?.at::<MAKE>(third)?.at::<MAKE>(last)
}

/// Null until it is made. `T` is a table or an atomic integer, so zeros are an empty one.
struct Table<T>(AtomicPtr<[T; 1 << BITS]>);

impl<T> Table<T> {
    fn at<const MAKE: bool>(&self, index: usize) -> Option<&T> {
        let found = self.0.load(Acquire);
        let entries = if MAKE && found.is_null() { self.make() } else { found };
        // SAFETY: it is null, or what `make` stored: valid entries, which are never freed.
        unsafe { entries.as_ref() }.map(|entries| &entries[index])
    }

    /// Null if the system refuses. It bypasses the global allocator, from which it is called.
    #[cold]
    fn make(&self) -> *mut [T; 1 << BITS] {
        let layout = Layout::new::<[T; 1 << BITS]>();
        // SAFETY: the layout is not empty.
        let made = unsafe { System.alloc_zeroed(layout) };
        if made.is_null() {
            return null_mut();
        }
        let Err(earlier) = self.0.compare_exchange(null_mut(), made.cast(), AcqRel, Acquire) else {
            return made.cast();
        };
        // SAFETY: it was allocated above with this layout, and no other thread has seen it.
        unsafe { System.dealloc(made, layout) };
        earlier
    }
}
