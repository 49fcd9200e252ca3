//! Staged steps as text. An action is shown by its `Debug`, in which `%3` is a value, `x3` a local and `@3` a label.

use std::fmt::{self, Debug, Display, Formatter};

use super::{Action, Cells, Indexed, Label, Local, Program, Value};

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (number, field) in self.fields.iter().enumerate() {
            let (leaf, sparse) = (&field.leaf, if field.leaf.gates.is_empty() { "" } else { ", sparse" });
            writeln!(f, "field{number}: {} {:?} in slot{}{sparse}", leaf.ty, leaf.shape, field.slot)?;
        }
        let mut depth = 0;
        for step in &self.steps {
            let outdent = i32::from(matches!(step.action, Action::Else | Action::End));
            let results = self.results_of(step).map(|value| format!("{value:?}: {}", self.types[value.0 as usize]));
            let results = results.collect::<Vec<_>>().join(", ");
            let (indent, equals) = (2 * (depth - outdent).max(0) as usize, if results.is_empty() { "" } else { " = " });
            writeln!(f, "  {:indent$}{results}{equals}{:?}", "", step.action)?;
            // The kernel's own `End` closes no construct.
            depth = (depth + step.action.nesting()).max(0);
        }
        for function in &self.functions {
            writeln!(f, "function {:?} returns {:?}", function.label, function.returned)?;
        }
        self.results.iter().try_for_each(|result| writeln!(f, "result {result:?}"))
    }
}

impl Debug for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl Debug for Local {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "x{}", self.0)
    }
}

impl Debug for Label {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", self.0)
    }
}

/// For example `field0|field1[%3, %4]`, and then the choice.
impl Debug for Cells {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let fields: Vec<_> = self.fields.iter().map(|field| format!("field{field}")).collect();
        write!(f, "{}{:?}", fields.join("|"), self.indices)?;
        self.choice.iter().try_for_each(|choice| write!(f, "[{choice:?}]"))
    }
}

impl Debug for Indexed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}[{:?}]", self.locals, self.position)
    }
}
