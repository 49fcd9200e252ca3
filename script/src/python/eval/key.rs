//! Makes keys of values.
//!
//! No script code may run under a dict's lock, so `__hash__` and `__eq__` run here, beforehand:
//! instances that are equal get one representative, and the dict compares those by identity.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::python::value::check_key;
use crate::python::value::{Instance, Key, Value, plain_hash, quick_hash, tuple_hash};
use crate::{Interp, Result, bail};

#[derive(Default)]
pub(super) struct Representatives {
    by_hash: FxHashMap<i64, Vec<Weak<Instance>>>,
    /// The size at which the dead are next removed.
    sweep_at: usize,
}

impl Representatives {
    fn add(&mut self, hash: i64, instance: &Arc<Instance>) {
        if self.by_hash.len() >= self.sweep_at {
            self.by_hash.retain(|_, known| known.iter().any(|instance| instance.strong_count() > 0));
            self.sweep_at = 2 * self.by_hash.len() + 64;
        }
        let known = self.by_hash.entry(hash).or_default();
        known.retain(|instance| instance.strong_count() > 0);
        known.push(Arc::downgrade(instance));
    }
}

impl Interp {
    #[inline]
    pub fn key(&mut self, value: &Value) -> Result<Key> {
        if let Some(hash) = quick_hash(value) {
            return Ok(Key::new(value.clone(), None, hash));
        }
        self.poll()?;
        check_key(value)?;
        let (identity, hash) = self.identify(value)?;
        Ok(Key::new(value.clone(), identity, hash))
    }

    /// What stands for a value, unless it stands for itself, and its hash.
    #[inline]
    fn identify(&mut self, value: &Value) -> Result<(Option<Value>, i64)> {
        match value {
            Value::Int(_) | Value::Str(_) | Value::Float(_) => Ok((None, plain_hash(value))),
            _ => self.identify_in_general(value),
        }
    }

    fn identify_in_general(&mut self, value: &Value) -> Result<(Option<Value>, i64)> {
        let unhashable = || bail!(TypeError, "unhashable type: '{}'", value.type_name());
        match value {
            Value::Tuple(items) => {
                let (mut replaced, mut hashes) = (None, SmallVec::<[i64; 4]>::new());
                for (position, item) in items.iter().enumerate() {
                    let (identity, hash) = self.identify(item)?;
                    hashes.push(hash);
                    if let Some(identity) = identity {
                        replaced.get_or_insert_with(|| items.to_vec())[position] = identity;
                    }
                }
                Ok((replaced.map(Value::tuple), tuple_hash(hashes.into_iter())))
            }
            Value::List(_) | Value::Dict(_) | Value::Set(_) => unhashable(),
            Value::Staged(_) | Value::Place(_) => Err(value.expected("a key")),
            // The library's stand-ins for integers and tuples are the same keys as those.
            _ if let Some(plain) = self.call_special(value, "__plain__", &[])? => {
                check_key(&plain)?;
                let (identity, hash) = self.deeper(|interp| interp.identify(&plain))?;
                Ok((identity.or(Some(plain)), hash))
            }
            Value::Instance(instance) => match (instance.class.lookup("__hash__"), instance.class.lookup("__eq__")) {
                (None, None) => Ok((None, plain_hash(value))),
                (None | Some(Value::None), _) => unhashable(),
                (Some(method), _) => {
                    let hash = self.call_with(&method, std::slice::from_ref(value))?;
                    let hash = match hash {
                        Value::Int(hash) if hash != -1 => hash,
                        _ => hash.as_big_int().map(|_| plain_hash(&hash))?,
                    };
                    Ok((Some(self.representative(value, instance, hash)?), hash))
                }
            },
            _ => Ok((None, plain_hash(value))),
        }
    }

    fn representative(&mut self, value: &Value, instance: &Arc<Instance>, hash: i64) -> Result<Value> {
        let known = self.python.representatives.by_hash.get(&hash).cloned().unwrap_or_default();
        for known in known.iter().filter_map(Weak::upgrade).map(Value::Instance) {
            if self.equals(&known, value)? {
                return Ok(known);
            }
        }
        self.python.representatives.add(hash, instance);
        Ok(value.clone())
    }
}
