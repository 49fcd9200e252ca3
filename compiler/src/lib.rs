//! From a staged kernel to bytecode. This crate knows no Python.
//!
//! The front end records a [`Program`] with a [`Builder`]. `slicing` widens its loops over single bits, `indexed` rids it of run-time indices into locals, and
//! `assignments` finds its reductions. `fusing` joins neighbouring loops, and `collapsing` the two of a sweep.
//! `build` asks `dependence` which loops may have lanes, and makes the SSA graph of
//! `ir`, which simplifies itself as it grows. `emit` places its values, classifies their lanes and writes bytecode.
//! Each pass reports its work to a `meter`, by which the host can stop it.

#![forbid(unsafe_code)]

mod assignments;
mod autodiff;
mod build;
mod cache;
mod collapsing;
mod dependence;
mod emit;
mod error;
mod facts;
mod fusing;
mod indexed;
mod ir;
mod lifting;
mod limits;
mod math;
mod meter;
#[cfg(feature = "reference")]
pub mod reference;
mod slicing;
mod staged;
mod sweep;

use std::convert::Infallible;
use std::sync::Arc;

pub use autodiff::{Derivative, Mode, Overwrite, Probe, Watched};
pub use cache::CodeCache;
pub use emit::Origins;
pub use error::{Error, Reason, Refusal};
use fajin_vm::bytecode::{Kernel, Reform, Variant, Verified};
pub use limits::Limit;
pub use staged::{
    Aliasing, Array, ArrayType, BinaryOp, Builder, CompareOp, Element, EscapedValue, Fields, Finished, ForLoop,
    Function, Label, Local, OpenFunction, Options, Program, SparseOp, Staged, UnaryOp, Value,
};

/// Calls `poll` about once a millisecond, and never again once it has failed.
pub fn compile<E>(program: &Arc<Program>, poll: impl Fn() -> Result<(), E>) -> Result<Verified, Error<E>> {
    Ok(compile_in(program, Variant::default(), poll)?.reformed_by(Arc::clone(program) as _))
}

pub fn compile_in<E>(
    program: &Program,
    variant: Variant<'_>,
    poll: impl Fn() -> Result<(), E>,
) -> Result<Verified, Error<E>> {
    let (kernel, _) = meter::run(poll, |meter| translate(program, variant, false, meter))?;
    Verified::new(kernel).map_err(Error::Invalid)
}

impl Reform for Program {
    fn reform(&self, variant: Variant<'_>, should_give_up: &dyn Fn() -> bool) -> Option<Verified> {
        compile_in(self, variant, || if should_give_up() { Err(()) } else { Ok(()) }).ok()
    }
}

/// Compiles the program again, to learn where the instructions of each task, and then of each function, come from.
pub fn origins<E>(program: &Program, poll: impl Fn() -> Result<(), E>) -> Result<Vec<Origins>, Error<E>> {
    meter::run(poll, |meter| translate(program, Variant::default(), true, meter)).map(|(_, origins)| origins)
}

/// The program's SSA graph, for reading.
pub fn graph_text<E>(program: &Program, poll: impl Fn() -> Result<(), E>) -> Result<String, Error<E>> {
    meter::run(
        poll,
        |meter| Ok(graph_of(program, Variant::default(), false, &bumpalo::Bump::new(), meter)?.to_string()),
    )
}

/// The poll of a host that waits for as long as it takes.
pub fn never_stop() -> Result<(), Infallible> {
    Ok(())
}

fn translate(
    program: &Program,
    variant: Variant<'_>,
    keeps_origins: bool,
    meter: &meter::Meter<'_>,
) -> meter::Result<(Kernel, Vec<Origins>)> {
    emit::emit(&graph_of(program, variant, keeps_origins, &bumpalo::Bump::new(), meter)?, meter)
}

fn graph_of<'a>(
    program: &Program,
    variant: Variant<'_>,
    keeps_origins: bool,
    arena: &'a bumpalo::Bump,
    meter: &meter::Meter<'_>,
) -> meter::Result<ir::Module<'a>> {
    let sliced = slicing::slice(program, meter)?;
    let (program, unrolled) = indexed::lower(sliced.as_ref().unwrap_or(program), meter)?;
    let program = assignments::lower(lifting::lift(program, meter)?, meter)?;
    let program = collapsing::collapse(fusing::fuse(program, meter)?, meter)?;
    let module = build::build(&program, unrolled, variant, keeps_origins, arena, meter)?;
    if cfg!(debug_assertions) {
        module.check();
    }
    Ok(module)
}
