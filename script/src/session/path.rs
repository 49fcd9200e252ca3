//! Names such as `world.levels[0].height`, which lead from the program's globals to a value.
//!
//! Following one runs none of the program's code.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::python::value::{Key, Value};
use crate::source::Name;
use crate::taichi::data::{Derivative, Field, Ndarray};
use crate::{Error, Interp, Result, error};

/// How many steps a search takes from the globals, which bounds the length of the names that it makes.
pub(super) const DEEPEST: usize = 16;

#[derive(Clone, Default)]
pub struct Path {
    text: String,
    steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) enum Step {
    /// An attribute, or a key of a dict.
    Name(Name),
    Index(usize),
    /// Any other key of a dict, with its text. Only snapshots use these.
    Key(Box<(Key, String)>),
}

impl Step {
    /// The name that it leads to from `owner`, which is empty for the program's module.
    pub(super) fn after(&self, owner: &str) -> String {
        match self {
            Self::Name(part) if owner.is_empty() => part.to_string(),
            Self::Name(part) => format!("{owner}.{part}"),
            Self::Index(index) => format!("{owner}[{index}]"),
            Self::Key(key) => format!("{owner}[{}]", key.1),
        }
    }
}

impl Path {
    pub fn parse(text: &str) -> Result<Self> {
        let malformed = || error!(ValueError, "`{text}` is not a name such as `x`, `world.x` or `levels[0].x`");
        let mut steps = Vec::new();
        for part in text.split('.') {
            let mut pieces = part.split('[');
            steps.push(Step::Name(pieces.next().filter(|name| !name.is_empty()).ok_or_else(malformed)?.into()));
            for piece in pieces {
                let index = piece.strip_suffix(']').and_then(|index| index.parse().ok());
                steps.push(Step::Index(index.ok_or_else(malformed)?));
            }
        }
        Ok(Self { text: text.into(), steps })
    }

    /// A name in another Python, which cannot be followed here.
    pub(super) fn foreign(text: String) -> Self {
        Self { text, steps: Vec::new() }
    }

    pub(super) fn then(&self, step: &Step) -> Self {
        Self { text: step.after(&self.text), steps: self.steps.iter().chain([step]).cloned().collect() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl Interp {
    /// For a path that is one name, as most are.
    #[inline]
    pub(super) fn global_at(&self, path: &Path) -> Option<&Value> {
        let [Step::Name(name)] = &path.steps[..] else { return None };
        self.globals(self.session.main?).peek(name)
    }

    /// Goes as far as data leads, and gives the attributes that are left, which may be methods.
    #[inline]
    pub(super) fn follow<'p>(
        &self,
        path: &'p Path,
    ) -> Result<(Value, impl Iterator<Item = Result<&'p Name>> + use<'p>)> {
        let (mut value, mut steps) = (Value::Module(self.main_module()?), &path.steps[..]);
        while let Some(next) = steps.first().and_then(|step| self.step(&value, step)) {
            (value, steps) = (next, &steps[1..]);
        }
        if steps.len() == path.steps.len() {
            return Err(self.not_found(path));
        }
        Ok((value, steps.iter().map(|step| if let Step::Name(name) = step { Ok(name) } else { Err(missing(path)) })))
    }

    pub fn find(&self, path: &Path) -> Result<Value> {
        let (value, mut rest) = self.follow(path)?;
        if rest.next().is_none() { Ok(value) } else { Err(self.not_found(path)) }
    }

    #[cold]
    fn not_found(&self, path: &Path) -> Error {
        missing(path).suggesting(&path.text, self.session.main.into_iter().flat_map(|main| self.globals(main).names()))
    }

    #[inline]
    pub(super) fn step(&self, owner: &Value, step: &Step) -> Option<Value> {
        match (owner, step) {
            (Value::Module(id), Step::Name(name)) => self.globals(*id).get(name),
            (Value::Instance(instance), Step::Name(name)) => instance.attributes.lock().get(name).cloned(),
            (Value::Dict(dict), Step::Name(name)) => dict.lock().get(&Key::from(&**name)).cloned(),
            (Value::Dict(dict), Step::Key(key)) => dict.lock().get(&key.0).cloned(),
            (Value::List(items), Step::Index(index)) => items.lock().get(*index).cloned(),
            (Value::Tuple(items), Step::Index(index)) => items.get(*index).cloned(),
            (_, Step::Name(name)) => {
                let members = owner.downcast::<Field>().map_or(&[][..], |field| &field.members);
                let member = members.iter().find(|(own, _)| own == name).map(|(_, member)| member.clone());
                let member = member.or_else(|| owner.downcast::<Ndarray>()?.member(name).map(Value::object));
                member.or_else(|| Derivative::named(name)?.of(owner))
            }
            _ => None,
        }
    }

    /// For a step that leads somewhere already. A tuple stays as it is.
    pub(super) fn set_step(&mut self, owner: &Value, step: &Step, value: Value) {
        self.cycles().link(owner, &value);
        match (owner, step) {
            (Value::Module(id), Step::Name(name)) => self.module(*id).set(name, value),
            (Value::Instance(instance), Step::Name(name)) => drop(instance.attributes.lock().insert(name, value)),
            (Value::Dict(dict), Step::Name(name)) => drop(dict.lock().insert(Key::from(&**name), value)),
            (Value::Dict(dict), Step::Key(key)) => drop(dict.lock().insert(key.0.clone(), value)),
            (Value::List(items), Step::Index(index)) => items.lock()[*index] = value,
            _ => {}
        }
    }

    /// As [`Self::steps_from`], and also the keys that a host cannot write in a path.
    pub(super) fn steps_and_keys_from(&self, owner: &Value) -> Vec<Step> {
        let mut steps = self.steps_from(owner);
        if let Value::Dict(dict) = owner {
            let keys =
                Vec::from_iter(dict.lock().iter().filter(|(_, it)| it.address().is_some()).map(|it| it.0.clone()));
            for key in keys.into_iter().filter(|key| !key.value().as_str().is_ok_and(is_plain)) {
                steps.extend(key_text(key.value(), 0).map(|text| Step::Key(Box::new((key, text)))));
            }
        }
        steps
    }

    pub(super) fn steps_from(&self, owner: &Value) -> Vec<Step> {
        let names: Vec<Name> = match owner {
            Value::List(items) => return indices(&items.lock()),
            Value::Tuple(items) => return indices(items),
            Value::Module(id) if self.library(&self.globals(*id).name).is_none() => self.globals(*id).names().collect(),
            Value::Instance(instance) => instance.attributes.lock().keys().cloned().collect(),
            Value::Dict(dict) => {
                dict.lock().keys().filter_map(|key| key.value().as_str().ok().map(Name::from)).collect()
            }
            Value::Object(_) => {
                let members = owner.downcast::<Field>().map_or(&[][..], |field| &field.members);
                members
                    .iter()
                    .map(|(name, _)| name.clone())
                    .chain(Derivative::ALL.map(|kind| kind.name().into()))
                    .collect()
            }
            _ => Vec::new(),
        };
        names.into_iter().filter(|name| is_plain(name)).map(Step::Name).collect()
    }

    /// The objects that paths lead to, nearest first. A container is entered once, by its shortest name.
    pub(super) fn named_objects(&self) -> Vec<(String, Value)> {
        let mut pending = VecDeque::from_iter(self.session.main.map(|main| (String::new(), Value::Module(main), 0)));
        let (mut found, mut entered, mut modules) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        while let Some((name, value, depth)) = pending.pop_front() {
            let is_new = match value {
                Value::Module(id) => modules.insert(id),
                _ => value.address().is_some_and(|address| entered.insert(address)),
            };
            for step in if is_new && depth < DEEPEST { self.steps_from(&value) } else { Vec::new() } {
                pending.extend(self.step(&value, &step).map(|child| (step.after(&name), child, depth + 1)));
            }
            if matches!(value, Value::Object(_) | Value::Instance(_)) {
                found.push((name, value));
            }
        }
        found
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && !name.contains(['.', '['])
}

/// The same in every run. None unless it is an integer, a string, a member of an enum or a tuple of those.
fn key_text(key: &Value, depth: usize) -> Option<String> {
    match key {
        Value::Str(text) => Some(format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))),
        Value::Tuple(items) if depth < DEEPEST => {
            let items = items.iter().map(|item| key_text(item, depth + 1)).collect::<Option<Vec<_>>>()?;
            Some(if depth == 0 && items.len() > 1 { items.join(",") } else { format!("({})", items.join(",")) })
        }
        Value::Instance(instance) => {
            let [name, items] = ["name", "_values"].map(|it| instance.attributes.lock().get(it).cloned());
            if let Some(items @ Value::Tuple(_)) = &items {
                return key_text(items, depth);
            }
            let name = name.as_ref()?.as_str().ok()?;
            instance.class.lookup(name)?.is(key).then(|| format!("{}.{name}", instance.class.name))
        }
        _ => key.as_int().ok().map(|int| int.to_string()),
    }
}

/// The steps to the items that are more than a number or a string.
fn indices(items: &[Value]) -> Vec<Step> {
    (0..items.len()).filter(|&index| items[index].address().is_some()).map(Step::Index).collect()
}

fn missing(path: &Path) -> Error {
    error!(NameError, "the program has nothing named `{}`", path.text)
}
