//! What an instance remembers of a template argument: plain data by value, and the rest by identity, weakly.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

use crate::python::value::Value;
use crate::taichi::data::is_array;
use crate::taichi::stage::{Passing, Signature};

/// The template arguments of a call, each with its position.
#[inline]
pub fn templates<'a>(signature: &'a Signature, arguments: &'a [Value]) -> impl Iterator<Item = (usize, &'a Value)> {
    let paired = arguments.iter().enumerate().zip(&signature.parameters);
    paired.filter_map(|(given, passing)| (matches!(passing, Passing::Template) && !is_array(given.1)).then_some(given))
}

/// Each value must have passed `check_key`.
pub enum TemplateKey {
    Plain(Value),
    Tuple(Vec<TemplateKey>),
    /// The weak reference keeps the address from being used again.
    Identity(Weak<dyn Any + Send + Sync>),
}

impl TemplateKey {
    pub fn of(value: &Value) -> Self {
        let shared: Arc<dyn Any + Send + Sync> = match value {
            Value::Tuple(items) => return Self::Tuple(items.iter().map(Self::of).collect()),
            Value::List(shared) => shared.clone(),
            Value::Dict(shared) => shared.clone(),
            Value::Set(shared) => shared.clone(),
            Value::Function(shared) => shared.clone(),
            Value::Class(shared) => shared.clone(),
            Value::Instance(shared) => shared.clone(),
            Value::Matrix(shared) => shared.clone(),
            Value::Object(shared) => shared.identity().cloned().unwrap_or_else(|| shared.clone()),
            Value::Method(method) => return Self::Tuple(vec![Self::of(&method.function), Self::of(&method.receiver)]),
            plain => return Self::Plain(plain.clone()),
        };
        Self::Identity(Arc::downgrade(&shared))
    }

    #[inline]
    pub fn hash(value: &Value, state: &mut impl Hasher) {
        match value {
            Value::Tuple(items) => items.iter().for_each(|item| Self::hash(item, state)),
            Value::Method(method) => {
                [&method.function, &method.receiver].into_iter().for_each(|part| Self::hash(part, state))
            }
            Value::Int(int) => int.hash(state),
            Value::Float(float) => float.to_bits().hash(state),
            Value::Str(text) => str::hash(text, state),
            _ => value.address().hash(state),
        }
    }

    #[inline]
    pub fn matches(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Identity(weak), _) => value.address() == Some(weak.as_ptr().addr()),
            (Self::Plain(plain), _) => plain.is(value),
            (Self::Tuple(keys), Value::Tuple(items)) => {
                keys.len() == items.len() && keys.iter().zip(&**items).all(|(key, item)| key.matches(item))
            }
            (Self::Tuple(keys), Value::Method(method)) => {
                matches!(&keys[..], [function, receiver] if function.matches(&method.function) && receiver.matches(&method.receiver))
            }
            (Self::Tuple(_), _) => false,
        }
    }

    pub fn hash_identities(&self, state: &mut impl Hasher) {
        match self {
            Self::Plain(_) => {}
            Self::Tuple(keys) => keys.iter().for_each(|key| key.hash_identities(state)),
            Self::Identity(weak) => weak.as_ptr().addr().hash(state),
        }
    }

    pub fn is_alive(&self) -> bool {
        match self {
            Self::Plain(_) => true,
            Self::Tuple(keys) => keys.iter().all(Self::is_alive),
            Self::Identity(weak) => weak.strong_count() > 0,
        }
    }
}
