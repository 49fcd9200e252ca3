//! The kernel VM: bytecode and its verifier, the interpreter, promotion, the scheduler and storage.
//!
//! ```text
//! bytecode ← cells ← storage ← bulk ← stack ← exec ← interp ← runtime
//! ```
//!
//! Each of these modules imports only from those to its left. `exec` has what the tiers share, and the traits that a
//! JIT implements.

pub mod bulk;
pub mod bytecode;
mod cells;
pub mod exec;
mod float_mode;
mod interp;
mod runtime;
mod scalar;
pub mod sorting;
mod stack;
pub mod storage;

pub use exec::{Fault, Observer, OutOfRange, WARNING_SITE};
pub use float_mode::DefaultFloatMode;
pub use runtime::{
    AlgorithmError, Arguments, Config, Interrupter, JobSystem, KernelStats, Lent, LoadedKernel, Operand, RandomState,
    RandomStream, RandomStreams, Runtime, Sibling, Stop, StopReason, TaskRun, TaskStats, TaskTier, Tier, Tuning,
};
pub use scalar::{Scalar, ScalarType};
pub use stack::{never_switch_stacks, with_stack, with_stack_for_library, with_stack_of};
