//! The cap on the memory of all of an engine's fields and tapes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::StorageError;

#[derive(Debug, Default)]
pub struct Budget {
    limit: Option<u64>,
    used: AtomicU64,
    allowance: AtomicU64,
}

impl Budget {
    pub fn new(limit: Option<u64>) -> Arc<Self> {
        Arc::new(Self { limit, ..Self::default() })
    }

    /// Lets so many bytes be used beyond the limit.
    pub fn allow(&self, bytes: u64) {
        self.allowance.store(bytes, Ordering::Relaxed);
    }

    pub fn used(&self) -> u64 {
        self.used.load(Ordering::Relaxed)
    }
}

/// Bytes of a budget, which go back to it when this is dropped.
pub(crate) struct Charge {
    budget: Arc<Budget>,
    bytes: u64,
}

impl Charge {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: Arc::clone(budget), bytes: 0 }
    }

    /// Adds `wanted` bytes, if the budget has them and `allocate` then succeeds.
    pub fn add<T>(&mut self, wanted: u128, allocate: impl FnOnce(usize) -> Option<T>) -> Result<T, StorageError> {
        let Budget { limit, used, allowance } = &*self.budget;
        let most = limit.map_or(u64::MAX, |limit| limit.saturating_add(allowance.load(Ordering::Relaxed)));
        let within_limit = |used: u64| u64::try_from(u128::from(used) + wanted).ok().filter(|&sum| sum <= most);
        let refusal =
            limit.map_or(StorageError::OutOfMemory(wanted), |limit| StorageError::OverBudget { wanted, limit });
        used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within_limit).map_err(|_| refusal)?;
        let allocated = usize::try_from(wanted).ok().and_then(allocate);
        match allocated {
            Some(_) => self.bytes += wanted as u64,
            None => _ = used.fetch_sub(wanted as u64, Ordering::Relaxed),
        }
        allocated.ok_or(StorageError::OutOfMemory(wanted))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
