//! Values as keys of dicts and members of sets.

use std::hash::{Hash, Hasher};

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::{Graph, Holder, Value};

/// A hashable value. Numbers of equal value are one key, and objects are keys by identity.
#[derive(Clone)]
pub struct Key {
    value: Value,
    /// What is hashed and compared in the value's place, if it has a `__hash__` of its own.
    identity: Option<Box<Value>>,
}

impl Key {
    pub(crate) fn new(value: Value, identity: Option<Value>) -> Self {
        Self { value, identity: identity.map(Box::new) }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    fn identity(&self) -> &Value {
        self.identity.as_deref().unwrap_or(&self.value)
    }
}

impl Holder for Key {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.identity.as_deref().into_iter().chain([&self.value]));
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self::new(text.into(), None)
    }
}

/// Turns a boolean or a whole float into the integer that it equals.
fn canonical(value: &Value) -> Option<Value> {
    match *value {
        Value::Bool(flag) => Some(Value::Int(flag.into())),
        Value::Float(float) if float.fract() == 0.0 => BigInt::from_f64(float).map(Value::from),
        _ => None,
    }
}

fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Tuple(a), Value::Tuple(b)) => a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| same(a, b)),
        _ => canonical(a).as_ref().unwrap_or(a).is(canonical(b).as_ref().unwrap_or(b)),
    }
}

fn hash(value: &Value, state: &mut impl Hasher) {
    match canonical(value).as_ref().unwrap_or(value) {
        Value::Int(int) => int.hash(state),
        Value::BigInt(int) => int.hash(state),
        Value::Float(float) => float.to_bits().hash(state),
        Value::Str(text) => text.hash(state),
        Value::Tuple(items) => items.iter().for_each(|item| hash(item, state)),
        Value::Native(native) => native.name.hash(state),
        other => other.address().hash(state),
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        same(self.identity(), other.identity())
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash(self.identity(), state);
    }
}
