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

#[derive(Clone)]
pub struct Path {
    text: String,
    steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) enum Step {
    /// An attribute, or a key of a dict.
    Name(Name),
    Index(usize),
}

impl Step {
    /// The name that it leads to from `owner`, which is empty for the program's module.
    pub(super) fn after(&self, owner: &str) -> String {
        match self {
            Self::Name(part) if owner.is_empty() => part.to_string(),
            Self::Name(part) => format!("{owner}.{part}"),
            Self::Index(index) => format!("{owner}[{index}]"),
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

    pub(super) fn steps_from(&self, owner: &Value) -> Vec<Step> {
        let is_plain = |name: &Name| !name.is_empty() && !name.contains(['.', '[']);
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
        names.into_iter().filter(is_plain).map(Step::Name).collect()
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

/// Of the items that are more than a number or a string.
fn indices(items: &[Value]) -> Vec<Step> {
    (0..items.len()).filter(|&index| items[index].address().is_some()).map(Step::Index).collect()
}

fn missing(path: &Path) -> Error {
    error!(NameError, "the program has nothing named `{}`", path.text)
}
