//! What a pass needs in order to record a kernel anew from its old steps.

use fajin_vm::ScalarType;

use super::{Action, Builder, Label, Local, Program, Step, Value};
use crate::meter::{Meter, Result};

impl Builder {
    /// Takes the steps out. Their values and locals keep their numbers, and may be used anywhere.
    pub(crate) fn restart(&mut self) -> Vec<Step> {
        self.scopes.fill(true);
        std::mem::take(&mut self.program.steps)
    }

    /// Records an old step as it was, and makes its site the current one.
    pub(crate) fn repeat(&mut self, step: &Step) {
        self.set_site(step.site);
        self.program.steps.push(step.clone());
    }

    /// Opens a serial loop, and gives its index.
    pub(crate) fn begin_range(&mut self, start: Value, end: Value) -> (Label, Value) {
        self.begin(|label| Action::Range(label, start, end), 1)
    }

    /// The length of a tape that starts empty.
    pub(crate) fn new_tape(&mut self) -> Local {
        self.local_outside(self.next_label, ScalarType::I32)
    }
}

impl Program {
    /// Later passes tell a value from outside a loop by its lower number.
    pub(crate) fn renumber(&mut self, meter: &Meter<'_>) -> Result {
        let (mut steps, mut numbers) = (std::mem::take(&mut self.steps), vec![None; self.types.len()]);
        let mut types = Vec::with_capacity(numbers.len());
        let mut renumbered = |old: Value| {
            *numbers[old.0 as usize].get_or_insert_with(|| {
                types.push(self.types[old.0 as usize]);
                Value(types.len() as u32 - 1)
            })
        };
        let mut next = Value(0);
        for step in &mut steps {
            meter.tick(step.weight())?;
            let results = self.results_of(step);
            step.result = next;
            results.for_each(|result| next = Value(renumbered(result).0 + 1));
        }
        for step in &mut steps {
            step.action.replace_operands(&mut renumbered);
            if let Action::Parallel(_, space) = &mut step.action {
                space.identity.iter_mut().for_each(|index| *index = renumbered(*index));
            }
        }
        let returned = self.functions.iter_mut().flat_map(|function| &mut function.returned);
        self.results.iter_mut().chain(returned).for_each(|value| *value = renumbered(*value));
        (self.steps, self.types) = (steps, types);
        Ok(())
    }
}
