//! The `grad` and the `dual` of a field: what they are called, and where they are placed.

use std::sync::{Arc, Weak};

use fajin_compiler::Mode;
use fajin_vm::storage::{NodeId, NodeKind, Tree};

use super::node::{Node, Role, Root};
use super::{Component, Field, Ndarray};
use crate::python::value::{Args, Value};
use crate::source::Name;
use crate::taichi::garbage::push_sweeping;
use crate::{Error, Interp, Result, error};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Derivative {
    Grad,
    Dual,
}

impl Derivative {
    pub const ALL: [Self; 2] = [Self::Grad, Self::Dual];

    pub fn name(self) -> &'static str {
        ["grad", "dual"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn mode(self) -> Mode {
        if self == Self::Grad { Mode::Reverse } else { Mode::Forward }
    }

    pub(super) fn name_for(self, primal: &str) -> Name {
        format!("{primal}.{}", self.name()).into()
    }

    pub(super) fn not_placed(self, name: &str) -> Error {
        let kind = self.name();
        error!(TaichiGradientError, "the field `{name}` has not been placed").with_help(format!(
            "give its primal a `shape` and `needs_{kind}=True`, place `{name}` in a node, or call `lazy_{kind}()`"
        ))
    }

    /// The placed `grad` or `dual` of a field or an ndarray. Any other value has none.
    pub fn of(self, value: &Value) -> Option<Value> {
        match value.downcast::<Field>() {
            Some(field) => field.placed_derivative(self),
            None => value.downcast::<Ndarray>()?.derivative_value(self),
        }
    }
}

/// The layout that a field's `shape` stands for.
pub(super) struct DenseLayout {
    pub axes: Vec<(usize, i64)>,
    pub origin: Vec<i32>,
    /// Whether each component has a node of its own.
    pub is_split: bool,
}

impl DenseLayout {
    /// The inverse of [`Self::place`]. None if the components lie in a way that no `shape` stands for.
    pub fn of(components: &[Arc<Component>]) -> Option<Self> {
        let layout = &components[0].node.get()?.layout;
        let is_in_it =
            |component: &Arc<Component>| component.node.get().is_some_and(|node| Arc::ptr_eq(&node.layout, layout));
        let draft = layout.draft();
        let (axes, origin) = (&draft.requests.first()?.axes, &draft.leaves.first()?.origin);
        let is_shaped = layout.is_implicit
            && components.iter().all(is_in_it)
            && draft.edges.iter().all(|&(parent, _)| parent == NodeId::ROOT)
            && draft.requests.iter().all(|node| matches!(node.kind, NodeKind::Dense) && node.axes == *axes)
            && draft.leaves.iter().all(|leaf| leaf.node != NodeId::ROOT && leaf.origin == *origin);
        is_shaped.then(|| Self { axes: axes.clone(), origin: origin.to_vec(), is_split: draft.edges.len() > 1 })
    }

    /// Puts the components in a tree of their own, which is what lets a gradient be cleared in one stretch.
    pub fn place(&self, interp: &mut Interp, components: &[Arc<Component>]) -> Result<()> {
        let root = Node::root(interp, true)?;
        for side_by_side in components.chunks(if self.is_split { 1 } else { components.len() }) {
            let node = root.add(interp, NodeKind::Dense, &self.axes)?;
            node.place(interp, &components[0].name, side_by_side, &self.origin)?;
        }
        root.layout.finalize(interp).map(drop)
    }

    /// Derivatives that have a place already are passed over.
    pub fn place_derivatives(&self, interp: &mut Interp, primals: &[Arc<Component>], kind: Derivative) -> Result<()> {
        let derivatives = primals.iter().filter_map(|primal| primal.derivative(kind));
        let missing = Vec::from_iter(derivatives.filter(|derivative| !derivative.is_placed()).cloned());
        if missing.is_empty() { Ok(()) } else { self.place(interp, &missing) }
    }
}

/// The real fields that were made with a `shape`. To a program they are in `ti.root`.
#[derive(Default)]
pub(super) struct ShapedFields {
    fields: Vec<(DenseLayout, Box<[Weak<Component>]>)>,
}

impl ShapedFields {
    pub fn add(&mut self, layout: DenseLayout, components: &[Arc<Component>]) {
        let field = (layout, components.iter().map(Arc::downgrade).collect());
        push_sweeping(&mut self.fields, field, |(_, components)| components.iter().any(|it| it.strong_count() > 0));
    }

    /// Gives those that lie in some trees to a new version of the program.
    pub fn hand_over(&mut self, heir: &mut Self, is_given: &dyn Fn(*const Tree) -> bool) {
        let goes = |component: Arc<Component>| {
            let tree = component.node.get().and_then(|node| node.layout.allocated().ok());
            tree.is_some_and(|tree| is_given(Arc::as_ptr(tree)))
        };
        let given = self.fields.extract_if(.., |(_, components)| components.iter().filter_map(Weak::upgrade).any(goes));
        heir.fields.extend(given);
    }
}

/// `lazy_grad()` and `lazy_dual()`: puts each missing derivative under a node beside its primal.
pub(super) fn place_lazily(interp: &mut Interp, args: Args, kind: Derivative) -> Result<Value> {
    let [this] = args.exactly()?;
    let node = Node::of(interp, this)?;
    let (edges, leaves) = node.layout.edit(interp).map(|draft| (draft.edges.clone(), draft.leaves.clone()))?;
    let mut below: Vec<NodeId> = vec![node.id];
    for (parent, child) in edges {
        below.extend(below.contains(&parent).then_some(child));
    }
    let is_below = |leaf: &&super::tree::Placed| match node.role {
        Role::Leaf(own) => leaf.id == own,
        _ => below.contains(&leaf.node),
    };
    for leaf in leaves.iter().filter(is_below) {
        let Some(primal) = leaf.component.upgrade() else { continue };
        if let Some(derivative) = primal.derivative(kind).filter(|derivative| !derivative.is_placed())
            && let Some(holder) = primal.node.get().and_then(|own| own.parent.as_ref())
        {
            holder.place(interp, &derivative.name, std::slice::from_ref(derivative), &leaf.origin)?;
        }
    }
    if this.downcast::<Root>().is_none() {
        return Ok(Value::None);
    }
    let shaped = std::mem::take(&mut interp.taichi.trees.shaped);
    let placed = shaped.fields.iter().try_for_each(|(layout, components)| {
        layout.place_derivatives(interp, &Vec::from_iter(components.iter().filter_map(Weak::upgrade)), kind)
    });
    interp.taichi.trees.shaped = shaped;
    placed.map(Value::from)
}
