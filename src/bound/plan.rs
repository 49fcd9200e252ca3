//! What a bound call runs, and how its arguments get there.

use std::cell::RefCell;
use std::sync::{Arc, PoisonError};

use crossbeam::sync::ShardedLock;
use crossbeam::utils::CachePadded;
use fajin_script::session::{BoundKernel, Leaf, Role};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::storage::{Budget, Meter, Tree, View};
use fajin_vm::{DefaultFloatMode, Runtime, Scalar};
use parking_lot::Mutex;
use smallvec::SmallVec;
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
    originals: Mutex<(Runtime, Adapter)>,
    callers: ThreadLocal<CachePadded<RefCell<Caller>>>,
}

/// What one thread uses again in each call.
struct Caller {
    runtime: Runtime,
    host: Adapter,
    scalars: Vec<Scalar>,
    /// Those of buffers dangle between calls, as `by_value` does. A call points each anew before it uses any.
    views: Vec<View>,
    by_value: View,
    is_new: bool,
}

impl Plan {
    pub fn new(kernel: BoundKernel, examples: &[Example], interp: &Interp, host: &Adapter) -> Self {
        let arguments = examples.iter().enumerate().map(|(number, example)| (kernel.role(number), example.clone()));
        Self {
            arguments: arguments.collect(),
            kernel,
            locks: Vec::new(),
            budget: interp.budget.clone(),
            originals: Mutex::new((interp.runtime.sibling(), host.clone())),
            callers: ThreadLocal::new(),
        }
    }

    /// Lets go of the memory that its threads hold, which the engine may be about to free or replace.
    pub fn release(&mut self) {
        self.callers.iter_mut().for_each(|caller| caller.get_mut().runtime.release());
    }

    fn new_caller(&self) -> Caller {
        let ((runtime, host), lent) = (&*self.originals.lock(), View::lent(&Tree::foreign()));
        let mut views = self.kernel.views().to_vec();
        for argument in &self.arguments {
            if let (Role::View { number, .. }, Example::Buffer { .. }) = *argument {
                views[number] = lent.clone();
            }
        }
        Caller {
            runtime: runtime.sibling(),
            host: host.clone(),
            scalars: Vec::new(),
            views,
            by_value: lent,
            is_new: true,
        }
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
        let (mut reading, mut writing) = (SmallVec::<[_; 8]>::new(), SmallVec::<[_; 8]>::new());
        for (lock, is_written) in &self.locks {
            if *is_written {
                writing.push(lock.write().unwrap_or_else(PoisonError::into_inner));
            } else {
                reading.push(lock.read().unwrap_or_else(PoisonError::into_inner));
            }
        }
        let Caller { runtime, host, scalars, views, is_new, .. } = caller;
        let mut numbers = self.kernel.launch(runtime, scalars, views, host, std::mem::take(is_new))?;
        numbers.try_for_each(|number| Value::of_leaf(Leaf::Scalar(number)).map(|value| results.0.push(value)))
    }

    #[inline]
    fn pass(&self, position: usize, argument: &Given<'_>, caller: &mut Caller) -> Result<()> {
        let (role, example) = &self.arguments[position];
        match (role, argument, example) {
            (Role::Numbers, Given::Value(value), _) => {
                self.kernel.add_value(position, &value.inner(), &mut caller.scalars)
            }
            (Role::Numbers, Given::Buffer(buffer), _) => {
                // SAFETY: the view's tree is foreign, and the view is not used again until it points elsewhere.
                unsafe { buffer.lend_to(&mut caller.by_value) }?;
                self.kernel.add_memory(
                    position,
                    &caller.by_value,
                    buffer.record()?.map(Arc::as_ref),
                    &mut caller.scalars,
                )
            }
            (&Role::View { number, rank }, Given::Buffer(buffer), _) if is_like(buffer, example, rank) => {
                // SAFETY: as above, once this call has ended.
                unsafe { buffer.lend_to(&mut caller.views[number]) }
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
