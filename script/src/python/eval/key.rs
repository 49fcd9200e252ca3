//! Makes keys of values.
//!
//! No script code may run under a dict's lock, so `__hash__` and `__eq__` run here, beforehand:
//! instances that are equal get one token, and the dict compares those by identity.

use std::sync::{Arc, Weak};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::python::builtins::OBJECT;
use crate::python::value::{BuiltinType, Instance, Key, Object, Value, check_key, plain_hash, quick_hash, tuple_hash};
use crate::{Interp, Result, bail};

/// The instances that have been equal as keys, and what stands for them all in a dict.
struct Group {
    token: Weak<Token>,
    /// By address. Any may have been changed since, if no dict has it.
    members: IndexMap<usize, Weak<Instance>, FxBuildHasher>,
}

struct Token;

impl Object for Token {
    fn builtin_type(&self) -> &'static BuiltinType {
        &OBJECT
    }
}

#[derive(Default)]
pub(super) struct Representatives {
    by_hash: FxHashMap<i64, Vec<Group>>,
    /// The size at which the dead are next removed.
    sweep_at: usize,
}

impl Representatives {
    fn tokens(&self, hash: i64) -> Vec<Arc<Token>> {
        self.by_hash.get(&hash).into_iter().flatten().filter_map(|group| group.token.upgrade()).collect()
    }

    /// It is made if it is new.
    fn group(&mut self, hash: i64, token: &Arc<Token>) -> &mut Group {
        if self.by_hash.len() >= self.sweep_at {
            self.by_hash.retain(|_, groups| groups.iter().any(|group| group.token.strong_count() > 0));
            self.sweep_at = 2 * self.by_hash.len() + 64;
        }
        let groups = self.by_hash.entry(hash).or_default();
        groups.retain(|group| group.token.strong_count() > 0);
        let position =
            groups.iter().position(|group| group.token.as_ptr() == Arc::as_ptr(token)).unwrap_or_else(|| {
                groups.push(Group { token: Arc::downgrade(token), members: IndexMap::default() });
                groups.len() - 1
            });
        &mut groups[position]
    }
}

impl Group {
    fn add(&mut self, instance: &Arc<Instance>) {
        if self.members.len() == self.members.capacity() {
            self.members.retain(|_, member| member.strong_count() > 0);
            self.members.reserve(self.members.len());
        }
        self.members.insert(Arc::as_ptr(instance).addr(), Arc::downgrade(instance));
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
                (Some(_), _) => {
                    let hash = self.own_hash(value)?;
                    Ok((Some(self.representative(value, instance, hash)?), hash))
                }
            },
            _ => Ok((None, plain_hash(value))),
        }
    }

    fn own_hash(&mut self, value: &Value) -> Result<i64> {
        match self.call_special(value, "__hash__", &[])?.unwrap_or_default() {
            Value::Int(hash) if hash != -1 => Ok(hash),
            hash => hash.as_big_int().map(|_| plain_hash(&hash)),
        }
    }

    fn representative(&mut self, value: &Value, instance: &Arc<Instance>, hash: i64) -> Result<Value> {
        let mut tokens = self.python.representatives.tokens(hash).into_iter();
        let token = loop {
            match tokens.next() {
                Some(token) if self.belongs_with(value, hash, &token)? => break token,
                Some(_) => {}
                None => break Arc::new(Token),
            }
        };
        self.python.representatives.group(hash, &token).add(instance);
        Ok(Value::Object(token))
    }

    /// Asks the first member that still has the group's hash.
    fn belongs_with(&mut self, value: &Value, hash: i64, token: &Arc<Token>) -> Result<bool> {
        while let Some((&address, member)) = self.python.representatives.group(hash, token).members.first() {
            match &member.upgrade().map(Value::Instance) {
                Some(member) if self.equals(member, value)? => return Ok(true),
                Some(member) if self.own_hash(member)? == hash => return Ok(false),
                _ => _ = self.python.representatives.group(hash, token).members.swap_remove(&address),
            }
        }
        Ok(false)
    }
}
