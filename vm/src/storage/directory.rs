//! Says which links of an array are active, so that finding them takes no time for those that are not.
//!
//! A directory has a bit for each link. If that takes more than one word, a *summary* follows: a directory with a bit
//! for each word that is not zero. It is changed only under its arena's lock, but may be read without.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const WORD_BITS: usize = u64::BITS as usize;

#[derive(Clone, Copy)]
pub(super) struct Directory<'a> {
    /// Its own, and then its summary's.
    words: &'a [AtomicU64],
    bits: usize,
}

impl<'a> Directory<'a> {
    /// How many words a directory of so many links has, with its summaries.
    pub fn words_for(bits: usize) -> usize {
        let own = bits.div_ceil(WORD_BITS);
        if own > 1 { own + Self::words_for(own) } else { own }
    }

    pub fn new(words: &'a [AtomicU64], bits: usize) -> Self {
        Self { words, bits }
    }

    fn summary(self) -> Option<Self> {
        let own = self.bits.div_ceil(WORD_BITS);
        (own > 1).then(|| Self { words: &self.words[own..], bits: own })
    }

    pub fn set(self, number: usize, is_active: bool) {
        let (word, bit) = (&self.words[number / WORD_BITS], 1 << (number % WORD_BITS));
        let others = word.load(Relaxed) & !bit;
        word.store(if is_active { others | bit } else { others }, Relaxed);
        if let (0, Some(summary)) = (others, self.summary()) {
            summary.set(number / WORD_BITS, is_active);
        }
    }

    /// In ascending order. Those that it has given may be cleared meanwhile.
    pub fn active_in(self, mut numbers: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let number = self.first_from(numbers.start).filter(|&number| number < numbers.end)?;
            numbers.start = number + 1;
            Some(number)
        })
    }

    fn first_from(self, start: usize) -> Option<usize> {
        if start >= self.bits {
            return None;
        }
        let number = match self.words[start / WORD_BITS].load(Relaxed) >> (start % WORD_BITS) {
            0 => {
                let word = self.summary()?.first_from(start / WORD_BITS + 1)?;
                word * WORD_BITS + self.words[word].load(Relaxed).trailing_zeros() as usize
            }
            later => start + later.trailing_zeros() as usize,
        };
        // Another thread may have cleared the word since the summary was read.
        (number < self.bits).then_some(number)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_a_set() {
        let mut random = fastrand::Rng::with_seed(1);
        for bits in [1, 63, 64, 65, 4096, 4097, 300_000] {
            let words = Vec::from_iter((0..Directory::words_for(bits)).map(|_| AtomicU64::new(0)));
            let (directory, mut model) = (Directory::new(&words, bits), BTreeSet::new());
            for _ in 0..300 {
                let number = random.usize(..bits);
                let cleared = model.range(number..).next().copied().filter(|_| random.bool());
                directory.set(cleared.unwrap_or(number), cleared.is_none());
                assert!(cleared.is_none_or(|cleared| model.remove(&cleared)));
                model.extend(cleared.is_none().then_some(number));
                let start = random.usize(..bits);
                let numbers = start..random.usize(start..=bits);
                assert!(directory.active_in(numbers.clone()).eq(model.range(numbers).copied()));
            }
        }
    }
}
