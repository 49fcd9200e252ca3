//! Values as keys of dicts and members of sets. Numbers and tuples have CPython's hashes, on which the order of a set
//! depends.

use std::hash::BuildHasher;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive};
use rustc_hash::FxBuildHasher;

use super::{Bytes, Complex, FrozenSet, Graph, Holder, Marker, Value};
use crate::limits::{KEY_ITEMS, KEY_NESTING, check_length};
use crate::{Result, bail};

/// The hash of a number is its remainder by this prime.
const MODULUS: u64 = (1 << 61) - 1;

/// A hashable value. Numbers of equal value are one key, and objects are keys by identity.
#[derive(Clone)]
pub struct Key {
    value: Value,
    /// What is compared in the value's place, if it has a `__hash__` of its own.
    identity: Option<Box<Value>>,
    hash: i64,
}

impl Key {
    #[inline]
    pub(crate) fn new(value: Value, identity: Option<Value>, hash: i64) -> Self {
        Self { value, identity: identity.map(Box::new), hash }
    }

    /// It asks no class for a hash or an equality.
    #[inline]
    pub(crate) fn plain(value: Value) -> Self {
        Self { hash: plain_hash(&value), value, identity: None }
    }

    pub fn value(&self) -> &Value {
        &self.value
    }

    pub fn hash(&self) -> i64 {
        self.hash
    }

    /// `hash` is the [`quick_hash`] of the value.
    #[inline(always)]
    pub(super) fn is(&self, hash: i64, value: &Value) -> bool {
        self.hash == hash && same(self.identity(), value)
    }

    #[inline]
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
        Self::plain(text.into())
    }
}

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && same(self.identity(), other.identity())
    }
}

impl Eq for Key {}

impl std::hash::Hash for Key {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_i64(self.hash);
    }
}

/// Turns a boolean or a whole float into the integer that it equals.
fn canonical(value: &Value) -> Option<Value> {
    match *value {
        Value::Bool(flag) => Some(Value::Int(flag.into())),
        Value::Float(float) if float.fract() == 0.0 => BigInt::from_f64(float).map(Value::from),
        _ if let Some(&Complex { real, imaginary: 0.0 }) = value.downcast() => {
            canonical(&real.into()).or(Some(real.into()))
        }
        _ => None,
    }
}

#[inline(always)]
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Str(a), Value::Str(b)) => **a == **b,
        _ => same_in_general(a, b),
    }
}

fn same_in_general(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Tuple(a), Value::Tuple(b)) => a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| same(a, b)),
        (Value::Method(a), Value::Method(b)) => a.function.is(&b.function) && a.receiver.is(&b.receiver),
        _ if let (Some(Bytes(a)), Some(Bytes(b))) = (a.downcast(), b.downcast()) => a == b,
        _ if let (Some(a), Some(b)) = (a.downcast::<Complex>(), b.downcast()) => a == b,
        _ if let (Some(FrozenSet(a)), Some(FrozenSet(b))) = (a.downcast(), b.downcast()) => {
            crate::limits::with_stack(|| a.len() == b.len() && a.order(b).is_some())
        }
        _ => canonical(a).as_ref().unwrap_or(a).is(canonical(b).as_ref().unwrap_or(b)),
    }
}

/// CPython keeps -1 for errors.
fn finished(hash: i64) -> i64 {
    if hash == -1 { -2 } else { hash }
}

fn signed(remainder: u64, is_negative: bool) -> i64 {
    finished(if is_negative { -(remainder as i64) } else { remainder as i64 })
}

fn float_hash(float: f64) -> i64 {
    if !float.is_finite() {
        return if float.is_nan() { 0 } else { signed(314_159, float < 0.0) };
    }
    let (mantissa, exponent, _) = num_traits::Float::integer_decode(float);
    // Two to the power of 61 leaves 1.
    signed(((u128::from(mantissa) << exponent.rem_euclid(61)) % u128::from(MODULUS)) as u64, float < 0.0)
}

/// None unless the value is its own key, and takes little time to hash.
#[inline(always)]
pub(crate) fn quick_hash(value: &Value) -> Option<i64> {
    #[inline(always)]
    fn of_scalar(value: &Value) -> Option<i64> {
        match value {
            Value::Int(int) => Some(int_hash(*int)),
            Value::Str(text) if text.len() <= 256 => Some(text_hash(text)),
            Value::Float(float) => Some(float_hash(*float)),
            _ => None,
        }
    }
    fn of_tuple(items: &[Value]) -> Option<i64> {
        let mut hashes = [0; 8];
        for (hash, item) in hashes.get_mut(..items.len())?.iter_mut().zip(items) {
            *hash = of_scalar(item)?;
        }
        Some(tuple_hash(hashes[..items.len()].iter().copied()))
    }
    if let Value::Tuple(items) = value { of_tuple(items) } else { of_scalar(value) }
}

#[inline(always)]
fn int_hash(int: i64) -> i64 {
    if (0..MODULUS as i64).contains(&int) { int } else { signed(int.unsigned_abs() % MODULUS, int < 0) }
}

#[inline]
fn text_hash(text: &str) -> i64 {
    finished(FxBuildHasher.hash_one(text) as i64)
}

/// It calls no `__hash__`.
#[inline]
pub(crate) fn plain_hash(value: &Value) -> i64 {
    match value {
        Value::Int(int) => int_hash(*int),
        Value::Bool(flag) => (*flag).into(),
        Value::Str(text) => text_hash(text),
        Value::Float(float) => float_hash(*float),
        Value::BigInt(int) => signed((int.magnitude() % MODULUS).to_u64().unwrap_or_default(), int.is_negative()),
        Value::Tuple(items) => tuple_hash(items.iter().map(plain_hash)),
        _ if let Some(marker) = value.downcast::<Marker>() => plain_hash(&marker.text.into()),
        Value::Method(method) => finished(FxBuildHasher.hash_one(method.receiver.address()) as i64),
        _ if let Some(Bytes(bytes)) = value.downcast() => finished(FxBuildHasher.hash_one(bytes) as i64),
        _ if let Some(&Complex { real, imaginary }) = value.downcast() => {
            finished(float_hash(real).wrapping_add(float_hash(imaginary).wrapping_mul(1_000_003)))
        }
        _ if let Some(FrozenSet(members)) = value.downcast() => set_hash(members.iter().map(Key::hash)),
        _ => (value.address().unwrap_or_default() >> 4) as i64,
    }
}

/// The rounds of xxHash, over the hashes of the items.
pub(crate) fn tuple_hash(items: impl ExactSizeIterator<Item = i64>) -> i64 {
    const PRIMES: [u64; 3] = [11_400_714_785_074_694_791, 14_029_467_366_897_019_727, 2_870_177_450_012_600_261];
    let round = |all: u64, item: i64| {
        all.wrapping_add((item as u64).wrapping_mul(PRIMES[1])).rotate_left(31).wrapping_mul(PRIMES[0])
    };
    let length = items.len() as u64;
    let hash = items.fold(PRIMES[2], round).wrapping_add(length ^ PRIMES[2] ^ 3_527_539) as i64;
    if hash == -1 { 1_546_275_796 } else { hash }
}

fn set_hash(members: impl Iterator<Item = i64>) -> i64 {
    let shuffled = |hash: u64| (hash ^ 89_869_747 ^ hash << 16).wrapping_mul(3_644_798_167);
    let (count, all) = members.fold((1u64, 0), |(count, all), hash| (count + 1, all ^ shuffled(hash as u64)));
    let all = all ^ count.wrapping_mul(1_927_868_237);
    finished((all ^ all >> 11 ^ all >> 25).wrapping_mul(69_069).wrapping_add(907_133_923) as i64)
}

/// Tuples can share their items, so a small one may take for ever to hash.
#[inline]
pub fn check_key(key: &Value) -> Result<()> {
    fn count(value: &Value, depth: u32, items: &mut usize, bytes: &mut usize) -> Result<()> {
        let parts = match value {
            Value::Str(text) => return check_length(*bytes + text.len()).map(|sum| *bytes = sum),
            Value::Tuple(parts) => &**parts,
            Value::Method(method) => &[method.function.clone(), method.receiver.clone()],
            _ => return Ok(()),
        };
        *items += parts.len();
        if depth == KEY_NESTING {
            bail!(RecursionError, "a key or a template argument may nest at most {KEY_NESTING} tuples");
        } else if *items > KEY_ITEMS {
            bail!(ValueError, "a key or a template argument may hold at most {KEY_ITEMS} items");
        }
        parts.iter().try_for_each(|part| count(part, depth + 1, items, bytes))
    }
    if matches!(key, Value::Tuple(_) | Value::Method(_)) { count(key, 0, &mut 0, &mut 0) } else { Ok(()) }
}
