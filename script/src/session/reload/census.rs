//! Walks all that a program's globals lead to, to take a [`Picture`] of it and to find each value's shortest name.

use std::any::Any;
use std::sync::Arc;

use fajin_vm::storage::Meter;
use rustc_hash::FxHashSet;

use super::picture::{Kind, Mark, Node, Picture, Slot, hash_of};
use crate::Interp;
use crate::python::builtins::FrozenSet;
use crate::python::eval::{ModuleId, Nature};
use crate::python::value::{Attributes, Value};
use crate::source::Name;
use crate::taichi::data::{Carrier, Field, Type, is_data};
use crate::taichi::kernel::TemplateKey;

const WRAPPED: &str = "__wrapped__";

pub struct Entry {
    pub slot: Slot,
    /// Only a dict's entries have one.
    pub key: Value,
    pub value: Value,
}

/// A picture, with the values that it shows.
#[derive(Default)]
pub struct Census {
    pub picture: Picture,
    /// These two are in the order of the picture's nodes, which is nearest first.
    pub values: Vec<Value>,
    routes: Vec<Option<(usize, Slot, Value)>>,
    /// The names of the first nodes.
    modules: Vec<Name>,
}

impl Census {
    pub fn of(interp: &Interp, modules: &[ModuleId]) -> Self {
        // It grows with what the program holds, which has been paid for.
        let (_unmetered, mut census) = (Meter::pause(), Self::default());
        for &module in modules {
            census.modules.push(interp.globals(module).name.clone());
            census.add(interp, Mark::of(interp, &Value::Module(module)), &Value::Module(module), None);
        }
        let mut number = 0;
        while let Some(value) = census.values.get(number).cloned() {
            let (mut slots, mut marks) = (Vec::new(), Vec::new());
            let is_cache = is_cache(interp, &value);
            each_entry(interp, &value, &mut |Entry { slot, key, value }| {
                if is_cache && !matches!(&slot, Slot::Name(name) if **name == *WRAPPED) {
                    return;
                }
                let mark = Mark::of(interp, &value);
                slots.extend(Some(slot.clone()).filter(|slot| !matches!(slot, Slot::Index(_))));
                marks.push(mark);
                if !mark.is_plain() {
                    census.add(interp, mark, &value, Some((number, slot, key)));
                }
            });
            (census.picture.0[number].slots, census.picture.0[number].marks) = (slots, marks);
            number += 1;
        }
        census
    }

    fn add(&mut self, interp: &Interp, mark: Mark, value: &Value, route: Option<(usize, Slot, Value)>) {
        let node = self.picture.0.entry(mark).or_insert_with(|| {
            self.values.push(value.clone());
            self.routes.push(route);
            let (kind, label) = classify(interp, value);
            let digest = value.as_object().map_or(0, |object| object.digest());
            let declaration = Carrier::type_in(value)
                .filter(|_| kind == Kind::Data)
                .map_or(0, |ty| hash_of((ty.to_string(), value.downcast::<Field>().map(|field| &field.name))));
            Node {
                kind,
                label,
                digest,
                declaration,
                slots: Vec::new(),
                marks: Vec::new(),
                holders: 0,
                _guard: guard(value),
            }
        });
        node.holders += 1;
    }

    pub fn value(&self, mark: Mark) -> Option<&Value> {
        self.picture.0.get_index_of(&mark).map(|number| &self.values[number])
    }

    /// The nodes whose shortest names start with a global that is chosen.
    pub fn under(&self, is_chosen: &dyn Fn(&Name) -> bool) -> FxHashSet<Mark> {
        let mut found = FxHashSet::default();
        for (&mark, route) in self.picture.0.keys().zip(&self.routes) {
            let is_under = match route {
                Some((owner, Slot::Name(global), _)) if *owner < self.modules.len() => is_chosen(global),
                Some((owner, ..)) => self.picture.0.get_index(*owner).is_some_and(|(owner, _)| found.contains(owner)),
                None => false,
            };
            found.extend(is_under.then_some(mark));
        }
        found
    }

    /// Its shortest name, as in `world.levels[0]`.
    pub fn name(&self, mark: Mark) -> String {
        let (mut number, mut steps) = (self.picture.0.get_index_of(&mark).unwrap_or_default(), Vec::new());
        while let Some((owner, slot, key)) = &self.routes[number] {
            steps.push(step_text(slot, key));
            number = *owner;
        }
        let module = &*self.modules[number];
        let name = String::from_iter([module].into_iter().chain(steps.iter().rev().map(String::as_str)));
        name.strip_prefix("__main__.").map(String::from).unwrap_or(name)
    }

    pub fn name_in(&self, owner: Mark, Entry { slot, key, .. }: &Entry) -> String {
        let name = self.name(owner) + &step_text(slot, key);
        name.strip_prefix("__main__.").map(String::from).unwrap_or(name)
    }
}

fn step_text(slot: &Slot, key: &Value) -> String {
    match (slot, key) {
        (Slot::Name(name) | Slot::Cell(name), _) => format!(".{name}"),
        (Slot::Index(index), _) => format!("[{index}]"),
        (_, Value::Str(name)) => format!(".{}", &**name),
        (_, Value::Int(index)) => format!("[{index}]"),
        _ => "[...]".into(),
    }
}

/// Whether it is a library's wrapper of a function, whose results may have come from code that is about to change.
fn is_cache(interp: &Interp, value: &Value) -> bool {
    let Value::Function(function) = value else { return false };
    matches!(interp.globals(function.module).nature, Nature::SelfContained { .. })
        && function.attributes.lock().get(WRAPPED).is_some()
}

fn classify(interp: &Interp, value: &Value) -> (Kind, u64) {
    let kind = match value {
        _ if let Some(function) = value.function() => {
            return (Kind::Definition, hash_of(&function.code.qualified_name));
        }
        Value::Class(class) => return (Kind::Definition, hash_of(&class.home[1])),
        _ if let Ok(Type::Struct(layout)) = interp.to_type(value) => {
            return (Kind::Whole, hash_of(layout.class.as_ref().map(|class| &class.name)));
        }
        _ if is_data(value) => return (Kind::Data, 0),
        _ if value.view().is_some() => Kind::NumPy,
        Value::Module(_) => Kind::Definition,
        Value::Instance(_) => Kind::Instance,
        Value::Dict(_) => Kind::Dict,
        Value::List(_) => Kind::List,
        Value::Set(_) => Kind::Set,
        _ => Kind::Whole,
    };
    (kind, hash_of(value.builtin_type().name))
}

fn guard(value: &Value) -> Box<dyn Any + Send + Sync> {
    match value {
        Value::Tuple(shared) => Box::new(Arc::downgrade(shared)),
        Value::Type(Type::Struct(shared)) => Box::new(Arc::downgrade(shared)),
        Value::Method(shared) => Box::new(Arc::downgrade(shared)),
        _ => Box::new(TemplateKey::of(value)),
    }
}

/// The values are read first, so no lock is held while `visit` runs. A value has indices or other slots, never both.
pub fn each_entry(interp: &Interp, owner: &Value, visit: &mut dyn FnMut(Entry)) {
    let mut entries = Vec::new();
    let mut add = |slot, value: &Value| entries.push(Entry { slot, key: Value::None, value: value.clone() });
    let mut add_all =
        |attributes: Attributes| attributes.iter().for_each(|(it, value)| add(Slot::Name(it.clone()), value));
    let mut items = Vec::new();
    match owner {
        _ if let Some(function) = owner.function() => {
            add_all(function.attributes.lock().clone());
            for (capture, cell) in function.code.captures.iter().zip(&function.cells) {
                cell.lock().iter().for_each(|value| add(Slot::Cell(capture.name.clone()), value));
            }
            function.defaults.iter().flatten().enumerate().for_each(|(n, default)| add(Slot::Fixed(n), default));
        }
        Value::Module(id) => {
            let module = interp.globals(*id);
            module.names().for_each(|name| add(Slot::Name(name.clone()), &module.get(&name).unwrap_or_default()));
        }
        Value::Class(class) if interp.library(&class.home[0]).is_none() => {
            add_all(class.attributes.all());
            class.ancestors.iter().enumerate().for_each(|(n, it)| add(Slot::Fixed(n), &Value::Class(it.clone())));
        }
        Value::Instance(instance) => {
            add_all(instance.attributes.lock().clone());
            add(Slot::Fixed(0), &Value::Class(instance.class.clone()));
        }
        Value::Dict(dict) => {
            let mut keys = 0..;
            for (key, value) in dict.lock().iter() {
                let (key, mark) = (key.value().clone(), Mark::of(interp, key.value()));
                let position = (!mark.is_plain()).then(|| keys.next()).flatten();
                entries.extend(position.map(|n| Entry { slot: Slot::Fixed(n), key: Value::None, value: key.clone() }));
                entries.push(Entry { slot: Slot::Key(mark), key, value: value.clone() });
            }
        }
        _ if let Ok(Type::Struct(layout)) = interp.to_type(owner) => {
            layout.class.iter().for_each(|class| add(Slot::Fixed(0), &Value::Class(class.clone())));
        }
        Value::Method(method) => items = vec![method.receiver.clone(), method.function.clone()],
        Value::Set(set) => items.extend(set.lock().iter().map(|key| key.value().clone())),
        _ if let Some(FrozenSet(set)) = owner.downcast() => items.extend(set.iter().map(|key| key.value().clone())),
        _ if let Some(object) = owner.as_object() => items = object.parts(),
        _ => items = owner.with_items(<[Value]>::to_vec).unwrap_or_default(),
    }
    let items = items.into_iter().enumerate().map(|(n, value)| Entry { slot: Slot::Index(n), key: Value::None, value });
    entries.into_iter().chain(items).for_each(visit);
}
