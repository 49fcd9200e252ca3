//! Launches one kernel again and again on one thread, while other threads do the same.
//!
//! So that threads write nothing that they share, a sibling does not count its launches or specialise its kernel, and
//! it keeps its bindings, with the memory behind them, from one launch to the next.

use std::ops::Range;
use std::sync::Arc;

use super::workers::Workers;
use super::{Arguments, Config, Lent, LoadedKernel, Runtime, Stop, random};
use crate::Scalar;
use crate::exec::{Fault, Observer};

pub struct Sibling {
    runtime: Runtime,
    kernel: Arc<LoadedKernel>,
    has_room: bool,
    is_bound: bool,
}

impl Runtime {
    /// It has this one's compiler, workers, cap and stop flag, and this one must launch nothing while it does. A host's
    /// job system is left to the host, whose threads are what run the siblings.
    pub fn sibling(&self, kernel: &Arc<LoadedKernel>) -> Sibling {
        let threads = if let Workers::Own(_) = self.workers { self.config.threads } else { 1 };
        let config = Config { threads, timed: false, ..self.config.clone() };
        let mut runtime = Self::with(self.stop.sibling(), self.promoter.clone(), self.workers.clone(), config);
        (runtime.budget, runtime.is_sibling) = (Arc::clone(&self.budget), true);
        Sibling { runtime, kernel: Arc::clone(kernel), has_room: false, is_bound: false }
    }
}

impl Sibling {
    /// One for another thread.
    pub fn another(&self) -> Self {
        self.runtime.sibling(&self.kernel)
    }

    #[inline]
    pub fn stop(&self) -> &Stop {
        &self.runtime.stop
    }

    /// Gives it the memory for the launches that follow. The first call takes all the room that those work in.
    pub fn bind(&mut self, arguments: Arguments<'_>) -> Result<(), Fault> {
        self.is_bound = false;
        if !self.has_room {
            self.runtime.reserve(&self.kernel, arguments)?;
        }
        self.runtime.bound.bind(&self.kernel, arguments, 0)?;
        (self.has_room, self.is_bound) = (true, true);
        Ok(())
    }

    #[inline]
    pub fn is_bound(&self) -> bool {
        self.is_bound
    }

    /// Lets go of that memory.
    pub fn release(&mut self) {
        self.is_bound = false;
        self.runtime.bound.release();
    }

    /// Quickly gives the view with this number another buffer, and gives its addresses. After `None`, which is for all
    /// but plain buffers, it is no longer bound.
    ///
    /// # Safety
    /// The buffer's elements must be laid out as those of the view that it was bound with. Until the view is given other
    /// memory, any launch must find the buffer as [`View::foreign`](crate::storage::View::foreign) demands.
    #[inline]
    pub unsafe fn lend(&mut self, view: usize, buffer: Lent<'_>) -> Option<Range<usize>> {
        let addresses = self.runtime.bound.repoint(self.kernel.bytecode().slots(), view, buffer);
        self.is_bound &= addresses.is_some();
        addresses
    }

    /// As [`Runtime::launch`], from a position of `ti.random`. The thread must be in the default float mode.
    #[inline]
    pub fn launch(&mut self, scalars: &[Scalar], position: u64, observer: &mut dyn Observer) -> Result<(), Fault> {
        let Self { runtime, kernel, is_bound, .. } = self;
        is_bound.then_some(()).ok_or(Fault::Mismatch)?;
        runtime.bound.bind_scalars(kernel, scalars, random::mix(position.wrapping_add(random::STEP)))?;
        let outcome = runtime.run_bound(kernel, observer);
        runtime.release_tapes(kernel);
        outcome
    }

    /// What its latest launch returned, if that did not fault.
    #[inline]
    pub fn results(&self) -> impl Iterator<Item = Scalar> {
        self.runtime.results()
    }
}
