//! Python's sets. Programs rely on the order of a set of integers, as in `tuple({a, b})` for an edge, so members lie
//! where CPython's table would have them: it grows when that does, and is searched in the same order.

use std::cmp::Ordering;

use super::{Key, Value};
use crate::syntax::Operator;

const SMALLEST: usize = 8;
/// The places after a hashed one that are tried before hashing again.
const NEIGHBOURS: usize = 9;
/// Up to so many members, the table grows fourfold.
const SMALL: usize = 50_000;

#[derive(Clone, Default)]
enum Place {
    #[default]
    Empty,
    /// A search goes on past it.
    Left,
    Taken(Key),
}

#[derive(Clone, Default)]
pub struct Set {
    /// A power of two of them, or none.
    places: Vec<Place>,
    members: usize,
    /// The places that are not empty.
    touched: usize,
    /// Where `pop` looks first.
    finger: usize,
}

/// It has no end.
fn search_order(hash: i64, size: usize) -> impl Iterator<Item = usize> {
    let jumps = std::iter::successors(Some((hash as u64, hash as u64)), |&(at, rest)| {
        Some((at.wrapping_mul(5).wrapping_add(1).wrapping_add(rest >> 5), rest >> 5))
    });
    let starts = jumps.map(move |(at, _)| at as usize & (size - 1));
    starts.flat_map(move |start| start..start + 1 + if start + NEIGHBOURS < size { NEIGHBOURS } else { 0 })
}

impl Set {
    pub fn len(&self) -> usize {
        self.members
    }

    pub fn is_empty(&self) -> bool {
        self.members == 0
    }

    /// Where it is, or else where it would go. There must be places.
    fn find(&self, key: &Key) -> Result<usize, usize> {
        self.search(key.hash(), |member| member == key)
    }

    /// `hash` is the value's quick one.
    pub(crate) fn has(&self, hash: i64, value: &Value) -> bool {
        !self.is_empty() && self.search(hash, |member| member.is(hash, value)).is_ok()
    }

    #[inline]
    fn search(&self, hash: i64, is_it: impl Fn(&Key) -> bool) -> Result<usize, usize> {
        let mut left = None;
        for at in search_order(hash, self.places.len()) {
            match &self.places[at] {
                Place::Empty => return Err(left.unwrap_or(at)),
                Place::Left => left = Some(at),
                Place::Taken(member) if is_it(member) => return Ok(at),
                Place::Taken(_) => {}
            }
        }
        unreachable!("some place is empty")
    }

    pub fn contains(&self, key: &Key) -> bool {
        !self.is_empty() && self.find(key).is_ok()
    }

    pub fn insert(&mut self, key: Key) -> bool {
        self.places.resize(self.places.len().max(SMALLEST), Place::Empty);
        let Err(at) = self.find(&key) else { return false };
        self.members += 1;
        if let Place::Empty = std::mem::replace(&mut self.places[at], Place::Taken(key)) {
            self.touched += 1;
            if self.is_crowded_with(0) {
                self.make_room();
            }
        }
        true
    }

    pub fn remove(&mut self, key: &Key) -> bool {
        let found = (!self.is_empty()).then(|| self.find(key).ok()).flatten();
        found.and_then(|at| self.take(at)).is_some()
    }

    fn take(&mut self, at: usize) -> Option<Key> {
        let Place::Taken(key) = std::mem::replace(&mut self.places[at], Place::Left) else { return None };
        self.members -= 1;
        Some(key)
    }

    pub fn pop(&mut self) -> Option<Key> {
        let size = self.places.len();
        let mut order = (self.finger..self.finger + size).map(|at| at & (size - 1));
        let at = order.find(|&at| matches!(self.places[at], Place::Taken(_)))?;
        self.finger = at + 1;
        self.take(at)
    }

    fn is_crowded_with(&self, more: usize) -> bool {
        (self.touched + more) * 5 >= (self.places.len().max(SMALLEST) - 1) * 3
    }

    fn make_room(&mut self) {
        self.resize_past(self.members * if self.members > SMALL { 2 } else { 4 });
    }

    fn resize_past(&mut self, count: usize) {
        let size = (count + 1).next_power_of_two().max(SMALLEST);
        for place in std::mem::replace(&mut self.places, vec![Place::Empty; size]) {
            if let Place::Taken(key) = &place {
                let at = self.find(key).unwrap_or_else(|at| at);
                self.places[at] = place;
            }
        }
        self.touched = self.members;
    }

    /// Before the members of a set or the keys of a dict are added.
    pub fn reserve(&mut self, more: usize) {
        if self.is_crowded_with(more) {
            self.resize_past(2 * (self.members + more));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        if other.is_empty() {
            return;
        }
        self.reserve(other.members);
        if self.touched == 0 && self.places.len().max(SMALLEST) == other.places.len() && other.touched == other.members
        {
            *self = Self { finger: self.finger, ..other.clone() };
        } else {
            self.extend(other.iter().cloned());
        }
    }

    /// Its order may differ from this one's.
    pub fn copy(&self) -> Self {
        let mut copy = Self::default();
        copy.merge(self);
        copy
    }

    pub fn subtract<'k>(&mut self, keys: impl IntoIterator<Item = &'k Key>) {
        keys.into_iter().for_each(|key| _ = self.remove(key));
        if self.touched - self.members > self.places.len().saturating_sub(1) / 4 {
            self.make_room();
        }
    }

    /// `self op= other`, for `|`, `&`, `^` or `-`.
    pub fn update(&mut self, op: Operator, other: &Self) {
        match op {
            Operator::Or => self.merge(other),
            Operator::And => *self = self.combined(op, other),
            Operator::Xor => other.iter().for_each(|key| _ = self.remove(key) || self.insert(key.clone())),
            _ => self.subtract(other.iter()),
        }
    }

    pub fn combined(&self, op: Operator, other: &Self) -> Self {
        let [larger, smaller] = if other.members > self.members { [other, self] } else { [self, other] };
        let [first, second] = match op {
            Operator::And => return smaller.iter().filter(|key| larger.contains(key)).cloned().collect(),
            Operator::Sub if self.members / 4 <= other.members => {
                return self.iter().filter(|key| !other.contains(key)).cloned().collect();
            }
            Operator::Xor => [other, self],
            _ => [self, other],
        };
        let mut result = first.copy();
        result.update(op, second);
        result
    }

    /// Sets are ordered by inclusion.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let [larger, smaller] = if other.members > self.members { [other, self] } else { [self, other] };
        smaller.iter().all(|key| larger.contains(key)).then(|| self.members.cmp(&other.members))
    }

    /// The first member at or after `position`, which then moves past it.
    pub fn next_from(&self, position: &mut usize) -> Option<&Key> {
        self.places.get(*position..)?.iter().inspect(|_| *position += 1).find_map(Place::key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Key> {
        self.places.iter().filter_map(Place::key)
    }
}

impl Place {
    fn key(&self) -> Option<&Key> {
        if let Self::Taken(key) = self { Some(key) } else { None }
    }
}

impl Extend<Key> for Set {
    fn extend<I: IntoIterator<Item = Key>>(&mut self, keys: I) {
        keys.into_iter().for_each(|key| _ = self.insert(key));
    }
}

impl FromIterator<Key> for Set {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        let mut set = Self::default();
        set.extend(keys);
        set
    }
}
