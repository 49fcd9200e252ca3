//! The array arguments of one call: what picks the instance, and what the launch is given.

use std::sync::Arc;

use fajin_compiler::ArrayType;
use fajin_vm::storage::View;

use super::Instance;
use crate::data::array::NumpyArray;
use crate::data::{ArrayAnnotation, ArrayKind, Derivative, Ndarray};
use crate::stage::{Passing, Signature};
use crate::value::Value;
use crate::{Interp, Result, bail, error};

/// All that an instance depends on of an array argument. It has no extents and no memory.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ArrayKey {
    /// Of its parameter.
    pub position: usize,
    pub ty: ArrayType,
    pub kind: ArrayKind,
    /// What it is of the argument, if it is not the argument itself. The derivatives follow their argument.
    pub derivative: Option<Derivative>,
}

#[derive(Default)]
pub struct Arrays {
    pub keys: Vec<ArrayKey>,
    /// One for each key, and then the instance's captures.
    pub views: Vec<View>,
    /// Whether a write through one view may be seen through another, or through a field.
    pub are_aliased: bool,
}

/// Whether a template argument is passed as a view, and so not by its identity.
pub fn is_array(argument: &Value) -> bool {
    argument.downcast::<Ndarray>().is_some()
        || argument.downcast::<NumpyArray>().is_some()
        || argument.memory().is_some()
}

impl Arrays {
    #[inline]
    pub fn fill(&mut self, interp: &mut Interp, signature: &Signature, arguments: &[Value]) -> Result<()> {
        for (position, (passing, argument)) in signature.parameters.iter().zip(arguments).enumerate() {
            let add = |view: View, kind: &ArrayKind, derivative| {
                let ty = ArrayType::of(&view, kind.element_extents().len());
                self.keys.push(ArrayKey { position, ty, kind: kind.clone(), derivative });
                self.add(view);
            };
            match passing {
                Passing::Array(name, annotation) => annotation.accept(interp, name, argument, add)?,
                Passing::Template if is_array(argument) => {
                    ArrayAnnotation::default().accept(interp, signature.parameter_name(position), argument, add)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    pub fn clear(&mut self) {
        self.keys.clear();
        self.views.clear();
        self.are_aliased = false;
    }

    fn add(&mut self, view: View) {
        self.are_aliased |= self.views.iter().any(|earlier| earlier.overlaps(&view));
        self.views.push(view);
    }

    /// Adds the instance's captures, which may show that the views are aliased after all.
    #[inline]
    pub fn complete(&mut self, instance: &Instance) -> Result<()> {
        self.views.truncate(self.keys.len());
        for capture in &instance.captures {
            let gone = || error!(TaichiRuntimeError, "the kernel uses an array that nothing refers to any more");
            self.add(Arc::unwrap_or_clone(capture.upgrade().ok_or_else(gone)?));
        }
        let is_in_a_field = |view: &View| instance.primal.trees.iter().any(|tree| view.lies_in(tree));
        self.are_aliased |= self.views.iter().any(is_in_a_field);
        Ok(())
    }

    #[inline]
    pub fn check_writes(&self, instance: &Instance, signature: &Signature) -> Result<()> {
        let mut pairs = self.views.iter().zip(&instance.primal.written_arrays);
        let Some(refused) = pairs.position(|(view, &is_written)| is_written && view.is_read_only()) else {
            return Ok(());
        };
        let argument = |key: &ArrayKey| format!("the argument `{}`", signature.parameter_name(key.position));
        let array = self.keys.get(refused).map_or("an array".into(), argument);
        bail!(ValueError, "the kernel writes to {array}, which is a read-only or broadcast view")
    }
}
