//! Iteration whose steps may run script code.

use std::sync::Arc;

use parking_lot::Mutex;

use super::BuiltinType;
use super::{Graph, Holder, Object, Range, Value};
use crate::{Interp, Result, error, limits};

trait Steps: Holder + Send {
    fn step(&mut self, interp: &mut Interp) -> Result<Option<Value>>;
}

struct Stepper<State, Step>(State, Step);

impl<State: Holder, Step> Holder for Stepper<State, Step> {
    fn show_parts(&self, graph: &mut Graph) {
        self.0.show_parts(graph);
    }
}

impl<State, Step> Steps for Stepper<State, Step>
where
    State: Holder + Send,
    Step: FnMut(&mut Interp, &mut State) -> Result<Option<Value>> + Send,
{
    fn step(&mut self, interp: &mut Interp) -> Result<Option<Value>> {
        (self.1)(interp, &mut self.0)
    }
}

pub struct Iter(Kind);

/// The commonest need no allocation.
enum Kind {
    Integers {
        next: i64,
        step: i64,
        left: usize,
    },
    /// A tuple or a list, and the next position.
    Sequence(Value, usize),
    Other(Box<dyn Steps>),
}

/// Iterators can wrap each other to any depth.
impl Drop for Iter {
    fn drop(&mut self) {
        if matches!(self.0, Kind::Other(_)) {
            limits::with_stack(|| self.0 = NOTHING);
        }
    }
}

/// Making so many integers takes a few milliseconds, which no deadline interrupts.
const MOST_AT_ONCE: usize = 1 << 20;

const NOTHING: Kind = Kind::Integers { next: 0, step: 0, left: 0 };

impl Holder for Iter {
    fn show_parts(&self, graph: &mut Graph) {
        match &self.0 {
            Kind::Integers { .. } => {}
            Kind::Sequence(sequence, _) => sequence.show_parts(graph),
            Kind::Other(steps) => steps.show_parts(graph),
        }
    }
}

impl Iter {
    pub fn empty() -> Self {
        Self(NOTHING)
    }

    #[inline]
    pub fn of_range(range: Range) -> Self {
        Self(Kind::Integers { next: range.start, step: range.step, left: range.count() })
    }

    /// Of a tuple, or of a list as it changes.
    #[inline]
    pub fn of_sequence(sequence: Value) -> Self {
        Self(Kind::Sequence(sequence, 0))
    }

    /// The collector of cycles sees the values in `state`, but none that `step` captures.
    pub fn holding<State: Holder + Send + 'static>(
        state: State,
        step: impl FnMut(&mut Interp, &mut State) -> Result<Option<Value>> + Send + 'static,
    ) -> Self {
        Self(Kind::Other(Box::new(Stepper(state, step))))
    }

    /// For steps that hold nothing which may be in a cycle, as is [`Self::over`].
    pub fn new(mut step: impl FnMut(&mut Interp) -> Result<Option<Value>> + Send + 'static) -> Self {
        Self::holding((), move |interp, ()| step(interp))
    }

    pub fn over(mut items: impl Iterator<Item = Value> + Send + 'static) -> Self {
        Self::new(move |_| Ok(items.next()))
    }

    pub fn backwards(items: Vec<Value>) -> Self {
        Self::holding(items, |_, items| Ok(items.pop()))
    }

    pub fn forwards(mut items: Vec<Value>) -> Self {
        items.reverse();
        Self::backwards(items)
    }

    #[inline]
    pub fn next(&mut self, interp: &mut Interp) -> Result<Option<Value>> {
        let mut item = Value::None;
        Ok(self.next_to(interp, &mut item)?.then_some(item))
    }

    /// False at the end.
    #[inline(always)]
    pub(crate) fn next_to(&mut self, interp: &mut Interp, out: &mut Value) -> Result<bool> {
        interp.poll()?;
        Ok(match &mut self.0 {
            Kind::Integers { left: 0, .. } => false,
            Kind::Integers { next, step, left } => {
                out.fill(Value::Int(*next));
                (*next, *left) = (next.wrapping_add(*step), *left - 1);
                true
            }
            Kind::Sequence(sequence, position) => {
                let found = sequence.with_items(|items| items.get(*position).map(|item| out.fill_with_copy(item)));
                *position += 1;
                found.flatten().is_some()
            }
            Kind::Other(steps) => steps.step(interp)?.map(|item| out.fill(item)).is_some(),
        })
    }

    pub fn collect(mut self, interp: &mut Interp) -> Result<Vec<Value>> {
        if let Kind::Integers { next, step, left } = self.0
            && left <= MOST_AT_ONCE
        {
            interp.reserve::<Value>(left)?;
            return Ok((0..left as i64).map(|count| Value::Int(next.wrapping_add(count.wrapping_mul(step)))).collect());
        }
        let mut items = Vec::new();
        while let Some(item) = self.next(interp)? {
            limits::check_length(items.len())?;
            items.push(item);
        }
        Ok(items)
    }

    /// Makes it an object, such as a generator or the result of `zip`.
    pub fn into_value(self, of: &'static BuiltinType) -> Value {
        Value::object(SharedIter { of, iter: Arc::new(Mutex::new(Some(self))) })
    }
}

/// An iterator as a value: everyone who iterates it draws from the same position.
#[derive(Clone)]
pub struct SharedIter {
    of: &'static BuiltinType,
    /// Empty during a step.
    iter: Arc<Mutex<Option<Iter>>>,
}

impl SharedIter {
    pub fn next(&self, interp: &mut Interp) -> Result<Option<Value>> {
        let taken = self.iter.lock().take();
        let mut iter = taken.ok_or_else(|| error!(ValueError, "{} already executing", self.of.name))?;
        let item = interp.deeper(|interp| iter.next(interp));
        *self.iter.lock() = Some(iter);
        item
    }
}

impl Holder for SharedIter {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.iter]);
    }
}

impl Object for SharedIter {
    fn builtin_type(&self) -> &'static BuiltinType {
        self.of
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([self]);
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Ok(Iter::holding(self.clone(), |interp, shared| shared.next(interp)))
    }
}
