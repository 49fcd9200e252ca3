//! Puts values where they will be used.
//!
//! A value is written as a tag and a payload, but moved as one block, and a processor stalls on a load that spans two
//! recent stores. So the evaluator's common paths return no values: each fills a place that its caller names.
//! `black_box` keeps the optimiser from merging the cases of a move back into one block.

use std::hint::black_box;
use std::mem;

use super::{Str, Value};
use crate::Result;

impl Value {
    /// `self` must own nothing, as it is not dropped.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub(crate) fn fill(&mut self, value: Self) {
        debug_assert!(self.owns_nothing());
        mem::forget(mem::replace(self, value));
    }

    #[cfg_attr(not(fajin_small), inline(always))]
    pub(crate) fn fill_with_copy(&mut self, value: &Self) {
        match value {
            Self::Int(int) => self.fill(Self::Int(*int)),
            Self::Float(float) => self.fill(Self::Float(*float)),
            Self::Instance(instance) => self.fill(Self::Instance(instance.clone())),
            Self::List(items) => self.fill(Self::List(items.clone())),
            _ => self.fill_with_clone(value),
        }
    }

    #[inline(never)]
    fn fill_with_clone(&mut self, value: &Self) {
        match value {
            Self::Function(function) => self.fill(Self::Function(function.clone())),
            Self::Native(native) => self.fill(Self::Native(native)),
            Self::Builtin(ty) => self.fill(Self::Builtin(ty)),
            Self::Class(class) => self.fill(Self::Class(class.clone())),
            Self::Module(id) => self.fill(Self::Module(*id)),
            Self::Tuple(items) => self.fill(Self::Tuple(items.clone())),
            Self::Dict(dict) => self.fill(Self::Dict(dict.clone())),
            Self::Object(object) => self.fill(Self::Object(object.clone())),
            Self::Str(Str::Short(text)) => self.fill(Self::Str(Str::Short(*text))),
            Self::Str(Str::Long(text)) => self.fill(Self::Str(Str::Long(text.clone()))),
            Self::Bool(flag) => self.fill(Self::Bool(*flag)),
            _ => self.fill(value.clone()),
        }
    }

    /// What is left in `value` owns nothing.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub(crate) fn fill_from(&mut self, value: &mut Self) {
        match *value {
            Self::Int(int) => self.fill(Self::Int(black_box(int))),
            Self::Float(float) => self.fill(Self::Float(black_box(float))),
            Self::Bool(flag) => self.fill(Self::Bool(black_box(flag))),
            _ => self.fill(mem::take(value)),
        }
    }

    #[cfg_attr(not(fajin_small), inline(always))]
    pub(crate) fn fill_unless_failed(&mut self, result: Result<Self>) -> Result<()> {
        match result {
            Ok(Self::Int(int)) => self.fill(Self::Int(black_box(int))),
            Ok(Self::Float(float)) => self.fill(Self::Float(black_box(float))),
            Ok(Self::Bool(flag)) => self.fill(Self::Bool(black_box(flag))),
            Ok(Self::None) if self.is_none() => {}
            _ => return result.map(|value| self.fill(value)),
        }
        mem::forget(result);
        Ok(())
    }

    /// False also for some that do own nothing.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub(crate) fn owns_nothing(&self) -> bool {
        matches!(
            self,
            Self::None
                | Self::Bool(_)
                | Self::Int(_)
                | Self::Float(_)
                | Self::Typed(_)
                | Self::Native(_)
                | Self::Builtin(_)
                | Self::Module(_)
        )
    }

    /// Makes it ready to be filled, with no call for a number.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub(crate) fn release(&mut self) {
        if !self.owns_nothing() {
            self.drop_contents();
        }
    }

    #[inline(never)]
    fn drop_contents(&mut self) {
        *self = Self::None;
    }
}

/// A place on the stack that is quick to drop.
#[derive(Default)]
pub(crate) struct Scratch(mem::ManuallyDrop<Value>);

impl Drop for Scratch {
    #[cfg_attr(not(fajin_small), inline(always))]
    fn drop(&mut self) {
        self.0.release();
    }
}

impl std::ops::Deref for Scratch {
    type Target = Value;

    #[cfg_attr(not(fajin_small), inline(always))]
    fn deref(&self) -> &Value {
        &self.0
    }
}

impl std::ops::DerefMut for Scratch {
    #[cfg_attr(not(fajin_small), inline(always))]
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.0
    }
}

/// The operands of a call or a display, if they are few. Those past `count` own nothing.
pub(crate) struct Few<const N: usize = FEW> {
    values: mem::ManuallyDrop<[Value; N]>,
    count: usize,
}

pub(crate) const FEW: usize = 6;

impl<const N: usize> Few<N> {
    /// With so many places to fill.
    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn new(count: usize) -> Self {
        Self { values: mem::ManuallyDrop::new(std::array::from_fn(|_| Value::None)), count }
    }

    #[cfg_attr(not(fajin_small), inline(always))]
    pub fn from(&mut self, first: usize) -> &mut [Value] {
        &mut self.values[first..if N < FEW { N } else { self.count }]
    }
}

impl<const N: usize> Drop for Few<N> {
    #[cfg_attr(not(fajin_small), inline(always))]
    fn drop(&mut self) {
        for value in self.values.iter_mut().take(if N < FEW { N } else { self.count }) {
            value.release();
        }
    }
}

/// The value that some work puts in a place.
#[cfg_attr(not(fajin_small), inline(always))]
pub(crate) fn placed(work: impl FnOnce(&mut Value) -> Result<()>) -> Result<Value> {
    let mut value = Value::None;
    work(&mut value).map(|()| value)
}
