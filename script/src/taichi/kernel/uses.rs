//! The ways in which kernels have been called, so that a new version of the program can be tried in the same ways.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use fajin_vm::ScalarType;
use fajin_vm::storage::View;

use super::arrays::Arrays;
use super::instance::Instance;
use super::template::TemplateKey;
use super::{Entry, Kernel};
use crate::python::value::Value;
use crate::taichi::data::{Type, array_error};
use crate::taichi::stage::Passing;
use crate::{Interp, Result, bail};

/// Some template arguments and types of array, for which a kernel has been staged.
pub struct Use(Arc<Entry>);

/// What stands in a new version for the values of the old.
pub trait Counterparts {
    fn of_address(&self, address: usize) -> Option<Value>;
    fn of_type(&mut self, interp: &mut Interp, ty: &Type) -> Result<Type>;
}

impl Kernel {
    /// Is the same for its `grad`.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.signature).addr()
    }

    pub fn uses(&self, interp: &Interp) -> Vec<Use> {
        self.entries(interp).into_iter().map(Use).collect()
    }
}

impl Use {
    /// The count of its template arguments and arrays.
    pub fn choices(&self) -> usize {
        self.0.templates.len() + self.0.arrays.len()
    }

    /// Stages a new version of its kernel, and with `is_kept` leaves that instance for the calls to come. If a template
    /// argument has no counterpart, nothing is staged.
    pub fn repeat(
        &self,
        interp: &mut Interp,
        kernel: &Kernel,
        counterparts: &mut dyn Counterparts,
        is_kept: bool,
    ) -> Result<()> {
        let (signature, mut arrays) = (&kernel.signature, Arrays::default());
        (arrays.keys, arrays.aliasing) = (self.0.arrays.clone(), self.0.aliasing);
        for key in &mut arrays.keys {
            if let Some(record) = &key.kind.record
                && let Type::Struct(layout) = counterparts.of_type(interp, &key.kind.element_type())?
            {
                // An array whose structs have changed is laid out in a way that no call has shown yet.
                if layout != record.layout {
                    return Ok(());
                }
                key.kind.record = Some(record.part(&layout, 0..record.cells.len()));
            }
            match signature.parameters.get(key.position) {
                Some(Passing::Array(name, annotation)) => drop(annotation.check(interp, name, &key.kind)?),
                Some(Passing::Template) => {}
                _ => return Ok(()),
            }
        }
        let any_array = View::zeros(ScalarType::U8, &[0], &interp.budget).map_err(array_error)?;
        let (any_array, mut templates) = (interp.array(any_array), self.0.templates.iter());
        let arguments = signature.parameters.iter().enumerate().map(|(position, passing)| match passing {
            _ if arrays.keys.iter().any(|key| key.position == position) => Some(any_array.clone()),
            Passing::Template => translate(interp, templates.next()?, counterparts),
            Passing::Array(..) => None,
            _ => Some(Value::None),
        });
        let Some(arguments) = arguments.collect::<Option<Vec<_>>>() else { return Ok(()) };
        if !is_kept {
            return Instance::stage(interp, signature, &arguments, &mut arrays).map(drop);
        }
        let (entry, read_only) = (kernel.entry(interp, &arguments, &mut arrays)?, self.0.read_only.load(Relaxed));
        entry.read_only.store(read_only, Relaxed);
        for ((key, &is_written), bit) in
            entry.arrays.iter().zip(&entry.instance.primal.written_arrays).zip(0..u64::BITS)
        {
            if is_written && read_only >> bit & 1 == 1 {
                let name = signature.parameter_name(key.position);
                bail!(ValueError, "the kernel writes to the argument `{name}`, which its caller gives as read-only");
            }
        }
        entry.instance.vary_like(interp, &self.0.instance)
    }
}

fn translate(interp: &mut Interp, key: &TemplateKey, counterparts: &mut dyn Counterparts) -> Option<Value> {
    match key {
        TemplateKey::Plain(Value::Module(_)) => None,
        TemplateKey::Plain(Value::Type(ty)) => counterparts.of_type(interp, ty).ok().map(Value::Type),
        TemplateKey::Plain(value) => Some(value.clone()),
        TemplateKey::Tuple(keys) => {
            keys.iter().map(|key| translate(interp, key, counterparts)).collect::<Option<Vec<_>>>().map(Value::tuple)
        }
        TemplateKey::Identity(weak) => counterparts.of_address(weak.as_ptr().addr()),
    }
}
