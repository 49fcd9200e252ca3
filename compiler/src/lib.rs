//! From a staged kernel to bytecode. This crate knows no Python.
//!
//! The front end records a [`Program`] with a [`Builder`]. `build` turns that into the SSA graph of `ir`, which
//! simplifies itself as it grows, and `emit` places its values, classifies their lanes and writes bytecode.

#![forbid(unsafe_code)]

mod autodiff;
mod build;
mod cache;
mod emit;
mod indexed;
mod ir;
mod math;
#[cfg(feature = "reference")]
pub mod reference;
mod staged;

pub use autodiff::{Derivative, Mode, Overwrite, Probe, Reason, Refusal, Watched};
pub use cache::CodeCache;
use fajin_vm::bytecode::{Kernel, Verified, VerifyError};
use fajin_vm::with_stack;
pub use staged::{
    Array, ArrayType, BinaryOp, Builder, CompareOp, Element, EscapedValue, Fields, ForLoop, Function, Label, Local,
    OpenFunction, Options, Program, SparseOp, Staged, UnaryOp, Value,
};

/// For each instruction of a task, the site of the step that it was made for, if there is one.
pub type Origins = Vec<Option<u32>>;

/// An error means that the kernel is beyond the VM's limits, or that the compiler has a fault.
pub fn compile(program: &Program) -> Result<Verified, VerifyError> {
    Verified::new(translate(program, false).0)
}

/// Compiles the program again, to learn where the instructions of each task, and then of each function, come from.
pub fn origins(program: &Program) -> Vec<Origins> {
    translate(program, true).1
}

fn translate(program: &Program, keeps_origins: bool) -> (Kernel, Vec<Origins>) {
    let arena = bumpalo::Bump::new();
    let (program, unrolled) = indexed::lower(program);
    emit::emit(&build::build(&program, unrolled, keeps_origins, &arena))
}
