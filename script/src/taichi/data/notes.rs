//! The attributes that a program gives a field or an ndarray, such as its units.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::{Derivative, Field, Ndarray};
use crate::python::value::{Attributes, Graph, Object, Value, cannot_set};
use crate::source::Name;
use crate::{Interp, Result};

#[derive(Default)]
pub(super) struct Notes(OnceLock<Arc<Mutex<Attributes>>>);

/// They belong to one object, so a view of it has none.
impl Clone for Notes {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Notes {
    pub fn get(&self, name: &str) -> Option<Value> {
        self.0.get()?.lock().get(name).cloned()
    }

    fn all(&self) -> Attributes {
        self.0.get().map(|notes| notes.lock().clone()).unwrap_or_default()
    }

    pub fn set(&self, interp: &mut Interp, owner: &dyn Object, name: &str, value: Value) -> Result<()> {
        let ty = owner.builtin_type();
        let mut own = ty.methods.iter().map(|method| method.name).chain(ty.attributes.split_whitespace());
        if own.any(|own| own == name) || owner.own_names().iter().any(|own| **own == *name) {
            return Err(cannot_set(ty.name, name));
        }
        interp.require_host("set an attribute of a field or an array")?;
        let notes = self.0.get_or_init(Arc::default);
        interp.cycles().link_holder(notes, &value);
        let _earlier = notes.lock().insert(&name.into(), value);
        Ok(())
    }

    pub fn delete(&self, name: &str) -> bool {
        self.0.get().and_then(|notes| notes.lock().remove(name)).is_some()
    }

    pub fn show(&self, graph: &mut Graph) {
        graph.show(self.0.get());
    }
}

/// The notes of a field or an ndarray, and of its derivatives and members. Each is under the names that lead to it,
/// such as `["grad", "units"]`.
pub fn all_notes(value: &Value) -> Vec<(Vec<Name>, Value)> {
    let (notes, derivatives, members) = match (value.downcast::<Field>(), value.downcast::<Ndarray>()) {
        (Some(field), _) => (&field.notes, &field.derivatives, &field.members[..]),
        (_, Some(array)) => (&array.notes, &array.derivative_values, &[][..]),
        _ => return Vec::new(),
    };
    let derivative = |kind: Derivative| Some((Name::from(kind.name()), derivatives[kind as usize].get()?.clone()));
    let mut found = Vec::from_iter(notes.all().into_iter().map(|(name, note)| (vec![name], note)));
    for (name, part) in Derivative::ALL.into_iter().filter_map(derivative).chain(members.iter().cloned()) {
        found.extend(all_notes(&part).into_iter().map(|(path, note)| ([vec![name.clone()], path].concat(), note)));
    }
    found
}
