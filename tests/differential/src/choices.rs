//! The decisions that make a kernel. Any list of numbers gives a valid one, and smaller numbers a simpler one, so
//! shrinking needs to know nothing of the language.

use std::ops::Range;

use fastrand::Rng;

pub struct Choices {
    source: Source,
    pub made: Vec<u32>,
    /// The choices of each statement and expression.
    pub spans: Vec<Range<usize>>,
}

enum Source {
    Random(Rng),
    /// Followed by zeros.
    Given(std::vec::IntoIter<u32>),
}

impl Choices {
    pub fn random(seed: u64) -> Self {
        Self { source: Source::Random(Rng::with_seed(seed)), made: Vec::new(), spans: Vec::new() }
    }

    pub fn given(choices: Vec<u32>) -> Self {
        Self { source: Source::Given(choices.into_iter()), made: Vec::new(), spans: Vec::new() }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let choice = match &mut self.source {
            Source::Random(rng) => rng.u32(..limit as u32),
            Source::Given(given) => given.next().unwrap_or(0) % limit as u32,
        };
        self.made.push(choice);
        choice as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == odds - 1
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn pick_any<T: Clone>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let options: Vec<_> = options.into_iter().collect();
        (!options.is_empty()).then(|| self.pick(&options))
    }

    /// The first `count` numbers, mostly in ascending order.
    pub fn order(&mut self, count: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..count).collect();
        if self.one_in(4) {
            (0..count).for_each(|last| order.swap(last, self.below(last + 1)));
        }
        order
    }

    /// For bulk data, which is not worth shrinking number by number.
    pub fn rng(&mut self) -> Rng {
        Rng::with_seed(self.below(1 << 30) as u64)
    }
}
