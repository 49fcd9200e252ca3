//! The kernel VM: bytecode and its verifier, the interpreter, promotion, the scheduler and storage.

pub mod bytecode;
pub mod exec;
mod scalar;
pub mod storage;

pub use exec::{Fault, Observer, OutOfRange};
pub use scalar::{Scalar, ScalarType};
