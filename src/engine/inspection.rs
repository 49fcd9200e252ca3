//! What the `fajin` command, the benchmarks and the tests look at. None of it is stable.

use fajin_script::taichi::profile::{FrontEndTimes, Profile};
use fajin_script::{Interp, Name};
use fajin_vm::LoadedKernel;
use fajin_vm::storage::Usage;

use crate::Engine;

#[doc(hidden)]
impl Engine {
    pub fn into_interp(self) -> Interp {
        self.interp.unguarded
    }

    /// Works on the evaluator itself, as the engine's own methods do.
    pub fn with_interp<T>(&mut self, work: impl FnOnce(&mut Interp) -> fajin_script::Result<T>) -> crate::Result<T> {
        super::enter(&mut self.interp, work)
    }

    /// Runs a file of kernels in a new engine. Unlike [`Engine::load`], it does so in the evaluator that is there.
    pub fn run_kernel_file(&mut self, path: &std::path::Path) -> crate::Result<()> {
        self.check_isa()?;
        super::enter(&mut self.interp, |interp| {
            let source = interp.read_source(path)?;
            interp.taichi.settings.is_initialised = true;
            super::run(interp, &self.options, super::FILE_OF_KERNELS, path, &source)
        })
    }

    /// As [`Engine::interrupter`], but it can also raise an interrupt that the program may catch.
    pub fn runtime_interrupter(&self) -> fajin_vm::Interrupter {
        self.interp.runtime.stop.interrupter()
    }

    /// The code of each kernel that has been compiled, in order.
    pub fn loaded_kernels(&self) -> impl Iterator<Item = &LoadedKernel> {
        self.interp.loaded_kernels().map(|kernel| &**kernel)
    }

    /// The name and the staged steps of each of [`Self::loaded_kernels`], as text.
    pub fn list_steps(&self) -> impl Iterator<Item = (&str, String)> {
        self.interp.list_steps()
    }

    /// As [`Self::list_steps`], for their SSA graphs.
    pub fn list_graphs(&self) -> impl Iterator<Item = (&str, String)> {
        self.interp.list_graphs()
    }

    /// Starts to time each task of each launch, if that has not begun, and gives what has been recorded.
    pub fn profile(&mut self) -> &mut Profile {
        self.interp.unguarded.start_profile()
    }

    pub fn front_end_times(&self) -> FrontEndTimes {
        self.interp.front_end_times()
    }

    /// The fields and the size of each tree that is alive, oldest first.
    pub fn trees(&self) -> impl Iterator<Item = (&[Name], Usage)> {
        self.interp.taichi.trees.usage()
    }

    /// The JIT's instruction set, or why there is no JIT.
    pub fn instruction_set(&self) -> Result<&'static str, &str> {
        self.interp.runtime.instruction_set()
    }
}
