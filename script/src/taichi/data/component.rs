//! A *component* is one scalar of a field's element. It knows the node that it is placed in, and its derivatives.

use std::fmt::Debug;
use std::sync::{Arc, OnceLock, Weak};

use fajin_vm::ScalarType;
use fajin_vm::storage::{Format, ScalarField};

use super::Derivative;
use super::node::Node;
use crate::python::value::{BuiltinType, Native, Object};
use crate::source::Name;
use crate::{Interp, Result, bail, error};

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
