//! Calls of a kernel's functions.
//!
//! The VM makes the first call of each function on each thread, and any call that may fail or needs more stack. It
//! notes the function's machine code in the context's [`Callee`]s, and from then on native code calls that directly.

use super::{Context, Exit, Fault, NativeTask, STACK_RESERVE};
use crate::bytecode::{FIRST_ARGUMENT_WORD, RANDOM_KEY_WORD, VerifiedTask};

/// Deeper recursion is taken to be endless.
pub const MAX_CALL_DEPTH: u32 = 10_000;
/// A kernel's further functions are always called through the VM.
pub const DIRECT_CALLEES: usize = 16;

/// How a `Call` reaches the kernel's functions, on whichever tier each is.
pub(crate) trait Functions {
    fn body(&self, function: u32) -> &VerifiedTask;

    /// # Safety
    /// `context` must have the function's body as its task, and a frame for it.
    unsafe fn run(&self, function: u32, context: &mut Context<'_>) -> Exit;
}

/// A function, as one thread's native code may call it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callee {
    /// A direct call needs the stack pointer to be above this.
    pub stack_limit: usize,
    /// See [`NativeTask::direct_entry`].
    pub entry: *const u8,
}

impl Callee {
    pub(crate) const NONE_DIRECT: [Self; DIRECT_CALLEES] =
        [Self { stack_limit: usize::MAX, entry: std::ptr::null() }; _];
}

/// A running call. A direct one leaves the context as its caller's, so a function's native code writes this there
/// before each use of [`execute_by_reference`](super::execute_by_reference).
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Activation {
    pub function: u32,
    /// Counts this call too, so zero means that there is none.
    pub depth: u32,
}

impl Context<'_> {
    /// Lets native code call a function directly, for as long as this stack has room for its frame.
    pub(crate) fn allow_direct_calls(&mut self, function: u32, code: &dyn NativeTask) {
        if let (Some(callee), Some(bottom)) = (self.callees.get_mut(function as usize), crate::stack::bottom()) {
            *callee = Callee { stack_limit: bottom + STACK_RESERVE + code.stack_bytes(), entry: code.direct_entry() };
        }
    }

    /// Has the next native code that runs go on from a loop. No function may be called directly until the VM has
    /// cleared this, or it would take the request for its own.
    pub(crate) fn resume_at(&mut self, position: u32, registers: *const u64) {
        (self.resume_loop, self.resume_registers, self.callees) = (position, registers, Callee::NONE_DIRECT);
    }

    /// Runs `work` for the call that native code has named, if it has named one.
    pub(super) fn in_activation(&mut self, work: impl FnOnce(&mut Self) -> Exit) -> Exit {
        match std::mem::take(&mut self.activation) {
            Activation { depth: 0, .. } => work(self),
            activation => self.enter(activation, work),
        }
    }

    fn enter(&mut self, activation: Activation, work: impl FnOnce(&mut Self) -> Exit) -> Exit {
        let outer = (self.task, self.call_depth);
        (self.task, self.call_depth) = (self.functions.body(activation.function), activation.depth);
        let exit = work(self);
        (self.task, self.call_depth) = outer;
        exit
    }

    pub(super) fn call(&mut self, function: u32, site: u32, arguments: &[u64], results: &mut [u64]) -> Exit {
        if self.call_depth == MAX_CALL_DEPTH {
            return self.fail(Fault::TooDeep { site });
        }
        // Recursion needs no loop to run for ever.
        if self.must_stop() {
            return Exit::Stopped;
        }
        const FIRST: usize = FIRST_ARGUMENT_WORD as usize;
        let (mut small, mut large, words) = ([0; 16], Vec::new(), FIRST + arguments.len().max(results.len()));
        let frame = small.get_mut(..words).unwrap_or_else(|| {
            large.resize(words, 0);
            &mut large
        });
        // SAFETY: every frame has this word.
        frame[RANDOM_KEY_WORD as usize] = unsafe { self.frame.add(RANDOM_KEY_WORD as usize).read() };
        frame[FIRST..][..arguments.len()].copy_from_slice(arguments);

        let outer = std::mem::replace(&mut self.frame, frame.as_mut_ptr());
        // SAFETY: the verifier matched the counts of arguments and results with the function's, which size its frame.
        let run = |context: &mut Self| unsafe { context.functions.run(function, context) };
        let exit = self.enter(Activation { function, depth: self.call_depth + 1 }, run);
        self.frame = outer;
        results.copy_from_slice(&frame[FIRST..][..results.len()]);
        exit
    }
}
