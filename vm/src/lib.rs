//! The kernel VM: bytecode and its verifier, the interpreter, promotion, the scheduler and storage.

pub mod bytecode;
pub mod exec;
mod float_mode;
mod interp;
mod runtime;
mod scalar;
pub mod storage;

pub use exec::{Fault, Observer, OutOfRange, WARNING_SITE};
pub use float_mode::DefaultFloatMode;
pub use runtime::{
    Arguments, Config, Interrupter, JobSystem, KernelStats, LoadedKernel, Runtime, Stop, StopReason, TaskRun,
    TaskStats, TaskTier, Tier, Tuning,
};
pub use scalar::{Scalar, ScalarType};

/// Runs one level of a recursion that a program can make deep, on a new stack segment if the thread's is nearly used up.
#[inline]
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 4 << 20, level)
}
