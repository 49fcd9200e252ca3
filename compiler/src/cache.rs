//! Compiled code, keyed by the staged program. Fields appear there as slots with layouts, so a kernel that is
//! staged again for other fields of the same layout finds its bytecode, its counters and its machine code.

use std::sync::Arc;
use std::time::Instant;

use fajin_vm::LoadedKernel;
use fajin_vm::bytecode::VerifyError;
use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use crate::Program;

#[derive(Default)]
pub struct CodeCache {
    /// The name is part of the key so that statistics are not credited to a twin.
    kernels: IndexMap<(String, Program), Arc<LoadedKernel>, FxBuildHasher>,
}

impl CodeCache {
    pub fn load(&mut self, name: &str, program: Program) -> Result<Arc<LoadedKernel>, VerifyError> {
        let kernel = match self.kernels.entry((name.to_owned(), program)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let started = Instant::now();
                let bytecode = crate::compile(&entry.key().1)?;
                entry.insert(Arc::new(LoadedKernel::new(name, bytecode, started.elapsed())))
            }
        };
        Ok(Arc::clone(kernel))
    }

    /// In the order in which they were compiled.
    pub fn kernels(&self) -> impl Iterator<Item = &Arc<LoadedKernel>> {
        self.kernels.values()
    }
}
