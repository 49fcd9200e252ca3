//! Lets in either any number of bound calls, or the engine.

use std::cell::Cell;
use std::sync::{PoisonError, TryLockError};

use crossbeam::sync::{ShardedLock, ShardedLockWriteGuard};
use crossbeam::utils::CachePadded;
use fajin_script::{ErrorKind, Result, bail, error};
use fajin_vm::Stop;
use thread_local::ThreadLocal;

use super::plan::Plan;
use crate::{Argument, Results};

/// By the number on a call's ticket: its plan, or why it cannot be made. There are none once the engine has gone.
pub(super) type Plans = Vec<Option<Result<Plan>>>;

pub(super) struct Gate {
    /// Readers on different threads write no common cache line.
    plans: ShardedLock<Plans>,
    presence: ThreadLocal<CachePadded<Cell<Presence>>>,
    /// Not if the threads are a job system's: the engine may be waiting for the very thread that would wait for it.
    may_wait: bool,
    stop: Stop,
}

/// A thread that is inside, and comes again through a callback, would wait for itself.
#[derive(Clone, Copy, Default, PartialEq)]
enum Presence {
    #[default]
    Outside,
    AsEngine,
    AsCall,
}

struct Visit<'a>(&'a Cell<Presence>);

impl<'a> Visit<'a> {
    #[inline]
    fn begin(presence: &'a Cell<Presence>, role: Presence) -> Self {
        presence.set(role);
        Self(presence)
    }
}

impl Drop for Visit<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.set(Presence::Outside);
    }
}

/// While it lasts, no bound call runs.
pub(crate) struct Held<'a> {
    pub(super) plans: ShardedLockWriteGuard<'a, Plans>,
    _visit: Visit<'a>,
}

impl Gate {
    pub fn new(may_wait: bool, stop: Stop) -> Self {
        Self { plans: ShardedLock::default(), presence: ThreadLocal::new(), may_wait, stop }
    }

    /// Waits for the calls that are running. `None` if the engine already holds it.
    pub fn hold(&self) -> Option<Held<'_>> {
        let presence = self.presence.get_or_default();
        assert!(presence.get() != Presence::AsCall, "an engine cannot be used from within one of its bound calls");
        (presence.get() == Presence::Outside).then(|| Held {
            plans: self.plans.write().unwrap_or_else(PoisonError::into_inner),
            _visit: Visit::begin(presence, Presence::AsEngine),
        })
    }

    pub fn call(&self, number: usize, arguments: &[Argument<'_>], results: &mut Results) -> Result<()> {
        let presence = self.presence.get_or_default();
        if presence.get() != Presence::Outside {
            bail!(RuntimeError, "a bound call cannot be made from a callback of its own engine");
        }
        let _visit = Visit::begin(presence, Presence::AsCall);
        let plans = match self.plans.try_read() {
            Ok(plans) => plans,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) if self.may_wait => self.plans.read().unwrap_or_else(PoisonError::into_inner),
            Err(TryLockError::WouldBlock) => {
                return Err(error!(RuntimeError, "the engine is at work, and may need this thread of the job system")
                    .with_help("make bound calls between the engine's own calls"));
            }
        };
        let outcome = match plans.get(number) {
            Some(Some(Ok(plan))) => plan.call(arguments, results),
            Some(Some(Err(reason))) => return Err(reason.clone()),
            _ => bail!(RuntimeError, "the engine of this bound call has been dropped"),
        };
        drop(plans);
        if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::KeyboardInterrupt) {
            self.end_interrupt();
        }
        outcome
    }

    /// An interrupt lasts until all the calls that were running have stopped.
    #[cold]
    fn end_interrupt(&self) {
        let alone = if self.may_wait { self.plans.write().map_err(TryLockError::from) } else { self.plans.try_write() };
        if !matches!(alone, Err(TryLockError::WouldBlock)) {
            self.stop.clear_interrupt();
        }
    }
}
