//! The ways in which kernels have been called, so that a new version of the program can be tried in the same ways.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::storage::{Tree, View};

use super::arrays::Arrays;
use super::template::TemplateKey;
use super::{Entry, Kernel};
use crate::python::value::Value;
use crate::taichi::data::array_error;
use crate::taichi::stage::Passing;
use crate::{Interp, Result};

/// Some template arguments and types of array, for which a kernel has been staged.
pub struct Use(Arc<Entry>);

impl Kernel {
    pub fn uses(&self, interp: &Interp) -> impl Iterator<Item = Use> {
        self.entries(interp).into_iter().map(Use)
    }
}

impl Use {
    pub fn trees(&self) -> &[Arc<Tree>] {
        &self.0.instance.primal.trees
    }

    /// The count of its template arguments and arrays.
    pub fn choices(&self) -> usize {
        self.0.templates.len() + self.0.arrays.len()
    }

    /// Stages a kernel of the same parameters. `twin` gives the value that stands for the one at an address, and if
    /// a template argument has none, nothing is staged.
    pub fn repeat(&self, interp: &mut Interp, kernel: &Kernel, twin: &impl Fn(usize) -> Option<Value>) -> Result<()> {
        let any_array = View::zeros(ScalarType::U8, &[0], &interp.budget).map_err(array_error)?;
        let (any_array, mut templates) = (interp.array(any_array), self.0.templates.iter());
        let arguments = kernel.signature.parameters.iter().enumerate().map(|(position, passing)| match passing {
            _ if self.0.arrays.iter().any(|key| key.position == position) => Some(any_array.clone()),
            Passing::Template => translate(templates.next()?, twin),
            _ => Some(Value::None),
        });
        let Some(arguments) = arguments.collect::<Option<Vec<_>>>() else { return Ok(()) };
        let mut arrays = Arrays::default();
        (arrays.keys, arrays.aliasing) = (self.0.arrays.clone(), self.0.aliasing);
        kernel.entry(interp, &arguments, &mut arrays).map(drop)
    }
}

fn translate(key: &TemplateKey, twin: &impl Fn(usize) -> Option<Value>) -> Option<Value> {
    match key {
        TemplateKey::Plain(Value::Module(_)) => None,
        TemplateKey::Plain(value) => Some(value.clone()),
        TemplateKey::Tuple(keys) => {
            keys.iter().map(|key| translate(key, twin)).collect::<Option<Vec<_>>>().map(Value::tuple)
        }
        TemplateKey::Identity(weak) => twin(weak.as_ptr().addr()),
    }
}
