//! Walks the references among values, and finds those that something outside the walk holds too.
//!
//! Invariant: a walk never finds a reference that is not there. Missing one, as it does inside a container that is
//! locked, only makes a value seem held from outside.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{BoundMethod, Class, Dict, Function, Instance, Object, Set, Value};
use crate::Error;
use crate::python::seam;

/// Something that refers to values.
pub trait Holder {
    /// Shows each reference that it owns, once.
    fn show_parts(&self, graph: &mut Graph);

    /// Drops those of its parts that can change.
    fn empty(&self) {}
}

pub(crate) type Shared = dyn Holder + Send + Sync;

#[derive(Clone)]
pub(super) enum Node {
    Tuple(Arc<[Value]>),
    Object(Arc<dyn Object>),
    Holder(Arc<Shared>),
}

impl Node {
    pub fn of(value: &Value) -> Option<Self> {
        Some(Self::Holder(match value {
            Value::Tuple(items) if !items.is_empty() => return Some(Self::Tuple(items.clone())),
            Value::Object(object) => return Some(Self::Object(object.clone())),
            Value::List(shared) => shared.clone(),
            Value::Dict(shared) => shared.clone(),
            Value::Set(shared) => shared.clone(),
            Value::Function(shared) => shared.clone(),
            Value::Method(shared) => shared.clone(),
            Value::Class(shared) => shared.clone(),
            Value::Instance(shared) => shared.clone(),
            Value::Type(ty) => seam::holder_in(ty)?,
            _ => return None,
        }))
    }

    fn address(&self) -> usize {
        match self {
            Self::Tuple(items) => Arc::as_ptr(items).addr(),
            Self::Object(object) => Arc::as_ptr(object).addr(),
            Self::Holder(holder) => Arc::as_ptr(holder).addr(),
        }
    }

    fn references(&self) -> usize {
        match self {
            Self::Tuple(items) => Arc::strong_count(items),
            Self::Object(object) => Arc::strong_count(object),
            Self::Holder(holder) => Arc::strong_count(holder),
        }
    }

    pub fn empty(&self) {
        if let Self::Holder(holder) = self {
            holder.empty();
        }
    }
}

/// What a walk has found. It holds one reference to each node.
#[derive(Default)]
pub struct Graph {
    pub(super) nodes: Vec<Node>,
    numbers: FxHashMap<usize, usize>,
    /// The numbers of the parts of each node, one node after another.
    edges: Vec<usize>,
    edges_end: Vec<usize>,
    /// How many values each node holds.
    pub(super) sizes: Vec<usize>,
    /// Of the node that is being looked at.
    values_seen: usize,
}

impl Graph {
    /// Finds all that the roots lead to.
    pub(super) fn walk(roots: impl Iterator<Item = Node>) -> Self {
        let mut graph = Self::default();
        roots.for_each(|root| _ = graph.number(root));
        while let Some(node) = graph.nodes.get(graph.edges_end.len()).cloned() {
            match node {
                Node::Tuple(items) => graph.show(&*items),
                Node::Object(object) => object.show_parts(&mut graph),
                Node::Holder(holder) => holder.show_parts(&mut graph),
            }
            graph.edges_end.push(graph.edges.len());
            graph.sizes.push(1 + std::mem::take(&mut graph.values_seen));
        }
        graph
    }

    pub fn show<'a, T: Holder + 'a>(&mut self, parts: impl IntoIterator<Item = &'a T>) {
        parts.into_iter().for_each(|part| part.show_parts(self));
    }

    fn number(&mut self, node: Node) -> usize {
        *self.numbers.entry(node.address()).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn edge(&mut self, part: Node) {
        let number = self.number(part);
        self.edges.push(number);
    }

    fn parts_of(&self, node: usize) -> &[usize] {
        &self.edges[node.checked_sub(1).map_or(0, |previous| self.edges_end[previous])..self.edges_end[node]]
    }

    /// For each node, whether something that the walk did not see leads to it. The references `also_seen` do not count.
    pub(super) fn held_from_outside(&self, also_seen: &[usize]) -> Vec<bool> {
        let mut found = vec![1; self.nodes.len()];
        self.edges.iter().chain(also_seen).for_each(|&part| found[part] += 1);
        let mut is_held = Vec::from_iter(self.nodes.iter().zip(found).map(|(node, found)| node.references() > found));
        let mut pending = Vec::from_iter((0..is_held.len()).filter(|&node| is_held[node]));
        while let Some(node) = pending.pop() {
            pending.extend(self.parts_of(node).iter().filter(|&&part| !std::mem::replace(&mut is_held[part], true)));
        }
        is_held
    }
}

/// For the collector of another Python, which owns the `roots`: under each of them, the objects of that Python which
/// nothing but the roots keeps alive.
pub fn foreign_objects_under(roots: &[&Value]) -> Vec<Vec<Value>> {
    let graph = Graph::walk(roots.iter().filter_map(|root| Node::of(root)));
    let numbers = Vec::from_iter(roots.iter().map(|root| Node::of(root).map(|node| graph.numbers[&node.address()])));
    let is_held = graph.held_from_outside(&Vec::from_iter(numbers.iter().flatten().copied()));
    let under = |root: Option<usize>| {
        let (mut pending, mut seen, mut found) = (Vec::from_iter(root), FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            match &graph.nodes[node] {
                _ if is_held[node] || !seen.insert(node) => {}
                Node::Object(object) if object.identity().is_some() => found.push(Value::Object(object.clone())),
                _ => pending.extend(graph.parts_of(node)),
            }
        }
        found
    };
    numbers.into_iter().map(under).collect()
}

impl Holder for Value {
    fn show_parts(&self, graph: &mut Graph) {
        graph.values_seen += 1;
        Node::of(self).into_iter().for_each(|node| graph.edge(node));
    }
}

impl<T: Holder + Send + Sync + 'static> Holder for Arc<T> {
    fn show_parts(&self, graph: &mut Graph) {
        graph.edge(Node::Holder(self.clone()));
    }
}

impl<T: Holder + Default> Holder for Mutex<T> {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.try_lock().as_deref());
    }

    fn empty(&self) {
        drop(self.try_lock().map(|mut contents| std::mem::take(&mut *contents)));
    }
}

impl Holder for () {
    fn show_parts(&self, _: &mut Graph) {}
}

impl<A: Holder, B: Holder> Holder for (A, B) {
    fn show_parts(&self, graph: &mut Graph) {
        self.0.show_parts(graph);
        self.1.show_parts(graph);
    }
}

impl<T: Holder> Holder for Vec<T> {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self);
    }
}

impl<T: Holder> Holder for Option<T> {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self);
    }
}

impl<T: Holder> Holder for crate::Result<T> {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self);
        graph.show(self.as_ref().err());
    }
}

impl Holder for Error {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.object());
    }
}

impl Holder for Dict {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.keys());
        graph.show(self.values());
    }
}

impl Holder for Set {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.iter());
    }
}

impl Holder for Function {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(&self.cells);
        graph.show(&self.defaults);
        graph.show(self.annotations.iter().chain([&self.returns]));
        self.attributes.show_parts(graph);
    }

    fn empty(&self) {
        self.attributes.empty();
    }
}

impl Holder for BoundMethod {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.receiver, &self.function]);
    }
}

impl Holder for Class {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(&self.ancestors);
        graph.show(self.annotations.iter().map(|(_, annotation)| annotation));
        self.attributes.show_parts(graph);
    }

    fn empty(&self) {
        self.attributes.empty();
    }
}

impl Holder for Instance {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.class]);
        self.attributes.show_parts(graph);
    }

    fn empty(&self) {
        self.attributes.empty();
    }
}
