//! Iteration whose steps may run script code.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Object, Value};
use crate::{Interp, Result, error, limits};

type Step = dyn FnMut(&mut Interp) -> Result<Option<Value>> + Send;

pub struct Iter(Box<Step>);

/// Iterators can wrap each other to any depth.
impl Drop for Iter {
    fn drop(&mut self) {
        limits::with_stack(|| self.0 = Box::new(|_| Ok(None)));
    }
}

impl Iter {
    pub fn empty() -> Self {
        Self::new(|_| Ok(None))
    }

    pub fn new(step: impl FnMut(&mut Interp) -> Result<Option<Value>> + Send + 'static) -> Self {
        Self(Box::new(step))
    }

    pub fn over(mut items: impl Iterator<Item = Value> + Send + 'static) -> Self {
        Self::new(move |_| Ok(items.next()))
    }

    pub fn next(&mut self, interp: &mut Interp) -> Result<Option<Value>> {
        interp.poll()?;
        (self.0)(interp)
    }

    pub fn collect(mut self, interp: &mut Interp) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        while let Some(item) = self.next(interp)? {
            limits::check_length(items.len())?;
            items.push(item);
        }
        Ok(items)
    }

    /// Makes it an object, such as a generator or the result of `zip`.
    pub fn into_value(self, type_name: &'static str) -> Value {
        Value::object(SharedIter { type_name, iter: Arc::new(Mutex::new(Some(self))) })
    }
}

/// An iterator as a value: everyone who iterates it draws from the same position.
#[derive(Clone)]
pub struct SharedIter {
    type_name: &'static str,
    /// Empty during a step.
    iter: Arc<Mutex<Option<Iter>>>,
}

impl SharedIter {
    pub fn next(&self, interp: &mut Interp) -> Result<Option<Value>> {
        let taken = self.iter.lock().take();
        let mut iter = taken.ok_or_else(|| error!(ValueError, "{} already executing", self.type_name))?;
        let item = interp.deeper(|interp| iter.next(interp));
        *self.iter.lock() = Some(iter);
        item
    }
}

impl Object for SharedIter {
    fn type_name(&self) -> &str {
        self.type_name
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        let shared = self.clone();
        Ok(Iter::new(move |interp| shared.next(interp)))
    }
}
