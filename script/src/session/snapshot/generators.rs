//! The generators of random numbers that libraries have for module scope.

use crate::Interp;
use crate::source::Name;

pub trait Generator: Send + Sync {
    /// Appends its state.
    fn save(&self, words: &mut Vec<u32>);

    /// Takes what one of the same name has saved.
    fn restore(&self, words: &[u32]);
}

/// Each with its generator's name.
pub type GeneratorStates = Vec<(Name, Vec<u32>)>;

#[derive(Default)]
pub(super) struct Generators(Vec<(Name, Slot)>);

enum Slot {
    Made(Box<dyn Generator>),
    /// A state that was restored before the program had used the library.
    Waiting(Vec<u32>),
}

impl Generators {
    fn slot(&mut self, name: &Name) -> &mut Slot {
        let found = self.0.binary_search_by(|(own, _)| own.cmp(name));
        let number = found.unwrap_or_else(|number| {
            self.0.insert(number, (name.clone(), Slot::Waiting(Vec::new())));
            number
        });
        &mut self.0[number].1
    }

    pub fn save(&self, states: &mut GeneratorStates) {
        states.resize_with(self.0.len(), Default::default);
        for ((name, slot), (saved_name, words)) in self.0.iter().zip(states) {
            saved_name.clone_from(name);
            words.clear();
            match slot {
                Slot::Made(generator) => generator.save(words),
                Slot::Waiting(waiting) => words.extend(waiting),
            }
        }
    }

    pub fn restore(&mut self, states: &GeneratorStates) {
        for (name, words) in states {
            match self.slot(name) {
                Slot::Made(generator) => generator.restore(words),
                Slot::Waiting(waiting) => waiting.clone_from(words),
            }
        }
    }
}

impl Interp {
    /// Makes a generator a part of each snapshot.
    pub fn share_generator(&mut self, name: &str, generator: Box<dyn Generator>) {
        let slot = self.session.snapshots.generators.slot(&name.into());
        if let Slot::Waiting(words) = slot
            && !words.is_empty()
        {
            generator.restore(words);
        }
        *slot = Slot::Made(generator);
    }
}
