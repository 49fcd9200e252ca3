//! The `grad` and the `dual` of a field: what they are made of, where they are placed, and how they are cleared.

use std::fmt::Debug;
use std::sync::{Arc, OnceLock, Weak};

use fajin_compiler::Mode;
use fajin_vm::ScalarType;
use fajin_vm::storage::{Format, NodeId, NodeKind, ScalarField};

use super::node::{Node, Role, Root};
use super::{Field, Ndarray};
use crate::python::value::{Args, BuiltinType, Native, Object, Value};
use crate::source::Name;
use crate::{Error, Interp, Result, bail, error};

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

/// One scalar of a field's element.
pub struct Component {
    pub(super) ty: ScalarType,
    /// How its values are packed, if its type is quantised.
    format: OnceLock<Format>,
    /// Of its field.
    pub name: Name,
    /// Its own node, once it is placed.
    pub(super) node: OnceLock<Arc<Node>>,
    /// What it is of another component, if it is not a primal.
    pub(super) kind: Option<Derivative>,
    /// Whether `needs_grad` or `needs_dual` asked for it.
    is_required: bool,
    /// By kind. The integers of a struct that has floats have them too, so that its `grad` has the struct's type.
    pub(super) derivatives: Option<[Arc<Component>; 2]>,
    /// The one that it is a derivative of.
    pub(super) primal: Weak<Component>,
}

impl Component {
    /// `needs` says which derivatives must be placed. It is None for a field that can have none.
    pub(super) fn primal(ty: ScalarType, name: &Name, needs: Option<[bool; 2]>) -> Arc<Self> {
        let new = |name, kind, is_required, derivatives, primal| {
            let (format, node) = Default::default();
            Self { ty, format, name, node, kind, is_required, derivatives, primal }
        };
        Arc::new_cyclic(|primal| {
            let derivative = |kind: Derivative, needs: [bool; 2]| {
                Arc::new(new(kind.name_for(name), Some(kind), needs[kind as usize], None, primal.clone()))
            };
            let derivatives = needs.map(|needs| Derivative::ALL.map(|kind| derivative(kind, needs)));
            new(name.clone(), None, false, derivatives, Weak::new())
        })
    }

    /// As [`Self::primal`] takes them.
    pub(super) fn needs(&self) -> Option<[bool; 2]> {
        self.derivatives.as_ref().map(|both| both.each_ref().map(|derivative| derivative.is_required))
    }

    pub(super) fn derivative(&self, kind: Derivative) -> Option<&Arc<Self>> {
        self.derivatives.as_ref().filter(|_| self.format().is_none()).map(|both| &both[kind as usize])
    }

    pub(super) fn format(&self) -> Option<Format> {
        self.format.get().copied()
    }

    /// It then has no derivatives.
    pub(super) fn quantise(&self, format: Format) -> Result<()> {
        if self.derivatives.iter().flatten().any(|derivative| derivative.is_required) {
            return Err(error!(TaichiRuntimeError, "the field `{}` is quantised, so it has no derivatives", self.name)
                .with_help("copy it into a field of floats, and differentiate with respect to that"));
        }
        self.format.get_or_init(|| format);
        Ok(())
    }

    pub(super) fn is_placed(&self) -> bool {
        self.node.get().is_some()
    }

    pub fn has_placed(&self, kind: Derivative) -> bool {
        self.derivative(kind).is_some_and(|derivative| derivative.is_placed())
    }

    /// It must have been placed.
    pub fn cells(&self, interp: &mut Interp) -> Result<ScalarField> {
        self.node.get().expect("a component that is used has been placed").cells(interp)
    }

    /// The memory of its derivative. None if it counts as a constant.
    pub fn derivative_cells(&self, interp: &mut Interp, kind: Derivative) -> Result<Option<ScalarField>> {
        let derivative = match self.derivative(kind).filter(|_| self.ty.is_float()) {
            Some(derivative) if derivative.is_placed() => derivative,
            Some(derivative) if derivative.is_required => return Err(kind.not_placed(&derivative.name)),
            _ => return Ok(None),
        };
        let (own, cells) = (self.cells(interp)?, derivative.cells(interp)?);
        let (primal, name) = (&self.name, &derivative.name);
        let differs = |what, wanted: &dyn Debug, found: &dyn Debug| {
            bail!(TaichiRuntimeError, "`{name}` has the {what} {found:?}, but `{primal}` has the {what} {wanted:?}")
        };
        if own.shape() != cells.shape() {
            differs("shape", &own.shape(), &cells.shape())
        } else if own.origin() != cells.origin() {
            differs("offset", &own.origin(), &cells.origin())
        } else {
            Ok(Some(cells))
        }
    }
}

/// `field.snode.ptr`, through which libraries ask whether a field has derivatives.
impl Object for Component {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("Component", "One scalar of a field's element.").with_methods(&[
            Native::new("has_adjoint", |_, args| {
                Ok(args.receiver::<Component>()?.0.has_placed(Derivative::Grad).into())
            }),
            Native::new("has_dual", |_, args| Ok(args.receiver::<Component>()?.0.has_placed(Derivative::Dual).into())),
        ]);
        &TYPE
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
    /// Puts the components in a tree of their own, which is what lets a gradient be cleared in one stretch.
    pub fn place(&self, interp: &mut Interp, components: &[Arc<Component>]) -> Result<()> {
        let root = Node::root(interp, true)?;
        for side_by_side in components.chunks(if self.is_split { 1 } else { components.len() }) {
            let node = root.add(interp, NodeKind::Dense, &self.axes)?;
            node.place(interp, &components[0].name, side_by_side, &self.origin)?;
        }
        root.layout.finalize(interp).map(drop)
    }

    /// Of those that are not placed yet.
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
    /// The length at which the dead are next removed.
    next_sweep: usize,
}

impl ShapedFields {
    pub fn add(&mut self, layout: DenseLayout, components: &[Arc<Component>]) {
        if self.fields.len() >= self.next_sweep {
            self.fields.retain(|(_, components)| components.iter().any(|component| component.strong_count() > 0));
            self.next_sweep = 2 * self.fields.len();
        }
        self.fields.push((layout, components.iter().map(Arc::downgrade).collect()));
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
