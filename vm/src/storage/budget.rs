//! The cap on an engine's memory.
//!
//! Fields and tapes take a [`Charge`], and are refused if it does not fit. The heap is counted as it is allocated, so it
//! can pass the cap, until the engine next asks whether there is room.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::meter::{Account, OpenAccount};
use super::spares::Spares;
use super::{Meter, StorageError};

/// What a program that has been refused may still use, to handle the error and free something.
const GRACE: u64 = 1 << 20;

#[derive(Default)]
pub struct Budget {
    cap: Option<u64>,
    /// The bytes of all its [`Charge`]s.
    charged: AtomicU64,
    /// None if there is no cap.
    heap: Option<OpenAccount>,
    allowance: AtomicU64,
    /// How far the heap may go after a refusal, or zero.
    grace_ends: AtomicU64,
    pub(super) spares: Spares,
}

impl Budget {
    pub fn new(cap: Option<u64>) -> Arc<Self> {
        Arc::new(Self { cap, heap: cap.map(|_| OpenAccount::new()), spares: Spares::under(cap), ..Self::default() })
    }

    #[inline]
    pub fn cap(&self) -> Option<u64> {
        self.cap
    }

    /// Lets so many bytes be used beyond the cap.
    pub fn allow(&self, bytes: u64) {
        self.allowance.store(bytes, Relaxed);
    }

    pub fn used(&self) -> u64 {
        self.charged.load(Relaxed) + self.heap_bytes()
    }

    #[inline]
    pub(super) fn account(&self) -> Option<Account> {
        self.heap.as_ref().map(|open| open.0)
    }

    fn heap_bytes(&self) -> u64 {
        self.account().map_or(0, Account::bytes)
    }

    fn most(&self) -> u64 {
        self.cap.map_or(u64::MAX, |cap| cap.saturating_add(self.allowance.load(Relaxed)))
    }

    /// Whether the heap may grow by so many bytes.
    #[inline]
    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.cap.is_none() || self.has_room_under_cap(bytes)
    }

    fn has_room_under_cap(&self, bytes: usize) -> bool {
        if self.used() + GRACE <= self.most() {
            self.grace_ends.store(0, Relaxed);
        }
        self.used().saturating_add(bytes as u64) <= self.most().max(self.grace_ends.load(Relaxed))
    }

    /// It is granted once, until the use is well under the cap again, so catching each error gains nothing.
    pub fn grant_grace(&self) {
        let end = self.used().max(self.most()).saturating_add(GRACE);
        _ = self.grace_ends.compare_exchange(0, end, Relaxed, Relaxed);
    }
}

/// Bytes of a budget, which go back to it when this is dropped.
pub(crate) struct Charge {
    pub(super) budget: Arc<Budget>,
    bytes: usize,
}

impl Charge {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: Arc::clone(budget), bytes: 0 }
    }

    /// Adds `wanted` bytes, if the budget has them and `allocate` then succeeds.
    pub fn add<T>(&mut self, wanted: u128, allocate: impl FnOnce(usize) -> Option<T>) -> Result<T, StorageError> {
        let (budget, most) = (&self.budget, self.budget.most().saturating_sub(self.budget.heap_bytes()));
        let within_cap = |used: u64| u64::try_from(u128::from(used) + wanted).ok().filter(|&sum| sum <= most);
        let refusal =
            budget.cap.map_or(StorageError::OutOfMemory(wanted), |limit| StorageError::OverBudget { wanted, limit });
        budget.charged.fetch_update(Relaxed, Relaxed, within_cap).map_err(|_| refusal)?;
        let _counted_above = Meter::pause();
        let allocated = usize::try_from(wanted).ok().and_then(allocate);
        match allocated {
            Some(_) => self.bytes += wanted as usize,
            None => _ = budget.charged.fetch_sub(wanted as u64, Relaxed),
        }
        allocated.ok_or(StorageError::OutOfMemory(wanted))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.charged.fetch_sub(self.bytes as u64, Relaxed);
    }
}
