//! Hands staged steps to the compiler, under the host's deadline, interrupt and cap on memory.

use std::sync::Arc;

use fajin_compiler::{self as ir, Refusal};
use fajin_vm::LoadedKernel;
use fajin_vm::storage::Tree;

use crate::taichi::stage::{Sites, too_large};
use crate::{Error, Interp, Result, error};

/// Code, with what it is launched on.
pub struct Compiled {
    pub code: Arc<LoadedKernel>,
    pub trees: Vec<Arc<Tree>>,
    pub written_trees: Vec<bool>,
    /// For each array argument and each capture.
    pub written_arrays: Vec<bool>,
}

impl Compiled {
    pub fn load(interp: &mut Interp, name: &str, staged: ir::Staged, sites: &Sites) -> Result<Self> {
        let written_trees = staged.written_trees();
        // Polling borrows all of the evaluator.
        let mut cache = std::mem::take(&mut interp.taichi.kernels.code);
        let loaded = cache.load(name, staged.program, || interp.poll());
        interp.taichi.kernels.code = cache;
        let code = loaded.map_err(|error| compiler_error(error, sites))?;
        Ok(Self { code, trees: staged.trees, written_trees, written_arrays: staged.written_arrays })
    }
}

pub(super) fn compiler_error(error: ir::Error<Error>, sites: &Sites) -> Error {
    match error {
        ir::Error::Stopped(error) => error,
        ir::Error::TooLarge(limit) => too_large(limit),
        ir::Error::Refused(Refusal { site, reason }) => {
            error!(TaichiGradientError, "{reason}").with_trace(sites.trace(site))
        }
        ir::Error::Invalid(error) => error!(TaichiCompilationError, "cannot compile the kernel: {error}"),
    }
}

/// Whether [`Interp::poll`] may have made the error, which must then reach the host as it is.
pub(crate) fn is_stop(error: &Error) -> bool {
    use crate::ErrorKind::*;
    matches!(error.kind(), KeyboardInterrupt | TimeoutError | MemoryError)
}
