//! What staging read of the program's state, so that it can be told later whether staging again would read the same.
//!
//! After a tree is destroyed, kernels must look their globals up again. Those whose premises hold need not.
//! A wrong "changed" costs one staging, and a wrong "unchanged" keeps stale code, so what is unknown counts as changed.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Kernel;
use super::template::TemplateKey;
use crate::Interp;
use crate::python::builtins::OBJECT;
use crate::python::eval::ModuleId;
use crate::python::value::{Class, Descriptor, Instance, Value};
use crate::source::Name;
use crate::taichi::data::{DefaultedType, ElementPattern, Field, Ndarray, Node};
use crate::taichi::stage::Func;

/// A larger value is not worth comparing.
const MOST_PARTS: usize = 1024;

#[derive(Default)]
pub struct Premises {
    owners: FxHashMap<OwnerKey, (Owner, FxHashMap<Name, Parts>)>,
    is_incomplete: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum OwnerKey {
    Module(ModuleId),
    Address(usize),
}

/// What has names. It is not kept alive.
enum Owner {
    Module(ModuleId),
    Instance(Weak<Instance>),
    Class(Weak<Class>),
    Cell(Weak<Mutex<Option<Value>>>),
}

/// The parts of a value in order, which are none for a name that is missing. `None` if they cannot all be seen.
///
/// They are compared exactly. The hashes in a reload's picture would not do: a collision would keep stale code.
type Parts = Option<Vec<TemplateKey>>;

impl Owner {
    /// Runs no code of the program's. `None` if the owner has died, and so cannot be read again.
    fn read(&self, interp: &Interp, name: &str) -> Option<[Option<Value>; 2]> {
        Some(match self {
            Self::Module(module) => [interp.globals(*module).get(name), None],
            Self::Instance(instance) => {
                let instance = instance.upgrade()?;
                let own = instance.attributes.lock().get(name).cloned();
                [own, instance.class.lookup(name)]
            }
            Self::Class(class) => [class.upgrade()?.lookup(name), None],
            Self::Cell(cell) => [cell.upgrade()?.lock().clone(), None],
        })
    }
}

impl Premises {
    pub fn note_global(&mut self, interp: &Interp, module: ModuleId, name: &str) {
        self.is_incomplete |= matches!(name, "globals" | "vars" | "dir");
        self.note(interp, OwnerKey::Module(module), || Owner::Module(module), name);
    }

    pub fn note_attribute(&mut self, interp: &Interp, owner: &Value, name: &str) {
        let key = || OwnerKey::Address(owner.address().unwrap_or_default());
        match owner {
            _ if name == "__dict__" => self.give_up(),
            Value::Module(module) => self.note_global(interp, *module, name),
            Value::Instance(instance) => self.note(interp, key(), || Owner::Instance(Arc::downgrade(instance)), name),
            Value::Class(class) => self.note(interp, key(), || Owner::Class(Arc::downgrade(class)), name),
            _ if owner.downcast::<Field>().is_some_and(|field| field.has_note(name)) => self.give_up(),
            _ if owner.downcast::<Ndarray>().is_some_and(|array| array.has_note(name)) => self.give_up(),
            _ => self.is_incomplete |= matches!(owner, Value::Function(_)) || is_decorated_function(owner),
        }
    }

    pub fn note_cell(&mut self, interp: &Interp, cell: &Arc<Mutex<Option<Value>>>) {
        self.note(interp, OwnerKey::Address(Arc::as_ptr(cell).addr()), || Owner::Cell(Arc::downgrade(cell)), "");
    }

    /// A template argument picks an instance by its identity, but what it contains is frozen too.
    pub fn note_argument(&mut self, argument: &Value) {
        let is_container =
            |part: &Value| matches!(part, Value::List(_) | Value::Dict(_) | Value::Set(_) | Value::Matrix(_));
        self.is_incomplete |= !each_part(argument, 0, &mut |part| !is_container(part));
    }

    /// For a read that cannot be repeated.
    pub fn give_up(&mut self) {
        self.is_incomplete = true;
    }

    fn note(&mut self, interp: &Interp, key: OwnerKey, owner: impl FnOnce() -> Owner, name: &str) {
        if self.is_incomplete {
            return;
        }
        let (owner, names) = self.owners.entry(key).or_insert_with(|| (owner(), FxHashMap::default()));
        if !names.contains_key(name) {
            names.insert(name.into(), parts_of(owner.read(interp, name).iter().flatten().flatten()));
        }
    }

    pub fn still_hold(&self, interp: &Interp) -> bool {
        let holds = |(owner, names): &(Owner, FxHashMap<Name, Parts>)| {
            names.iter().all(|(name, before)| {
                owner.read(interp, name).is_none_or(|now| are_the_parts_of(before, now.iter().flatten()))
            })
        };
        !self.is_incomplete && self.owners.values().all(holds)
    }
}

fn parts_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Parts {
    let mut parts = Vec::new();
    let mut add = |part: &Value| {
        parts.push(TemplateKey::of(part));
        parts.len() <= MOST_PARTS
    };
    values.into_iter().all(|value| each_part(value, 0, &mut add)).then_some(parts)
}

fn are_the_parts_of<'v>(known: &Parts, values: impl IntoIterator<Item = &'v Value>) -> bool {
    let Some(mut parts) = known.as_ref().map(|parts| parts.iter()) else { return false };
    let mut is_next = |part: &Value| parts.next().is_some_and(|before| before.matches(part));
    values.into_iter().all(|value| each_part(value, 0, &mut is_next)) && parts.next().is_none()
}

/// Visits a value and all that is in it. It stops and gives false if `visit` does, or at a value that may change unseen.
/// An instance, a class or a module is one part, since each read of an attribute is noted by itself.
fn each_part(value: &Value, depth: usize, visit: &mut dyn FnMut(&Value) -> bool) -> bool {
    const DEEPEST: usize = 8;
    let inner: SmallVec<[Value; 16]> = match value {
        Value::Tuple(items) => items.iter().take(MOST_PARTS).cloned().collect(),
        Value::List(items) => items.lock().iter().take(MOST_PARTS).cloned().collect(),
        Value::Set(set) => set.lock().iter().take(MOST_PARTS).map(|key| key.value().clone()).collect(),
        Value::Dict(dict) => {
            dict.lock().iter().take(MOST_PARTS).flat_map(|(key, item)| [key.value().clone(), item.clone()]).collect()
        }
        Value::Matrix(matrix) if matrix.check_alive().is_ok() => matrix.entries().into_iter().collect(),
        Value::Instance(instance) => return std::ptr::eq(instance.class.builtin_base(), &OBJECT) && visit(value),
        Value::Object(_) => return is_unchanging(value) && visit(value),
        Value::Matrix(_) | Value::Staged(_) | Value::Place(_) => return false,
        _ => return visit(value),
    };
    depth < DEEPEST
        && (matches!(value, Value::Tuple(_)) || visit(value))
        && visit(&inner.len().into())
        && inner.iter().all(|part| each_part(part, depth + 1, visit))
}

fn is_decorated_function(value: &Value) -> bool {
    value.downcast::<Func>().is_some() || value.downcast::<Kernel>().is_some()
}

/// Whether all that staging can read of it is fixed. The cells of fields and ndarrays are read only by the launch.
fn is_unchanging(object: &Value) -> bool {
    is_decorated_function(object)
        || object.downcast::<Descriptor>().is_some()
        || object.downcast::<Field>().is_some()
        || object.downcast::<Ndarray>().is_some()
        || object.downcast::<Node>().is_some()
        || object.downcast::<DefaultedType>().is_some()
        || object.downcast::<ElementPattern>().is_some()
}
