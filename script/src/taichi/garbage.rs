//! Decides when to look for the fields and arrays that a program can no longer reach.
//!
//! A cycle may hold them, here or in another Python, and so may a kernel's instance for an object that has died. A
//! search costs time for each living value, so the program earns one by the bytes that it has taken since the last.

use fajin_vm::ScalarType;
use fajin_vm::bytecode::Slot;
use fajin_vm::storage::{StorageError, View};

use crate::Interp;

/// While a program has less than this, or than an eighth of its cap, no search is worth its time.
const LEAST_USE: u64 = 64 << 20;

/// Touching so many new bytes takes about as long as looking at a value.
const BYTES_PER_VALUE: u64 = 64;

/// What staging a kernel earns. A launch cannot stop to search, and one for a new sparse field may take much.
const BYTES_PER_STAGING: u64 = 256 << 10;

#[derive(Default)]
pub(super) struct Garbage {
    /// The use of memory at which the next search is due.
    due_at: u64,
    /// Under a cap, the bytes of trees and ndarrays that were made since a launch last had a search.
    made_since_launch: u64,
    collect_foreign: Option<fn(&mut Interp) -> usize>,
}

impl Interp {
    /// For an engine inside another Python. `collect` frees that one's cycles, and gives the count of its objects.
    pub fn set_foreign_collector(&mut self, collect: fn(&mut Self) -> usize) {
        self.taichi.garbage.collect_foreign = Some(collect);
    }

    pub(crate) fn collect_everywhere(&mut self) {
        // Finalisers are no part of the kernel that is being staged.
        let foreign = self.taichi.garbage.collect_foreign.map_or(0, |collect| self.outside_staging(collect));
        let (work, used) = ((foreign + self.collect_garbage()) as u64, self.budget.used());
        // Another Python's search takes milliseconds, which a program that only makes its fields should seldom pay.
        let least_growth = if foreign > 0 { used / 2 } else { BYTES_PER_STAGING };
        self.taichi.garbage.due_at = used + least_growth + work * BYTES_PER_VALUE;
    }

    fn collect_if_due(&mut self) {
        let least = self.budget.cap().map_or(LEAST_USE, |cap| LEAST_USE.min(cap / 8));
        if self.budget.used() >= least.max(self.taichi.garbage.due_at) {
            self.collect_everywhere();
        }
    }

    pub(crate) fn collect_before_staging(&mut self) {
        self.taichi.garbage.due_at = self.taichi.garbage.due_at.saturating_sub(BYTES_PER_STAGING);
        self.collect_if_due();
    }

    /// A launch cannot stop to search when a sparse block is refused.
    #[inline]
    pub(crate) fn collect_before_launch(&mut self, slots: &[Slot]) {
        let made = self.taichi.garbage.made_since_launch;
        let may_activate = || slots.iter().any(|slot| matches!(slot, Slot::Sparse(_)));
        if made > 0 && self.budget.cap().is_some_and(|cap| made >= cap / 16) && may_activate() {
            self.taichi.garbage.made_since_launch = 0;
            self.collect_everywhere();
        }
    }

    /// For a tree or an ndarray. It fails only if there is no room without the garbage either.
    pub(crate) fn allocate<T>(
        &mut self,
        attempt: impl Fn(&Self) -> Result<T, StorageError>,
    ) -> Result<T, StorageError> {
        let before = self.budget.used();
        let note = |interp: &mut Self| {
            interp.taichi.garbage.made_since_launch +=
                interp.budget.cap().map_or(0, |_| interp.budget.used().saturating_sub(before));
            interp.collect_if_due();
        };
        attempt(self).inspect(|_| note(self)).or_else(|_| {
            self.collect_everywhere();
            attempt(self)
        })
    }

    /// The memory of a NumPy array.
    pub fn zeros(&self, ty: ScalarType, shape: &[usize]) -> Result<View, StorageError> {
        self.with_collection(|| View::zeros(ty, shape, &self.budget))
    }

    /// See [`View::unset`].
    pub fn unset(&self, ty: ScalarType, shape: &[usize]) -> Result<View, StorageError> {
        self.with_collection(|| View::unset(ty, shape, &self.budget))
    }

    fn with_collection(&self, attempt: impl Fn() -> Result<View, StorageError>) -> Result<View, StorageError> {
        attempt().or_else(|_| {
            self.collect_garbage();
            attempt()
        })
    }
}

/// Adds to a list of weak references. Its dead are removed whenever it is full, which costs a constant for each entry.
pub(crate) fn push_sweeping<T>(list: &mut Vec<T>, entry: T, is_alive: impl FnMut(&T) -> bool) {
    if list.len() == list.capacity() {
        list.retain(is_alive);
        list.shrink_to(2 * list.len());
        list.reserve_exact(list.len());
    }
    list.push(entry);
}
