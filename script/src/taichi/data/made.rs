//! The register of the fields and ndarrays that a program has made, which are its state. It keeps none alive.

use std::sync::{Arc, Weak};

use fajin_vm::storage::{Placement, Tree, View};

use super::field::name_in_source;
use super::{ArrayKind, Field, Ndarray, Type};
use crate::python::value::{Object, Value};
use crate::source::{Location, Name};
use crate::taichi::garbage::push_sweeping;
use crate::{Interp, Result};

#[derive(Default)]
pub(crate) struct Made {
    /// Oldest first.
    entries: Vec<Entry>,
    /// Rises with each field, ndarray and tree.
    pub count: u64,
}

enum Entry {
    Field(Weak<dyn Object>),
    /// An ndarray is known by its tree, since a view can keep its memory alive after it has gone.
    Array {
        tree: Weak<Tree>,
        kind: ArrayKind,
        shape: Box<[usize]>,
        call: Option<Location>,
    },
}

impl Made {
    pub(super) fn add_field(&mut self, field: Field) -> Value {
        let field: Arc<dyn Object> = Arc::new(field);
        self.add(Entry::Field(Arc::downgrade(&field)));
        Value::Object(field)
    }

    pub(super) fn add_array(&mut self, Ndarray { view, kind, .. }: &Ndarray, call: Option<Location>) {
        self.add(Entry::Array {
            tree: Arc::downgrade(view.tree()),
            kind: kind.clone(),
            shape: view.shape().into(),
            call,
        });
    }

    /// Moves the entries that a reload keeps to the new version's register, in their order. `field` gives the new field
    /// for an old one's address.
    pub(super) fn hand_over(
        &mut self,
        heir: &mut Self,
        field: &dyn Fn(usize) -> Option<Weak<dyn Object>>,
        is_given: &dyn Fn(*const Tree) -> bool,
    ) {
        let given = std::mem::take(&mut self.entries).into_iter().filter_map(|entry| match &entry {
            Entry::Field(old) => field(old.as_ptr().addr()).map(Entry::Field),
            Entry::Array { tree, .. } => is_given(tree.as_ptr()).then_some(entry),
        });
        given.for_each(|entry| heir.add(entry));
    }

    fn add(&mut self, entry: Entry) {
        push_sweeping(&mut self.entries, entry, |entry| match entry {
            Entry::Field(field) => field.strong_count() > 0,
            Entry::Array { tree, .. } => tree.strong_count() > 0,
        });
        self.count += 1;
    }

    /// Those that are alive, oldest first, each with the name that its source gives it. An array is a new value.
    pub fn alive(&self) -> Vec<(Name, Value)> {
        let revive = |entry: &Entry| match entry {
            Entry::Field(field) => {
                let field = Value::Object(field.upgrade()?);
                Some((field.downcast::<Field>()?.name.clone(), field))
            }
            Entry::Array { tree, kind, shape, call } => {
                let view = View::whole(tree.upgrade()?, kind.scalar, shape);
                let name = call.as_ref().map_or_else(|| "ndarray".into(), name_in_source);
                Some((name, Value::object(Ndarray::plain(view.into(), kind.clone()))))
            }
        };
        self.entries.iter().filter_map(revive).collect()
    }
}

impl Interp {
    /// Gives the fields of `ti.root` their memory, as their first use would.
    pub(crate) fn finalize_root(&mut self) -> Result<()> {
        let root = self.taichi.trees.pending.clone().filter(|root| !root.layout.draft().leaves.is_empty());
        root.map_or(Ok(()), |root| root.layout.finalize_if_implicit(self))
    }
}

/// The memory of a field or an ndarray.
pub(crate) struct Scalars {
    pub ty: Type,
    /// One for each leaf of the type. None for one that has no memory, or no longer has.
    pub places: Vec<Option<(Arc<Tree>, Placement)>>,
}

/// None for any other value, and for an array that is a view of other memory.
pub(crate) fn scalars_of(value: &Value) -> Option<Scalars> {
    if let Some(field) = value.downcast::<Field>() {
        let cells = field.components.iter().map(|component| component.node.get()?.allocated_cells().ok());
        let places = cells.map(|cells| cells.map(|cells| (cells.tree().clone(), Placement::of_field(&cells))));
        return Some(Scalars { ty: field.ty.clone(), places: places.collect() });
    }
    let array = value.downcast::<Ndarray>().filter(|array| !array.is_view && array.view.tree().is_an_array())?;
    let views = array.kind.leaf_views(&array.view);
    let place = |view: &View| (!view.tree().is_destroyed()).then(|| (view.tree().clone(), Placement::of_view(view)));
    Some(Scalars { ty: array.kind.element_type(), places: views.iter().map(place).collect() })
}
