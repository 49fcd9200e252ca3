//! What `keys`, `values` and `items` give: windows on a dict that follow its changes.

use std::sync::Arc;

use parking_lot::Mutex;

use super::set;
use crate::python::value::{Args, BuiltinType, Dict, Graph, Iter, Key, Native, Object, Value};
use crate::syntax::{Comparison, Operator};
use crate::{Interp, Result, bail};

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    pub fn of(self, key: &Key, value: &Value) -> Value {
        match self {
            Self::Keys => key.value().clone(),
            Self::Values => value.clone(),
            Self::Items => Value::tuple([key.value().clone(), value.clone()]),
        }
    }

    pub fn iterate(self, dict: &Arc<Mutex<Dict>>) -> Iter {
        let (mut position, length) = (0, dict.lock().len());
        let mut left = length;
        Iter::holding(dict.clone(), move |_, dict| {
            let dict = dict.lock();
            match dict.next_from(&mut position) {
                _ if dict.len() != length => bail!(RuntimeError, "dictionary changed size during iteration"),
                Some(_) if left == 0 => bail!(RuntimeError, "dictionary keys changed during iteration"),
                entry => Ok(entry.inspect(|_| left -= 1).map(|(key, value)| self.of(key, value))),
            }
        })
    }
}

pub struct DictView {
    pub dict: Arc<Mutex<Dict>>,
    pub part: Part,
}

static TYPES: [BuiltinType; 3] = [
    BuiltinType::new("dict_keys", "The keys of a dict, as they change.")
        .with_protocols(BuiltinType::COLLECTION)
        .with_methods(AS_A_SET),
    BuiltinType::new("dict_values", "The values of a dict, as they change.").with_protocols(BuiltinType::COLLECTION),
    BuiltinType::new("dict_items", "The pairs of a dict, as they change.")
        .with_protocols(BuiltinType::COLLECTION)
        .with_methods(AS_A_SET),
];

impl Object for DictView {
    fn builtin_type(&self) -> &'static BuiltinType {
        &TYPES[self.part as usize]
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        let items = Value::list(self.part.iterate(&self.dict).collect(interp)?);
        Ok(format!("{}({})", self.type_name(), interp.repr(&items)?))
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.dict]);
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Ok(self.part.iterate(&self.dict))
    }

    fn length(&self) -> Option<usize> {
        Some(self.dict.lock().len())
    }

    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        if self.part == Part::Values || !op.combines_sets() {
            return Ok(None);
        }
        let this = match self.part {
            Part::Keys => Value::Dict(self.dict.clone()),
            part => Value::object(Self { dict: self.dict.clone(), part }),
        };
        let [left, right] = if reflected { [other, &this] } else { [&this, other] };
        let result = set::of_items(interp, left)?.into();
        set::update(interp, &result, op, right).map(|()| Some(result))
    }
}

const AS_A_SET: &[Native] = &[
    Native::new("__contains__", |interp, args| {
        let (view, rest) = args.receiver::<DictView>()?;
        has(interp, view, &rest.exactly::<1>()?[0]).map(Value::from)
    }),
    Native::new("isdisjoint", |interp, args| {
        let [view, other] = args.exactly()?;
        let common = interp.binary(Operator::And, view, other)?;
        Ok((!interp.truth(&common)?).into())
    }),
    Native::new("__eq__", |interp, args| compare(interp, args, Comparison::Eq)),
    Native::new("__lt__", |interp, args| compare(interp, args, Comparison::Lt)),
    Native::new("__le__", |interp, args| compare(interp, args, Comparison::Le)),
    Native::new("__gt__", |interp, args| compare(interp, args, Comparison::Gt)),
    Native::new("__ge__", |interp, args| compare(interp, args, Comparison::Ge)),
];

fn has(interp: &mut Interp, view: &DictView, item: &Value) -> Result<bool> {
    let (key, wanted) = match (view.part, item) {
        (Part::Items, Value::Tuple(pair)) if let [key, wanted] = &**pair => (key, Some(wanted)),
        (Part::Items, _) => return Ok(false),
        _ => (item, None),
    };
    let key = interp.key(key)?;
    let found = view.dict.lock().get(&key).cloned();
    found.map_or(Ok(false), |found| wanted.map_or(Ok(true), |wanted| interp.equals(&found, wanted)))
}

fn compare(interp: &mut Interp, args: Args, op: Comparison) -> Result<Value> {
    let [view, other] = args.exactly()?;
    let is_view = other.downcast::<DictView>().is_some_and(|other| other.part != Part::Values);
    if !is_view && !set::is_set(other) {
        return Ok(Value::not_implemented());
    }
    let order = interp.length(view)?.cmp(&interp.length(other)?);
    let [smaller, larger] = if order.is_gt() { [other, view] } else { [view, other] };
    for item in interp.collect(smaller)? {
        if !interp.contains(larger, &item)? {
            return Ok(false.into());
        }
    }
    Ok(op.holds(Some(order)).into())
}
