//! Counts an engine's use of the heap against its [`Budget`].
//!
//! A budget with a cap has an *account*, and a [`Meter`] names the account that pays for what a thread allocates. The
//! allocator notes each block's payer in a map, so whichever thread frees it, whenever, gives the bytes back to the right
//! one. It refuses nothing, since Rust would then abort: it is for the engine to look at its budget, and stop.
//!
//! Invariant: the allocator touches no byte in or beside a block. The optimiser knows each allocation's size, and takes
//! an access beyond it for code that never runs.

mod account;
mod payers;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::marker::PhantomData;

pub(super) use self::account::{Account, OpenAccount};
use super::Budget;

/// What a typical allocator adds to a block.
const OVERHEAD: usize = 16;

thread_local! {
    /// It has no destructor, as an allocator must work while its thread ends.
    static PAYER: Cell<Option<Account>> = const { Cell::new(None) };
}

/// While it lives, it decides who pays for what its thread allocates.
pub struct Meter {
    outer: Option<Account>,
    thread_bound: PhantomData<*const ()>,
}

impl Meter {
    /// A budget with no cap counts nothing.
    #[inline]
    pub fn start(budget: &Budget) -> Self {
        Self { outer: PAYER.replace(budget.account()), thread_bound: PhantomData }
    }

    /// For the host's own code, and for memory that is charged in another way.
    #[inline]
    pub fn pause() -> Self {
        Self { outer: PAYER.replace(None), thread_bound: PhantomData }
    }
}

impl Drop for Meter {
    #[inline]
    fn drop(&mut self) {
        PAYER.set(self.outer);
    }
}

/// Who pays for what a thread allocates, for another that goes on with its work.
pub(crate) struct Payer(Option<Account>);

impl Payer {
    pub fn of_this_thread() -> Self {
        Self(PAYER.get())
    }

    pub fn meter(&self) -> Meter {
        Meter { outer: PAYER.replace(self.0), thread_bound: PhantomData }
    }
}

/// Counts memory that does not come from the allocator as if it did, for as long as this lives.
pub(crate) struct Debit {
    payer: Option<Account>,
    bytes: usize,
}

impl Debit {
    #[cold]
    pub fn new(bytes: usize) -> Self {
        Self { payer: PAYER.get().inspect(|payer| payer.add(bytes)), bytes }
    }
}

impl Drop for Debit {
    fn drop(&mut self) {
        self.payer.inspect(|payer| payer.subtract(self.bytes));
    }
}

/// A global allocator that lets an engine's memory cap cover its lists, strings, objects and compilation.
///
/// It wraps any other allocator, to which it passes each request unchanged, and takes no lock. It counts only what an
/// engine with a cap allocates. Until there is one, it adds one test to each call.
pub struct MeteredAllocator<A = System>(A);

impl<A> MeteredAllocator<A> {
    /// Takes its memory from `inner`.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }
}

/// Gives the block back to its caller. It may be null.
#[inline]
fn charged(block: *mut u8, size: usize, payer: Option<Account>) -> *mut u8 {
    if let Some(payer) = payer
        && !block.is_null()
        && payers::insert(block.addr(), size, payer)
    {
        payer.add(size + OVERHEAD);
    }
    block
}

/// Gives the account that had paid. It must come before the block is freed, when another thread may get its address.
#[inline]
fn refund(block: *mut u8, size: usize) -> Option<Account> {
    payers::remove(block.addr(), size).inspect(|payer| payer.subtract(size + OVERHEAD))
}

// SAFETY: each call goes to `A` unchanged, and gives what `A` gave. Nothing here unwinds or calls the global allocator.
unsafe impl<A: GlobalAlloc> GlobalAlloc for MeteredAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        charged(unsafe { self.0.alloc(layout) }, layout.size(), PAYER.get())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        charged(unsafe { self.0.alloc_zeroed(layout) }, layout.size(), PAYER.get())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        refund(block, layout.size());
        // SAFETY: the caller's promises are the same.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        let earlier_payer = refund(block, layout.size());
        // SAFETY: the caller's promises are the same.
        let moved = unsafe { self.0.realloc(block, layout, size) };
        if moved.is_null() {
            charged(block, layout.size(), earlier_payer);
        }
        charged(moved, size, earlier_payer.or(PAYER.get()))
    }
}
