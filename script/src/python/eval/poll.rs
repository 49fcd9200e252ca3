//! The checks that keep a program within its host's deadline and memory cap.
//!
//! Whatever may go on for long polls. Whatever may make far more than it was given reserves that first.

use std::cell::Cell;

use fajin_vm::storage::Pace;
use fajin_vm::{Stop, StopReason};

use crate::python::value::Value;
use crate::{Error, Interp, Result, error, limits};

impl Error {
    #[cold]
    pub(crate) fn stopped_by(stop: &Stop) -> Self {
        match stop.reason() {
            Some(StopReason::Deadline) => error!(TimeoutError, "the deadline has passed"),
            _ => error!(KeyboardInterrupt, "the program was interrupted"),
        }
    }
}

impl Interp {
    /// Fails if the host wants the program to stop, or the program has passed its memory cap.
    #[inline(always)]
    pub fn poll(&self) -> Result<()> {
        if self.runtime.stop.reason().is_none() && self.budget.cap().is_none() { Ok(()) } else { self.poll_closely() }
    }

    #[inline(never)]
    fn poll_closely(&self) -> Result<()> {
        self.poll_stop().and_then(|()| self.reserve_bytes(0))
    }

    #[inline]
    pub fn poll_stop(&self) -> Result<()> {
        if self.runtime.stop.reason().is_some() { Err(self.stop_error()) } else { Ok(()) }
    }

    #[cold]
    pub fn stop_error(&self) -> Error {
        Error::stopped_by(&self.runtime.stop)
    }

    /// Fails unless a list or a string of this length is within the limit, and would fit under the cap.
    #[inline]
    pub fn reserve<Item>(&self, length: usize) -> Result<usize> {
        self.reserve_bytes(limits::check_length(length)? * size_of::<Item>()).map(|()| length)
    }

    #[inline]
    pub fn reserve_bytes(&self, bytes: usize) -> Result<()> {
        if self.budget.has_room_for(bytes) { Ok(()) } else { self.make_room_for(bytes) }
    }

    #[cold]
    fn make_room_for(&self, bytes: usize) -> Result<()> {
        let budget = &self.budget;
        self.collect_garbage();
        let Some(cap) = budget.cap().filter(|_| !budget.has_room_for(bytes)) else { return Ok(()) };
        budget.grant_grace();
        Err(match bytes {
            0 => error!(MemoryError, "the program has passed the memory cap of {cap} bytes"),
            _ => error!(MemoryError, "{bytes} more bytes would pass the memory cap of {cap} bytes"),
        })
    }

    /// Lets work on a field's cells poll and reserve. The outer error is the one that stopped it.
    pub(crate) fn paced<T>(&self, work: impl FnOnce(&Pace<'_>) -> T) -> Result<T> {
        let stopped = Cell::new(None);
        let poll = |bytes| {
            let outcome = self.poll_stop().and_then(|()| if bytes > 0 { self.reserve_bytes(bytes) } else { Ok(()) });
            outcome.map_err(|error| stopped.set(Some(error))).is_ok()
        };
        let outcome = work(&Pace::new(&poll));
        stopped.take().map_or(Ok(outcome), Err)
    }

    /// Makes a list, polling at each item.
    #[inline]
    pub(crate) fn list_of(&self, items: impl Iterator<Item = impl Into<Value>>) -> Result<Value> {
        let mut list = Vec::with_capacity(4);
        for item in items {
            limits::check_length(list.len()).and_then(|_| self.poll())?;
            list.push(item.into());
        }
        Ok(Value::list(list))
    }

    /// Whether none of the program's code is running.
    pub(crate) fn is_idle(&self) -> bool {
        self.python.depth == 0
    }

    /// Runs one more level of a recursion whose depth a program controls.
    #[inline]
    pub fn deeper<T>(&mut self, level: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.python.depth == limits::RECURSION {
            return Err(too_deep());
        }
        self.poll()?;
        self.python.depth += 1;
        let result = limits::with_stack(|| level(self));
        self.python.depth -= 1;
        result
    }
}

#[cold]
fn too_deep() -> Error {
    error!(RecursionError, "maximum recursion depth exceeded: the limit is {}", limits::RECURSION)
}
