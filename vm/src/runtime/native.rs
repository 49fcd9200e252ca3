//! Enters a task's machine code, and does for it what it cannot do itself: find stack, and unwind.

use std::panic::resume_unwind;

use crate::exec::{Context, Exit, NativeTask, STACK_RESERVE};

/// A frame up to this size is no more than a call of any library may take, and needs no look at the stack.
const SMALL_FRAME_BYTES: usize = 16 << 10;

pub(super) struct Native {
    task: Box<dyn NativeTask>,
    stack_bytes: usize,
}

impl Native {
    pub fn new(task: Box<dyn NativeTask>) -> Self {
        Self { stack_bytes: task.stack_bytes(), task }
    }

    pub fn code(&self) -> &[u8] {
        self.task.code()
    }

    /// For the code of a function.
    pub fn allow_direct_calls(&self, function: u32, context: &mut Context<'_>) {
        context.allow_direct_calls(function, &*self.task);
    }

    /// # Safety
    /// As for [`NativeTask::run`].
    #[inline(always)]
    pub unsafe fn run(&self, context: &mut Context<'_>) -> Exit {
        // SAFETY: the caller vouches for the context.
        let exit = unsafe {
            if self.stack_bytes <= SMALL_FRAME_BYTES { self.task.run(context) } else { self.run_large(context) }
        };
        if exit == Exit::Stopped
            && let Some(panic) = context.events.panic.take()
        {
            resume_unwind(panic);
        }
        exit
    }

    /// # Safety
    /// As for [`NativeTask::run`].
    #[cold]
    unsafe fn run_large(&self, context: &mut Context<'_>) -> Exit {
        // SAFETY: the caller vouches for the context.
        context.with_stack(self.stack_bytes + STACK_RESERVE, |context| unsafe { self.task.run(context) })
    }
}
