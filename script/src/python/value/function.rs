//! Functions that a program defines.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Attributes, Value};
use crate::limits::with_stack;
use crate::python::eval::ModuleId;
use crate::syntax::Code;

/// A variable that closures share. It is empty until it is assigned.
pub type Cell = Arc<Mutex<Option<Value>>>;

pub struct Function {
    pub code: Arc<Code>,
    pub module: ModuleId,
    /// One for each of the code's captures. A function of another Python has only one, for its surroundings.
    pub cells: Vec<Cell>,
    /// One for each parameter, as are the annotations.
    pub defaults: Vec<Option<Value>>,
    pub annotations: Vec<Annotation>,
    pub returns: Annotation,
    pub attributes: Mutex<Attributes>,
}

/// Only kernels and funcs read annotations, so one that cannot be evaluated is an error only for them.
pub type Annotation = Option<crate::Result<Value>>;

impl Function {
    /// The variable of this name that it shares with the function around it.
    pub(crate) fn cell(&self, name: &str) -> Option<&Cell> {
        self.cells.get(self.code.captures.iter().position(|capture| *capture.name == *name)?)
    }

    pub fn name(&self) -> &str {
        self.code.name.as_deref().unwrap_or_default()
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        with_stack(|| {
            (self.cells, self.defaults, self.annotations, self.returns) = Default::default();
            *self.attributes.get_mut() = Attributes::default();
        });
    }
}

pub struct BoundMethod {
    pub receiver: Value,
    pub function: Value,
}

impl Drop for BoundMethod {
    fn drop(&mut self) {
        with_stack(|| (self.receiver, self.function) = Default::default());
    }
}

/// What looking up an attribute finds. A method is left unbound, so that calling it allocates nothing.
pub(crate) enum Member {
    Value(Value),
    /// Takes the owner as its first argument.
    Method(Value),
}

impl Member {
    pub fn bound_to(self, owner: &Value) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Method(function) => Value::Method(Arc::new(BoundMethod { receiver: owner.clone(), function })),
        }
    }
}
