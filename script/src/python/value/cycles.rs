//! Frees the values that only cycles keep alive, which counting references cannot.
//!
//! A cycle is closed by changing a value that already exists, so each one has a *suspect*: a container that has been
//! given another, a generator, or a variable that a closure shares. From time to time we walk all that the suspects
//! lead to. A value with more references than the walk found is held from outside, and so is all that it leads to. The
//! rest is emptied. The method is known as trial deletion.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Value;
use super::graph::{Graph, Holder, Node, Shared};

/// The fewest new suspects that start a walk by their number.
const LEAST_BATCH: usize = 1000;

/// A few suspects may hold lists of any size, which are counted only under a cap. But filling those takes time, so a
/// new suspect also starts a walk after this long, and after as long again for each so many values of the last walk.
const LEAST_PAUSE: Duration = Duration::from_millis(10);
const VALUES_PER_PAUSE: usize = 10_000;

#[derive(Default)]
pub(crate) struct Cycles {
    /// By address.
    suspects: FxHashMap<usize, Weak<Shared>>,
    /// The count of suspects that the last walk left, and half the values that the next must look at again.
    /// Waiting for so many makes walking take linear time in all.
    settled: usize,
    pause_ends: Option<Instant>,
}

impl Cycles {
    /// Notes that `owner` is being given `part`.
    #[inline]
    pub fn link(&mut self, owner: &Value, part: &Value) {
        if may_close_a_cycle(part) {
            self.suspect(owner);
        }
    }

    #[inline]
    pub fn link_holder(&mut self, owner: &Arc<impl Holder + Send + Sync + 'static>, part: &Value) {
        if may_close_a_cycle(part) {
            self.suspect_all(std::slice::from_ref(owner));
        }
    }

    /// Notes that `owner` is being given values of any kind.
    pub fn suspect(&mut self, owner: &Value) {
        // A suspect's weak reference keeps its address from being used again.
        if owner.address().is_none_or(|address| !self.suspects.contains_key(&address))
            && let Some(Node::Holder(holder)) = Node::of(owner)
        {
            self.add(Arc::downgrade(&holder));
        }
    }

    pub fn suspect_all(&mut self, holders: &[Arc<impl Holder + Send + Sync + 'static>]) {
        holders.iter().for_each(|holder| self.add(Arc::downgrade(holder) as _));
    }

    fn add(&mut self, suspect: Weak<Shared>) {
        if self.suspects.insert(suspect.as_ptr().addr(), suspect).is_some() {
            return;
        }
        let now = Instant::now();
        if self.suspects.len() >= self.settled + LEAST_BATCH || now > *self.pause_ends.get_or_insert(now + LEAST_PAUSE)
        {
            self.collect();
        }
    }

    /// Gives the count of values that the next walk must look at again.
    pub fn collect(&mut self) -> usize {
        let graph = Graph::walk(self.living_suspects());
        let is_held = graph.held_from_outside(&[]);
        let mut work = 0;
        for ((node, size), is_held) in graph.nodes.iter().zip(&graph.sizes).zip(is_held) {
            if is_held { work += size } else { node.empty() }
        }
        drop(graph);
        self.suspects.retain(|_, suspect| suspect.strong_count() > 0);
        self.settled = self.suspects.len() + work / 2;
        self.pause_ends = Some(Instant::now() + LEAST_PAUSE * (1 + work / VALUES_PER_PAUSE) as u32);
        work
    }

    /// For the end of an engine: empties all that the roots or the suspects lead to, whoever holds it.
    pub fn cut_all<'a>(&mut self, roots: impl Iterator<Item = &'a Value>) {
        Graph::walk(roots.filter_map(Node::of).chain(self.living_suspects())).nodes.iter().for_each(Node::empty);
    }

    fn living_suspects(&self) -> impl Iterator<Item = Node> {
        self.suspects.values().filter_map(Weak::upgrade).map(Node::Holder)
    }
}

#[inline]
fn may_close_a_cycle(part: &Value) -> bool {
    let is_atom = |value: &Value| matches!(value, Value::Matrix(_)) || value.address().is_none();
    !(is_atom(part) || matches!(part, Value::Tuple(items) if items.len() <= 8 && items.iter().all(is_atom)))
}
