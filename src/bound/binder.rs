//! Keeps each bound call's plan true to the program.

use std::sync::{Arc, Weak};

use crossbeam::sync::ShardedLock;
use fajin_script::python::value::Value as Inner;
use fajin_script::session::{Aliasing, BoundKernel, Path};
use fajin_script::taichi::data::Ndarray;
use fajin_script::{Interp, Result};
use fajin_stdlib::numpy::NumpyArray;
use fajin_vm::storage::{Tree, View};
use smallvec::SmallVec;

use super::BoundCall;
use super::gate::{Gate, Held, Plans};
use super::plan::Plan;
use crate::host::Adapter;
use crate::structs::Cells;
use crate::{Buffer, Field, StructLayout, Value};

/// An argument that a call was bound with, as it is kept after that.
#[derive(Clone)]
pub(crate) enum Example {
    Value(Value),
    Field(Field, Path),
    /// `array` is what a program would get for `view`, which has the buffer's layout and no memory.
    Buffer {
        view: View,
        layout: Option<StructLayout>,
        array: Inner,
    },
}

impl Example {
    pub fn of_buffer(buffer: &Buffer<'_>, position: usize) -> Result<Self> {
        let view = buffer.stand_in(position)?;
        let array = match buffer.record()? {
            Some(record) => Inner::object(Ndarray::of_words(view.clone(), record)),
            None => Inner::object(NumpyArray::from(view.clone())),
        };
        let layout = if let Cells::Structs(layout) = buffer.cells { Some(layout.clone()) } else { None };
        Ok(Self::Buffer { view, layout, array })
    }
}

struct Request {
    ticket: Weak<usize>,
    kernel: Path,
    examples: Vec<Example>,
    /// That of the buffers that it was bound with.
    aliasing: Aliasing,
}

impl Request {
    /// `None` if `earlier` still serves.
    fn resolve(&self, interp: &mut Interp, earlier: Option<&BoundKernel>) -> Result<Option<BoundKernel>> {
        let mut callee = interp.callee(&self.kernel)?;
        let mut arguments = SmallVec::<[Inner; 16]>::from_iter(callee.receiver.take());
        for example in &self.examples {
            arguments.push(match example {
                Example::Value(value) => value.inner(),
                Example::Field(_, path) => interp.find(path)?,
                Example::Buffer { array, .. } => array.clone(),
            });
        }
        interp.resolve_for_host(&callee, &arguments, self.examples.len(), self.aliasing, earlier)
    }
}

pub(crate) struct Binder {
    gate: Arc<Gate>,
    calls: Calls,
}

struct Calls {
    host: Adapter,
    /// As the plans are numbered.
    requests: Vec<Option<Request>>,
    /// What the plans touch, for the engine to see without the gate: a tree's address, whether it is written, and by whom.
    uses: Vec<(usize, bool, Weak<usize>)>,
    /// Whether a plan is missing only because the engine was stopped while it made it.
    is_unfinished: bool,
}

impl Binder {
    pub fn new(interp: &Interp, host: Adapter, may_wait: bool) -> Self {
        let calls = Calls { host, requests: Vec::new(), uses: Vec::new(), is_unfinished: false };
        Self { gate: Arc::new(Gate::new(may_wait, interp.runtime.stop.sibling())), calls }
    }

    pub fn has_calls(&self) -> bool {
        Arc::strong_count(&self.gate) > 1
    }

    pub fn is_unfinished(&self) -> bool {
        self.calls.is_unfinished
    }

    pub fn hold(&self) -> Option<Held<'_>> {
        self.gate.hold()
    }

    /// Whether a call that is still bound uses the tree, and if so whether one writes it.
    pub fn use_of(&self, tree: &Arc<Tree>) -> Option<bool> {
        let uses = self.calls.uses.iter();
        let uses = uses.filter(|(used, _, ticket)| *used == Arc::as_ptr(tree).addr() && ticket.strong_count() > 0);
        uses.map(|&(_, is_written, _)| is_written).max()
    }

    /// Does work while no bound call runs. It gives its result, and whether it may have changed what names mean.
    pub fn alone<T>(&mut self, interp: &mut Interp, work: impl FnOnce(&mut Interp) -> (T, bool)) -> T {
        let mut held = self.gate.hold().expect("the engine's methods do not nest");
        held.plans.iter_mut().flatten().flatten().for_each(Plan::release);
        let (outcome, may_have_changed) = work(interp);
        if may_have_changed || self.calls.is_unfinished {
            self.calls.refresh(interp, &mut held.plans);
        }
        outcome
    }

    pub fn add(
        &mut self,
        interp: &mut Interp,
        kernel: Path,
        examples: Vec<Example>,
        aliasing: Aliasing,
    ) -> Result<BoundCall> {
        let (mut held, calls) = (self.gate.hold().expect("the engine's methods do not nest"), &mut self.calls);
        let number = calls.requests.iter().position(Option::is_none).unwrap_or(calls.requests.len());
        let ticket = Arc::new(number);
        let request = Request { ticket: Arc::downgrade(&ticket), kernel, examples, aliasing };
        let kernel = request.resolve(interp, None)?.expect("there is no earlier one");
        if number == calls.requests.len() {
            calls.requests.push(None);
            held.plans.push(None);
        }
        held.plans[number] = Some(Ok(Plan::new(kernel, &request.examples, interp, &calls.host)));
        calls.requests[number] = Some(request);
        calls.assign_locks(&mut held.plans);
        Ok(BoundCall { gate: self.gate.clone(), ticket })
    }
}

impl Calls {
    fn refresh(&mut self, interp: &mut Interp, plans: &mut Plans) {
        let mut has_changed = false;
        for (request, plan) in self.requests.iter_mut().zip(&mut *plans) {
            if request.take_if(|request| request.ticket.strong_count() == 0).is_some() {
                (*plan, has_changed) = (None, true);
            }
            let Some(request) = request else { continue };
            let earlier = plan.iter().flatten().next().map(|plan| &plan.kernel);
            if let Some(kernel) = request.resolve(interp, earlier).transpose() {
                *plan = Some(kernel.map(|kernel| Plan::new(kernel, &request.examples, interp, &self.host)));
                has_changed = true;
            }
        }
        self.is_unfinished = interp.runtime.stop.reason().is_some() && plans.iter().flatten().any(Result::is_err);
        if has_changed {
            self.assign_locks(plans);
        }
    }

    fn assign_locks(&mut self, plans: &mut Plans) {
        self.uses.clear();
        for (request, plan) in self.requests.iter().zip(&*plans) {
            let (Some(request), Some(Ok(plan))) = (request, plan) else { continue };
            let trees = plan.kernel.trees();
            self.uses
                .extend(trees.map(|(tree, is_written)| (Arc::as_ptr(tree).addr(), is_written, request.ticket.clone())));
        }
        // A buffer's stand-in has a destroyed tree, and the host's borrow is its lock.
        let mut written = Vec::<(&Arc<Tree>, Arc<ShardedLock<()>>)>::new();
        for (tree, is_written) in plans.iter().flatten().flatten().flat_map(|plan| plan.kernel.trees()) {
            if is_written && !tree.is_destroyed() && !written.iter().any(|(known, _)| Arc::ptr_eq(known, tree)) {
                written.push((tree, Arc::default()));
            }
        }
        let locks_of = |plan: &Plan| {
            let lock = |(tree, lock): &(&Arc<Tree>, Arc<_>)| {
                let uses = plan.kernel.trees().filter(|(used, _)| Arc::ptr_eq(used, tree));
                uses.map(|(_, is_written)| is_written).max().map(|is_written| (Arc::clone(lock), is_written))
            };
            Vec::from_iter(written.iter().filter_map(lock))
        };
        let locks = Vec::from_iter(plans.iter().flatten().flatten().map(locks_of));
        plans.iter_mut().flatten().flatten().zip(locks).for_each(|(plan, locks)| plan.locks = locks);
    }
}

impl Drop for Binder {
    fn drop(&mut self) {
        self.gate.hold().iter_mut().for_each(|held| held.plans.clear());
    }
}
