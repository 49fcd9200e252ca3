//! Tells which scalar is which, whatever names lead to it and however often the program has been reloaded.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use fajin_vm::storage::{NodeId, Placement, Tree};
use rustc_hash::FxHashMap;

use super::catalog::scalars_in;
use super::links::Links;
use crate::Interp;
use crate::python::value::Value;

/// No two scalars of a process have the same, and a later one has a greater.
pub(super) type Serial = u64;

/// The address of a tree, and a scalar's place in it.
pub(super) type Identity = (usize, (NodeId, u64, usize));

pub(super) fn identity(tree: &Arc<Tree>, placement: &Placement) -> Identity {
    (Arc::as_ptr(tree).addr(), placement.key())
}

#[derive(Clone, Default)]
pub(super) struct Lineage {
    /// The weak reference keeps the address from being used again.
    serials: FxHashMap<Identity, (Weak<Tree>, Serial)>,
    /// The count of reloads.
    pub version: u64,
    /// The names that a reload has made lead elsewhere, each with the latest version that did.
    edited: FxHashMap<String, u64>,
}

impl Lineage {
    pub fn serial(&mut self, tree: &Arc<Tree>, placement: &Placement) -> Serial {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let new = || (Arc::downgrade(tree), NEXT.fetch_add(1, Ordering::Relaxed));
        self.serials.entry(identity(tree, placement)).or_insert_with(new).1
    }

    pub fn forget_the_dead(&mut self) {
        self.serials.retain(|_, (tree, _)| tree.strong_count() > 0);
    }

    pub fn is_edited_since(&self, version: u64, name: &str) -> bool {
        self.edited.get(name).is_some_and(|&edit| edit > version)
    }
}

impl Interp {
    /// For a new version of a program. `successors` has each old field or ndarray, and the one that has its data.
    pub(in crate::session) fn continue_lineage_of(&mut self, old: &mut Self, successors: &[[Value; 2]]) {
        let is_in_use = !old.session.snapshots.lineage.serials.is_empty() && !successors.is_empty();
        let before = is_in_use.then(|| Links::of(old));
        let earlier = &old.session.snapshots.lineage;
        let mut lineage = Lineage { version: earlier.version + 1, ..earlier.clone() };
        for [old, new] in successors.iter().filter(|_| is_in_use) {
            let places =
                FxHashMap::from_iter(scalars_in(old).into_iter().map(|(name, tree, at)| (name, identity(&tree, &at))));
            for (name, tree, placement) in scalars_in(new) {
                if let Some(&(_, serial)) = places.get(&name).and_then(|place| earlier.serials.get(place)) {
                    lineage.serials.insert(identity(&tree, &placement), (Arc::downgrade(&tree), serial));
                }
            }
        }
        self.session.snapshots.lineage = lineage;
        if let Some(before) = before {
            let after = Links::of(self);
            let lineage = &mut self.session.snapshots.lineage;
            lineage.edited.extend(before.differences(&after).map(|name| (name.into(), lineage.version)));
        }
    }
}
