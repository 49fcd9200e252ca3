//! Finds stack for what a kernel can make large: its calls, and the frames of its native code.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use super::{Callee, Context, Exit, Fault};
use crate::stack::{SEGMENT, has_stack, on_new_segment};
use crate::storage::{Charge, StorageError};

/// Room for the VM's own frames and a small one of native code, until the stack is next looked at.
pub(crate) const STACK_RESERVE: usize = 96 << 10;

impl Context<'_> {
    /// Calls `run` with at least so much stack. A new segment counts against the memory cap while it is in use.
    #[inline]
    pub(crate) fn with_stack(&mut self, bytes: usize, run: impl FnOnce(&mut Self) -> Exit) -> Exit {
        if has_stack(bytes) {
            return run(self);
        }
        let (mut charge, bytes) = (Charge::new(self.budget), bytes + SEGMENT);
        // The limits of direct calls hold for one segment.
        self.callees = Callee::NONE_DIRECT;
        let exit = charge.add(bytes as u128, |_| Some(())).and_then(|()| try_new_segment(bytes, || run(self)));
        self.callees = Callee::NONE_DIRECT;
        exit.unwrap_or_else(|error| self.fail(Fault::Storage { site: self.task.site(), error }))
    }
}

/// A panic before the work starts means that the system has refused. Any other goes on.
#[cold]
fn try_new_segment<T>(bytes: usize, run: impl FnOnce() -> T) -> Result<T, StorageError> {
    let mut has_started = false;
    let start = || {
        has_started = true;
        run()
    };
    catch_unwind(AssertUnwindSafe(|| on_new_segment(bytes, start)))
        .map_err(|panic| if has_started { resume_unwind(panic) } else { StorageError::OutOfMemory(bytes as u128) })
}
