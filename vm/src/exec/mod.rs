//! What the two tiers share while a task runs, and the traits through which native code joins in.

mod calls;
mod context;
mod events;
mod reference;
mod restructure;
mod stack;
mod tape;

pub(crate) use calls::Functions;
pub use calls::{Activation, Callee, DIRECT_CALLEES, MAX_CALL_DEPTH};
pub(crate) use context::Span;
pub use context::{Accumulator, Context, Dimension, Exit};
pub(crate) use events::{Events, Line};
pub use events::{Fault, Observer, OutOfRange, WARNING_SITE};
pub use reference::{OPERAND_ROW, execute_by_reference};
pub(crate) use stack::STACK_RESERVE;
pub(crate) use tape::Column;
pub use tape::Tape;

use crate::bytecode::VerifiedTask;

/// Turns a task's bytecode into machine code. It may be called on any thread.
pub trait Jit: Send + Sync {
    /// The name of the instruction set, for statistics.
    fn instruction_set(&self) -> &'static str;

    /// It asks `should_give_up` every few milliseconds at least, and ends at once if that says so.
    fn compile(&self, task: &VerifiedTask, should_give_up: &dyn Fn() -> bool) -> Result<Box<dyn NativeTask>, NoCode>;
}

/// Why a compilation gave no code.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoCode {
    /// For a reason that will last, such as the system refusing executable memory.
    #[error("{0}")]
    Refused(String),
    /// It was told to give up, and may be tried again.
    #[error("the compilation was abandoned")]
    Abandoned,
}

/// A task's machine code, which is freed with this value.
pub trait NativeTask: Send + Sync {
    /// Runs a serial task, or the context's chunk of a parallel one, with the interpreter's bits.
    ///
    /// # Safety
    /// `context` must have been made for the task that this code was compiled from. The code may then touch
    /// the frame's words, each slot's bytes, the task's accumulators, the tape, and nothing else.
    unsafe fn run(&self, context: &mut Context<'_>) -> Exit;

    /// Where other code of the same [`Jit`] calls a function, by a convention of their own.
    fn direct_entry(&self) -> *const u8;

    /// The stack that a run takes, apart from its calls of functions and of [`execute_by_reference`].
    fn stack_bytes(&self) -> usize;

    fn code(&self) -> &[u8];
}
