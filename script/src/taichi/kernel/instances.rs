//! The instances of all kernels, and the rules by which they are forgotten.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use fajin_compiler::Aliasing;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::arrays::ArrayKey;
use super::instance::Instance;
use super::template::TemplateKey;
use crate::python::value::Function;

/// How many instances are checked, on average, for each new one.
const SWEPT_PER_INSTANCE: usize = 32;

/// Numbers and texts never die, so a kernel keeps instances for only so many of them, for the same objects.
const MOST_VALUES: usize = 1024;

/// Under a cap it keeps one for each so many bytes of that. A small instance takes an eighth of them.
const CAP_PER_VALUE: u64 = 64 << 10;

/// The most instances that may differ only in the arrays that they hold. A call tries them one after another.
const MOST_ALIKE: usize = 64;

pub struct Entry {
    pub kernel: Weak<Function>,
    pub templates: Vec<TemplateKey>,
    pub arrays: Vec<ArrayKey>,
    pub aliasing: Aliasing,
    pub instance: Arc<Instance>,
    /// How many instances had been added by the time of its latest call.
    pub last_use: AtomicU64,
    /// How many trees had been destroyed when it was last known to be up to date.
    pub trusted_at: AtomicU64,
    /// A bit for each array that its first call gave as read-only.
    pub read_only: AtomicU64,
}

impl Entry {
    pub fn has_its_trees(&self) -> bool {
        !self.instance.primal.trees.iter().any(|tree| tree.is_destroyed())
    }

    /// Is the same for the entries that differ only in plain data.
    fn family(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.kernel.as_ptr().hash(&mut hasher);
        self.templates.iter().for_each(|key| key.hash_identities(&mut hasher));
        hasher.finish()
    }
}

#[derive(Default)]
pub struct Instances {
    /// By the hash of the kernel, its template arguments and its arrays' keys. The newest comes last.
    by_hash: FxHashMap<u64, Vec<Arc<Entry>>>,
    added: u64,
    added_since_sweep: usize,
}

impl Instances {
    #[inline]
    pub fn with_hash(&self, hash: u64) -> &[Arc<Entry>] {
        self.by_hash.get(&hash).map_or(&[], Vec::as_slice)
    }

    /// Those that could run, each with its hash.
    pub fn all(&self) -> impl Iterator<Item = (u64, &Arc<Entry>)> {
        let all = self.by_hash.iter().flat_map(|(&hash, entries)| entries.iter().map(move |entry| (hash, entry)));
        all.filter(|(_, entry)| entry.has_its_trees())
    }

    #[inline]
    pub fn note_use(&self, entry: &Entry) {
        entry.last_use.store(self.added, Relaxed);
    }

    pub fn add(&mut self, hash: u64, entry: Arc<Entry>, cap: Option<u64>) {
        (self.added, self.added_since_sweep) = (self.added + 1, self.added_since_sweep + 1);
        if self.added_since_sweep * SWEPT_PER_INSTANCE >= self.by_hash.len() {
            self.drop_unreachable();
            self.drop_stalest(cap.map_or(MOST_VALUES, |cap| (cap / CAP_PER_VALUE).clamp(16, MOST_VALUES as u64) as _));
        }
        self.note_use(&entry);
        let alike = self.by_hash.entry(hash).or_default();
        alike.retain(|entry| entry.instance.held.can_be_found_again());
        if alike.len() >= MOST_ALIKE {
            fajin_vm::sorting::sort_by_key(alike, |entry| entry.last_use.load(Relaxed));
            alike.remove(0);
        }
        alike.push(entry);
    }

    /// An instance keeps its fields alive, so those that no call can reach again must go. Gives the count of the rest.
    pub fn drop_unreachable(&mut self) -> usize {
        self.added_since_sweep = 0;
        self.retain(|entry| {
            entry.kernel.strong_count() > 0
                && entry.templates.iter().all(TemplateKey::is_alive)
                && entry.has_its_trees()
        });
        self.by_hash.len()
    }

    /// Leaves each family the `most` entries that were called last.
    fn drop_stalest(&mut self, most: usize) {
        if self.by_hash.len() <= most {
            return;
        }
        let mut entries = Vec::from_iter(
            self.all().map(|(_, entry)| (entry.family(), entry.last_use.load(Relaxed), Arc::as_ptr(entry))),
        );
        fajin_vm::sorting::sort(&mut entries);
        let families = entries.chunk_by(|a, b| a.0 == b.0);
        let stale = FxHashSet::from_iter(
            families.flat_map(|family| &family[..family.len().saturating_sub(most)]).map(|&(.., entry)| entry),
        );
        self.retain(|entry| !stale.contains(&Arc::as_ptr(entry)));
    }

    pub fn remove(&mut self, hash: u64, entry: &Arc<Entry>) {
        self.by_hash.entry(hash).or_default().retain(|other| !Arc::ptr_eq(other, entry));
    }

    fn retain(&mut self, is_kept: impl Fn(&Arc<Entry>) -> bool) {
        self.by_hash.retain(|_, entries| {
            entries.retain(&is_kept);
            !entries.is_empty()
        });
    }
}
