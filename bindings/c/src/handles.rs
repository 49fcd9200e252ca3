//! The numbers that C holds in place of pointers.
//!
//! All come from one counter, so a number means one thing of one kind for the life of the process, and zero means none.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::error::{Failure, FajinStatus, Result};

fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[cold]
fn unknown(id: u64, kind: &str, reason: &str) -> Failure {
    let reason = if id == 0 { "its handle is null" } else { reason };
    Failure::Library(FajinStatus::FAJIN_BAD_HANDLE, format!("cannot use the {kind}: {reason}"))
}

/// In the order of their numbers, since those only rise.
#[derive(Clone)]
struct Table<T>(Vec<(u64, T)>);

impl<T> Table<T> {
    fn add(&mut self, item: T) -> u64 {
        let id = new_id();
        self.0.push((id, item));
        id
    }

    fn position(&self, id: u64) -> Option<usize> {
        self.0.binary_search_by_key(&id, |&(own, _)| own).ok()
    }

    fn get(&self, id: u64) -> Option<&T> {
        self.position(id).map(|position| &self.0[position].1)
    }
}

/// The things of one kind that are alive in the process. Its lock is never held while an engine or a callback runs.
pub struct Registry<T> {
    /// Not parking_lot's, which allocates when a thread first waits.
    alive: RwLock<Table<T>>,
    kind: &'static str,
    why_stale: &'static str,
}

impl<T> Registry<T> {
    pub const fn new(kind: &'static str, why_stale: &'static str) -> Self {
        Self { alive: RwLock::new(Table(Vec::new())), kind, why_stale }
    }

    fn table(&self) -> RwLockReadGuard<'_, Table<T>> {
        self.alive.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn table_mut(&self) -> RwLockWriteGuard<'_, Table<T>> {
        self.alive.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, item: T) -> u64 {
        self.table_mut().add(item)
    }

    pub fn read<R>(&self, id: u64, read: impl FnOnce(&T) -> R) -> Result<R> {
        self.table().get(id).map(read).ok_or_else(|| self.stale(id))
    }

    pub fn find(&self, is_wanted: impl Fn(&T) -> bool) -> Option<u64> {
        self.table().0.iter().find(|(_, item)| is_wanted(item)).map(|&(id, _)| id)
    }

    pub fn remove(&self, id: u64) -> Result<T> {
        let mut table = self.table_mut();
        table.position(id).map(|position| table.0.remove(position).1).ok_or_else(|| self.stale(id))
    }

    pub fn remove_all(&self, mut is_removed: impl FnMut(&T) -> bool) {
        self.table_mut().0.retain(|(_, item)| !is_removed(item));
    }

    pub fn stale(&self, id: u64) -> Failure {
        unknown(id, self.kind, self.why_stale)
    }
}

/// One engine's kernels or fields. Looking one up again gives the same number, so the table does not grow.
#[derive(Clone)]
pub struct Names<T> {
    items: Table<T>,
    ids: HashMap<T, u64>,
    kind: &'static str,
}

impl<T: Copy + Eq + Hash> Names<T> {
    pub fn new(kind: &'static str) -> Self {
        Self { items: Table(Vec::new()), ids: HashMap::new(), kind }
    }

    pub fn add(&mut self, item: T) -> u64 {
        *self.ids.entry(item).or_insert_with(|| self.items.add(item))
    }

    pub fn get(&self, id: u64) -> Result<T> {
        self.items.get(id).copied().ok_or_else(|| unknown(id, self.kind, "it belongs to another engine"))
    }
}
