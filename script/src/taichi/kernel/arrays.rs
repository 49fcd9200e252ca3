//! The array arguments of one call: what picks the instance, and what the launch is given.

use std::sync::Arc;

use fajin_compiler::{Aliasing, ArrayType};
use fajin_vm::storage::View;

use super::Instance;
use super::held::Held;
use crate::python::value::Value;
use crate::taichi::data::{ArrayAnnotation, ArrayKind, Derivative, is_array};
use crate::taichi::stage::{Passing, Signature};
use crate::{Interp, Result, bail};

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
    /// One for each key, and then those of the arrays that the instance holds.
    pub views: Vec<View>,
    pub aliasing: Aliasing,
    /// Room in which the held arrays are found.
    objects: Vec<Value>,
}

/// Between two views of a launch, each with its number.
#[inline]
pub fn aliasing(keys: &[ArrayKey], [(first, one), (second, other)]: [(usize, &View); 2]) -> Aliasing {
    let type_of = |number: usize| keys.get(number).map(|key| &key.ty);
    if !one.may_share_cells(other) {
        Aliasing::None
    } else if one.is(other) && type_of(first).is_some_and(|ty| type_of(second) == Some(ty)) {
        Aliasing::Exact
    } else {
        Aliasing::Partial
    }
}

impl Arrays {
    #[inline]
    pub fn fill(&mut self, interp: &mut Interp, signature: &Signature, arguments: &[Value]) -> Result<()> {
        for (position, (passing, argument)) in signature.parameters.iter().zip(arguments).enumerate() {
            let add = |view: View, kind: &ArrayKind, derivative| {
                self.keys.push(ArrayKey { position, ty: kind.type_of(&view), kind: kind.clone(), derivative });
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
        self.aliasing = Aliasing::None;
    }

    /// A bit for each of the first arguments that cannot be written.
    pub fn read_only(&self) -> u64 {
        let views = self.views.iter().take(self.keys.len()).zip(0..u64::BITS);
        views.map(|(view, bit)| u64::from(view.is_read_only()) << bit).sum()
    }

    fn add(&mut self, view: View) {
        for (number, earlier) in self.views.iter().enumerate() {
            self.aliasing = self.aliasing.max(aliasing(&self.keys, [(number, earlier), (self.views.len(), &view)]));
        }
        self.views.push(view);
    }

    /// As [`Self::add_held`], for the call that has just been staged. The next one will have its room.
    pub fn add_staged(&mut self, held: &Held, views: &[Arc<View>]) {
        self.views.truncate(self.keys.len());
        views.iter().for_each(|view| self.add(View::clone(view)));
        self.objects.reserve(held.most_objects());
    }

    /// False if the instance does not fit the arrays that are held now. Those may show that the views are aliased.
    #[inline]
    pub fn add_held(&mut self, interp: &mut Interp, instance: &Instance, arguments: &[Value]) -> Result<bool> {
        self.views.truncate(self.keys.len());
        let mut objects = std::mem::take(&mut self.objects);
        let fits = instance.held.find(interp, arguments, &mut objects, |view| self.add(view.clone()));
        self.objects = objects;
        fits
    }

    /// The instance's fields may show that too.
    #[inline]
    pub fn note_fields(&mut self, instance: &Instance) {
        let is_in_a_field = |view: &View| instance.primal.trees.iter().any(|tree| view.lies_in(tree));
        if self.views.iter().any(is_in_a_field) {
            self.aliasing = Aliasing::Partial;
        }
    }
}

#[inline]
pub fn check_writes(keys: &[ArrayKey], views: &[View], instance: &Instance, signature: &Signature) -> Result<()> {
    let mut pairs = views.iter().zip(&instance.primal.written_arrays);
    let Some(refused) = pairs.position(|(view, &is_written)| is_written && view.is_read_only()) else {
        return Ok(());
    };
    let argument = |key: &ArrayKey| format!("the argument `{}`", signature.parameter_name(key.position));
    let array = keys.get(refused).map_or("an array".into(), argument);
    bail!(ValueError, "the kernel writes to {array}, which is a read-only or broadcast view")
}
