//! Iteration whose steps may run script code.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{BuiltinType, Graph, Holder, Object, Range, Value};
use crate::{Interp, Result, error, limits};

pub(crate) trait Steps: Holder + Send {
    /// False at the end.
    fn step(&mut self, interp: &mut Interp, out: &mut Value) -> Result<bool>;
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
    fn step(&mut self, interp: &mut Interp, out: &mut Value) -> Result<bool> {
        Ok((self.1)(interp, &mut self.0)?.map(|item| out.fill(item)).is_some())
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
    /// Gives tuples. It has at least one column, and none is a `Zip` itself.
    Zip(Vec<Iter>),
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
            Kind::Zip(columns) => graph.show(columns),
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

    /// Tuples of an item from each, until one ends.
    pub fn zip(columns: Vec<Self>) -> Self {
        if columns.is_empty() { Self::empty() } else { Self(Kind::Zip(columns)) }
    }

    pub(crate) fn of_steps(steps: impl Steps + 'static) -> Self {
        Self(Kind::Other(Box::new(steps)))
    }

    /// The length of its tuples, if it is a zip.
    #[inline]
    pub(crate) fn width(&self) -> Option<usize> {
        if let Kind::Zip(columns) = &self.0 { Some(columns.len()) } else { None }
    }

    /// Gives the items of a zip's next tuple. There must be a place for each.
    #[inline]
    pub(crate) fn next_row_to(&mut self, interp: &mut Interp, row: &mut [Value]) -> Result<bool> {
        let Kind::Zip(columns) = &mut self.0 else { return Ok(false) };
        for (column, out) in columns.iter_mut().zip(row) {
            if !column.next_to(interp, out)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn next_tuple_to(&mut self, interp: &mut Interp, out: &mut Value) -> Result<bool> {
        let mut row = Arc::from_iter((0..self.width().unwrap_or_default()).map(|_| Value::None));
        let is_whole = self.next_row_to(interp, Arc::get_mut(&mut row).expect("it is new"))?;
        Ok(is_whole.then(|| out.fill(Value::Tuple(row))).is_some())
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
                if found.flatten().is_none() {
                    // The list may grow, but the iterator has ended.
                    sequence.release();
                }
                found.flatten().is_some()
            }
            Kind::Other(steps) => steps.step(interp, out)?,
            Kind::Zip(_) => self.next_tuple_to(interp, out)?,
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
        Value::object(SharedIter { of, progress: Arc::new(Mutex::new(Progress { iter: Some(self), steps: 0 })) })
    }
}

/// An iterator as a value: everyone who iterates it draws from the same position.
#[derive(Clone)]
pub struct SharedIter {
    of: &'static BuiltinType,
    progress: Arc<Mutex<Progress>>,
}

#[derive(Default)]
struct Progress {
    /// Empty during a step.
    iter: Option<Iter>,
    steps: u64,
}

impl Holder for Progress {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show(&self.iter);
    }
}

impl SharedIter {
    /// None if another iterator draws from it.
    pub(crate) fn take(&self) -> Option<Iter> {
        (Arc::strong_count(&self.progress) == 1)
            .then(|| self.progress.lock().iter.as_mut().map(|iter| std::mem::replace(iter, Iter::empty())))?
    }

    pub fn next(&self, interp: &mut Interp) -> Result<Option<Value>> {
        let taken = self.progress.lock().iter.take();
        let mut iter = taken.ok_or_else(|| error!(ValueError, "{} already executing", self.of.name))?;
        let item = interp.deeper(|interp| iter.next(interp));
        let mut progress = self.progress.lock();
        (progress.iter, progress.steps) = (Some(iter), progress.steps + 1);
        item
    }
}

impl Holder for SharedIter {
    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.progress]);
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

    fn digest(&self) -> u64 {
        self.progress.lock().steps
    }
}
