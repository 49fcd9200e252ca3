//! The attributes of instances, classes and functions, in the order in which they were first set.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::{Function, Graph, Holder, Value};
use crate::source::{Name, name_hash};

/// Looking through so few costs less than hashing a name.
const FEW: usize = 8;

#[derive(Clone, Default)]
pub struct Attributes {
    entries: Vec<(Name, Value)>,
    /// Absent while there are few.
    positions: Option<Box<HashTable<u32>>>,
}

/// The names of one file are shared, and most others differ in their length or their first byte.
#[inline(always)]
fn is_named(name: &str, wanted: &str) -> bool {
    name.len() == wanted.len()
        && (name.as_ptr() == wanted.as_ptr() || name.bytes().next() == wanted.bytes().next() && name == wanted)
}

impl Attributes {
    #[inline(always)]
    fn position(&self, name: &str) -> Option<usize> {
        if let Some(positions) = &self.positions {
            return self.position_among(positions, name);
        }
        for (position, (own, _)) in self.entries.iter().enumerate() {
            if is_named(own, name) {
                return Some(position);
            }
        }
        None
    }

    #[inline(never)]
    fn position_among(&self, positions: &HashTable<u32>, name: &str) -> Option<usize> {
        let found = positions.find(FxBuildHasher.hash_one(name), |&at| is_named(&self.entries[at as usize].0, name));
        found.map(|&at| at as usize)
    }

    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.position(name).map(|position| &self.entries[position].1)
    }

    /// Gives what it replaces.
    pub fn insert(&mut self, name: &Name, value: Value) -> Value {
        std::mem::replace(self.place_for(name), value)
    }

    /// A new one holds `None`.
    #[inline(always)]
    pub(crate) fn place_for(&mut self, name: &Name) -> &mut Value {
        let position = self.position(name).unwrap_or_else(|| {
            self.entries.extend(std::iter::once_with(|| (name.clone(), Value::None)));
            if self.entries.len() > FEW {
                self.index_new_entries();
            }
            self.entries.len() - 1
        });
        &mut self.entries[position].1
    }

    #[cold]
    fn index_new_entries(&mut self) {
        let positions = self.positions.get_or_insert_default();
        let hash = |&at: &u32| FxBuildHasher.hash_one(&*self.entries[at as usize].0);
        (positions.len() as u32..self.entries.len() as u32)
            .for_each(|at| _ = positions.insert_unique(hash(&at), at, hash));
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        let (_, removed) = self.entries.remove(self.position(name)?);
        if self.positions.take().is_some() {
            self.index_new_entries();
        }
        Some(removed)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &Value)> {
        self.entries.iter().map(|(name, value)| (name, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Name> {
        self.iter().map(|(name, _)| name)
    }
}

impl FromIterator<(Name, Value)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(entries: I) -> Self {
        let mut attributes = Self::default();
        entries.into_iter().for_each(|(name, value)| _ = attributes.insert(&name, value));
        attributes
    }
}

impl IntoIterator for Attributes {
    type Item = (Name, Value);
    type IntoIter = std::vec::IntoIter<(Name, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl Holder for Attributes {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.iter().map(|(_, value)| value));
    }
}

/// One bit for each hash of a name.
#[derive(Default)]
struct Filter([AtomicU64; 16]);

impl Filter {
    #[inline(always)]
    fn has(&self, hash: u16) -> bool {
        self.0[usize::from(hash / 64) % 16].load(Relaxed) >> (hash % 64) & 1 != 0
    }

    fn add(&self, hash: u16) {
        self.0[usize::from(hash / 64)].fetch_or(1 << (hash % 64), Relaxed);
    }
}

/// A class's own attributes. Most look-ups ask for a hook that it lacks, and a filter answers those without the lock.
#[derive(Default)]
pub struct Members {
    /// A bit for each name that it has had, and for some others.
    filter: Filter,
    /// The same, for the members that may come before an instance's own attribute: descriptors and hooks.
    guards: Filter,
    attributes: Mutex<Attributes>,
}

impl Members {
    #[inline(always)]
    pub(crate) fn may_have(&self, hash: u16) -> bool {
        self.filter.has(hash)
    }

    #[inline(always)]
    pub(crate) fn may_guard(&self, hash: u16) -> bool {
        self.guards.has(hash)
    }

    #[inline]
    pub fn get(&self, name: &str) -> Option<Value> {
        if self.may_have(name_hash(name)) { self.attributes.lock().get(name).cloned() } else { None }
    }

    /// None unless the member is there. Then it is its function, if it is one.
    #[inline(always)]
    pub(crate) fn function(&self, name: &str, hash: u16) -> Option<Option<Arc<Function>>> {
        let function =
            |member: &Value| if let Value::Function(function) = member { Some(function.clone()) } else { None };
        if self.may_have(hash) { self.attributes.lock().get(name).map(function) } else { None }
    }

    fn admit(&self, name: &str, value: &Value) {
        self.filter.add(name_hash(name));
        if matches!(value, Value::Instance(_) | Value::Object(_))
            || matches!(name, "__getattribute__" | "__setattr__" | "__slots__")
        {
            self.guards.add(name_hash(name));
        }
    }

    pub fn insert(&self, name: &Name, value: Value) -> Value {
        self.admit(name, &value);
        self.attributes.lock().insert(name, value)
    }

    pub fn remove(&self, name: &str) -> Option<Value> {
        self.attributes.lock().remove(name)
    }

    pub fn all(&self) -> Attributes {
        self.attributes.lock().clone()
    }

    /// Gives those that it had.
    pub fn replace(&self, attributes: Attributes) -> Attributes {
        attributes.iter().for_each(|(name, value)| self.admit(name, value));
        std::mem::replace(&mut self.attributes.lock(), attributes)
    }
}

impl Holder for Members {
    fn show_parts(&self, graph: &mut Graph) {
        self.attributes.show_parts(graph);
    }

    fn empty(&self) {
        self.attributes.empty();
    }
}
