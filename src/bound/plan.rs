//! What a bound call runs, and how its arguments get there.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::{Arc, PoisonError};

use crossbeam::sync::ShardedLock;
use crossbeam::utils::CachePadded;
use fajin_script::session::{BoundKernel, Leaf, Role};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::storage::{Budget, Meter, Tree, View};
use fajin_vm::{DefaultFloatMode, Scalar, Sibling};
use parking_lot::Mutex;
use thread_local::ThreadLocal;

use super::binder::Example;
use crate::argument::Given;
use crate::host::Adapter;
use crate::structs::Cells;
use crate::{Argument, Buffer, Results, Value};

pub(super) struct Plan {
    pub kernel: BoundKernel,
    /// Those of the trees that some bound call writes, each with whether this one does.
    pub locks: Vec<(Arc<ShardedLock<()>>, bool)>,
    arguments: Vec<(Role, Example)>,
    budget: Arc<Budget>,
    /// Each thread's are made from these.
    originals: Mutex<(Sibling, Adapter)>,
    callers: ThreadLocal<CachePadded<RefCell<Caller>>>,
}

/// What one thread uses again in each call. What it has of buffers dangles between calls, and a call points all of that
/// anew before it uses any.
struct Caller {
    sibling: Sibling,
    host: Adapter,
    scalars: Vec<Scalar>,
    /// What the sibling was last bound with.
    views: Vec<View>,
    /// Where the sibling's memory now is.
    addresses: Vec<Range<usize>>,
    by_value: View,
}

impl Plan {
    pub fn new(kernel: BoundKernel, examples: &[Example], interp: &Interp, host: &Adapter) -> Self {
        let arguments = examples.iter().enumerate().map(|(number, example)| (kernel.role(number), example.clone()));
        Self {
            arguments: arguments.collect(),
            originals: Mutex::new((kernel.sibling_of(&interp.runtime), host.clone())),
            kernel,
            locks: Vec::new(),
            budget: interp.budget.clone(),
            callers: ThreadLocal::new(),
        }
    }

    /// Lets go of the memory that its threads hold, which the engine may be about to free or replace.
    pub fn release(&mut self) {
        self.callers.iter_mut().for_each(|caller| caller.get_mut().sibling.release());
    }

    #[cold]
    fn new_caller(&self) -> Caller {
        let ((sibling, host), by_value) = (&*self.originals.lock(), View::lent(&Tree::foreign()));
        let mut views = self.kernel.views().to_vec();
        for argument in &self.arguments {
            if let (Role::View { number, .. }, Example::Buffer { .. }) = *argument {
                views[number] = by_value.clone();
            }
        }
        let (scalars, addresses) = Default::default();
        Caller { sibling: sibling.another(), host: host.clone(), scalars, views, addresses, by_value }
    }

    #[inline]
    pub fn call(&self, arguments: &[Argument<'_>], results: &mut Results) -> Result<()> {
        if arguments.len() != self.arguments.len() {
            bail!(TypeError, "the call was bound with {} arguments, not {}", self.arguments.len(), arguments.len());
        }
        let (_mode, _meter) = (DefaultFloatMode::enter(), Meter::start(&self.budget));
        let caller = &mut *self.callers.get_or(|| RefCell::new(self.new_caller()).into()).borrow_mut();
        caller.scalars.clear();
        for (position, Argument(argument)) in arguments.iter().enumerate() {
            self.pass(position, argument, caller)?;
        }
        self.kernel.add_defaults(&mut caller.scalars);
        if !caller.sibling.is_bound() || !self.kernel.lie_apart(&caller.addresses) {
            self.bind(arguments, caller)?;
        }
        self.launch_holding(&self.locks, caller)?;
        let mut numbers = caller.sibling.results();
        numbers.try_for_each(|number| Value::of_leaf(Leaf::Scalar(number)).map(|value| results.0.push(value)))
    }

    fn launch_holding(&self, locks: &[(Arc<ShardedLock<()>>, bool)], caller: &mut Caller) -> Result<()> {
        match locks {
            [] => self.kernel.launch(&mut caller.sibling, &caller.scalars, &mut caller.host),
            [(lock, true), rest @ ..] => {
                let _writing = lock.write().unwrap_or_else(PoisonError::into_inner);
                self.launch_holding(rest, caller)
            }
            [(lock, false), rest @ ..] => {
                let _reading = lock.read().unwrap_or_else(PoisonError::into_inner);
                self.launch_holding(rest, caller)
            }
        }
    }

    /// For a thread's first call, its first since the engine was at work, and any whose buffers are not plain.
    #[inline(never)]
    fn bind(&self, arguments: &[Argument<'_>], caller: &mut Caller) -> Result<()> {
        caller.sibling.release();
        for ((role, _), Argument(argument)) in self.arguments.iter().zip(arguments) {
            if let (&Role::View { number, .. }, Given::Buffer(buffer)) = (role, argument) {
                // SAFETY: the view's tree is foreign, and it is not used after this call until it points elsewhere.
                unsafe { buffer.lend_to(&mut caller.views[number]) }?;
            }
        }
        caller.addresses.clear();
        caller.addresses.extend(self.kernel.addresses(&caller.views));
        self.kernel.bind(&mut caller.sibling, &caller.scalars, &caller.views)
    }

    #[inline]
    fn pass(&self, position: usize, argument: &Given<'_>, caller: &mut Caller) -> Result<()> {
        let (role, example) = &self.arguments[position];
        match (role, argument, example) {
            (&Role::View { number, rank }, Given::Buffer(buffer), _) if is_like(buffer, example, rank) => {
                let lent = buffer.lent().filter(|lent| has_the_strides(&lent.axes[rank..], example, rank));
                // SAFETY: its elements are as the example's, and each call lends each buffer again before it launches.
                match lent.and_then(|lent| unsafe { caller.sibling.lend(number, lent) }) {
                    Some(addresses) => caller.addresses[number] = addresses,
                    None => caller.sibling.release(),
                }
                Ok(())
            }
            (Role::Numbers, Given::Value(value), _) => {
                self.kernel.add_value(position, &value.inner(), &mut caller.scalars)
            }
            (Role::Numbers, Given::Buffer(buffer), _) => {
                // SAFETY: the view's tree is foreign, and the view is not used again until it points elsewhere.
                unsafe { buffer.lend_to(&mut caller.by_value) }?;
                let record = buffer.record()?.map(Arc::as_ref);
                self.kernel.add_memory(position, &caller.by_value, record, &mut caller.scalars)
            }
            (_, Given::Value(value), Example::Value(bound)) if value == bound => Ok(()),
            (_, Given::Field(field), Example::Field(bound, _)) if field == bound => Ok(()),
            _ => Err(self.unlike(position)),
        }
    }

    #[cold]
    fn unlike(&self, position: usize) -> fajin_script::Error {
        let wanted = match &self.arguments[position] {
            (Role::Numbers, _) => "its numbers, not a field".into(),
            (_, Example::Value(_)) => "the value that it was bound with, which is compiled in".into(),
            (_, Example::Field(_, path)) => format!("the field `{}`, which it was bound with", path.as_str()),
            (_, Example::Buffer { .. }) => "a buffer of the type, rank and element that it was bound with".into(),
        };
        error!(TypeError, "the argument `{}` must be {wanted}", self.kernel.parameter_name(position))
    }
}

/// The first `rank` axes may have any length.
#[inline]
fn is_like(buffer: &Buffer<'_>, example: &Example, rank: usize) -> bool {
    let Example::Buffer { view, layout, .. } = example else { return false };
    let (has_the_type, axes) = match (buffer.cells, layout) {
        (Cells::Numbers(scalar), None) => (scalar.inner() == view.ty(), view.shape()),
        (Cells::Structs(given), Some(layout)) => (given == layout, &view.shape()[..rank]),
        _ => return false,
    };
    has_the_type
        && buffer.axes.len() == axes.len()
        && buffer.axes[rank..].iter().zip(&axes[rank..]).all(|((given, _), wanted)| given == wanted)
}

/// `inner` are the axes of an element, which come after `rank` others.
#[inline]
fn has_the_strides(inner: &[(usize, isize)], example: &Example, rank: usize) -> bool {
    let Example::Buffer { view, .. } = example else { return false };
    inner.is_empty() || inner.iter().zip(&view.strides()[rank..]).all(|(&(_, given), &wanted)| given as i64 == wanted)
}
