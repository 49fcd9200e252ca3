//! What a pass needs in order to record a kernel anew from its old steps.

use fajin_vm::ScalarType;

use super::{Action, Builder, Label, Local, Step, Value};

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
