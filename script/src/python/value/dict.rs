//! Python's dicts, which keep the order of insertion and yet remove in constant time.

use hashbrown::HashTable;

use super::{Key, Value};

#[derive(Clone, Default)]
pub struct Dict {
    /// A removed entry leaves a gap, but never at the end.
    entries: Vec<Option<(Key, Value)>>,
    positions: HashTable<u32>,
    /// Only gaps lie before it.
    first: usize,
}

/// Python's hashes of small integers differ only in their low bits.
#[inline]
fn spread(hash: i64) -> u64 {
    let product = u128::from(hash as u64) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn key_at(entries: &[Option<(Key, Value)>], position: u32) -> &Key {
    &entries[position as usize].as_ref().expect("the table leads to no gap").0
}

impl Dict {
    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    #[inline]
    fn position(&self, key: &Key) -> Option<usize> {
        self.positions.find(spread(key.hash()), |&at| key_at(&self.entries, at) == key).map(|&at| at as usize)
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.entries[self.position(key)?].as_ref().map(|(_, value)| value)
    }

    /// `hash` is the key's quick one.
    #[inline]
    pub(crate) fn find(&mut self, hash: i64, key: &Value) -> Option<&mut Value> {
        let position = *self.positions.find(spread(hash), |&at| key_at(&self.entries, at).is(hash, key))?;
        self.entries[position as usize].as_mut().map(|(_, value)| value)
    }

    pub fn contains_key(&self, key: &Key) -> bool {
        self.position(key).is_some()
    }

    /// A key that is there already stays as it was given first.
    pub fn insert(&mut self, key: Key, value: Value) -> Option<Value> {
        match self.position(&key).and_then(|position| self.entries[position].as_mut()) {
            Some((_, old)) => Some(std::mem::replace(old, value)),
            None => {
                if self.entries.len() > 2 * self.len() + 8 {
                    *self = std::mem::take(self).into_iter().collect();
                }
                let Self { entries, positions, .. } = self;
                positions
                    .insert_unique(spread(key.hash()), entries.len() as u32, |&at| spread(key_at(entries, at).hash()));
                entries.push(Some((key, value)));
                None
            }
        }
    }

    pub fn remove(&mut self, key: &Key) -> Option<(Key, Value)> {
        let found = self.positions.find_entry(spread(key.hash()), |&at| key_at(&self.entries, at) == key).ok()?;
        let removed = self.entries[found.remove().0 as usize].take();
        while self.entries.pop_if(|entry| entry.is_none()).is_some() {}
        let first = self.first.min(self.entries.len());
        self.first = first + self.entries[first..].iter().take_while(|entry| entry.is_none()).count();
        removed
    }

    pub fn pop(&mut self) -> Option<(Key, Value)> {
        let last = self.entries.last()?.as_ref()?.0.clone();
        self.remove(&last)
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn get_index(&self, number: usize) -> Option<(&Key, &Value)> {
        let has_gaps = self.entries.len() > self.len();
        if has_gaps {
            self.iter().nth(number)
        } else {
            self.entries.get(number)?.as_ref().map(|(key, value)| (key, value))
        }
    }

    /// The first entry at or after `position`, which then moves past it.
    pub fn next_from(&self, position: &mut usize) -> Option<&(Key, Value)> {
        let from = self.first.max(*position);
        let (gaps, entry) = self.entries.get(from..)?.iter().enumerate().find_map(|(n, it)| Some((n, it.as_ref()?)))?;
        *position = from + gaps + 1;
        Some(entry)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Key, &Value)> {
        self.entries[self.first..].iter().flatten().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &Key> {
        self.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }
}

impl Extend<(Key, Value)> for Dict {
    fn extend<I: IntoIterator<Item = (Key, Value)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(key, value)| _ = self.insert(key, value));
    }
}

impl FromIterator<(Key, Value)> for Dict {
    fn from_iter<I: IntoIterator<Item = (Key, Value)>>(entries: I) -> Self {
        let mut dict = Self::default();
        dict.extend(entries);
        dict
    }
}

impl IntoIterator for Dict {
    type Item = (Key, Value);
    type IntoIter = std::iter::Flatten<std::vec::IntoIter<Option<(Key, Value)>>>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter().flatten()
    }
}
