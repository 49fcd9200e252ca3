//! Values as keys of dicts and members of sets.

use std::hash::{Hash, Hasher};

use num_bigint::BigInt;
use num_traits::FromPrimitive;

use super::Value;
use crate::{Result, bail, limits};

/// A hashable value. Numbers of equal value are one key, and objects are keys by identity.
#[derive(Clone)]
pub struct Key(Value);

impl Key {
    pub fn new(value: Value) -> Result<Self> {
        check_hashable(&value, 0)?;
        Ok(Self(value))
    }

    pub fn value(&self) -> &Value {
        &self.0
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

fn check_hashable(value: &Value, depth: u32) -> Result<()> {
    match value {
        Value::Tuple(_) if depth > limits::KEY_NESTING => bail!(RecursionError, "this key is nested too deeply"),
        Value::Tuple(items) => items.iter().try_for_each(|item| check_hashable(item, depth + 1)),
        Value::List(_) | Value::Dict(_) | Value::Set(_) => bail!(TypeError, "unhashable type: '{}'", value.type_name()),
        Value::Staged(_) | Value::Place(_) => Err(value.expected("a key")),
        Value::Instance(instance) if instance.class.lookup("__eq__").is_some() => {
            bail!(TypeError, "fajin does not support keys whose class defines `__eq__`")
        }
        _ => Ok(()),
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
        same(&self.0, &other.0)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash(&self.0, state);
    }
}
