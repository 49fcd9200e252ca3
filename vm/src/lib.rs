//! The kernel VM: bytecode and its verifier, the interpreter, promotion, the scheduler and storage.

mod scalar;

pub use scalar::{Scalar, ScalarType};
