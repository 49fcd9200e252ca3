//! The engine.

use std::path::Path;

use fajin_script::profile::{FrontEndTimes, Profile};
use fajin_script::value::Value;
use fajin_script::{ErrorKind, Interp, Name};
use fajin_vm::storage::{Budget, Usage};
use fajin_vm::{DefaultFloatMode, LoadedKernel, Runtime};

use crate::host::Adapter;
use crate::{Error, Host, Isa, Options};

/// Runs programs. Engines share nothing, and one can move between threads.
pub struct Engine {
    interp: Interp,
    options: Options,
}

impl Engine {
    /// Makes an engine. It starts no thread until a kernel needs one.
    pub fn new(options: Options, host: impl Host + 'static) -> Self {
        let runtime = Runtime::new(options.runtime_config(), options.isa.jit());
        let mut interp = Interp::new(Box::new(Adapter(host)), runtime, fajin_stdlib::LIBRARIES);
        interp.has_fixed_threads = options.threads.is_some();
        interp.is_always_deterministic = options.deterministic;
        interp.trees.budget = Budget::new(options.max_memory);
        interp.runtime.set_budget(interp.trees.budget.clone());
        Self { interp, options }
    }

    /// Reads a program through the host, and runs it to its end.
    pub fn run_file(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let source = self.interp.read_source(path.as_ref()).map_err(Error)?;
        self.run_source(path, &source)
    }

    /// Runs a program to its end. `path` names it in messages, and its modules are looked for beside it.
    pub fn run_source(&mut self, path: impl AsRef<Path>, source: &str) -> Result<(), Error> {
        self.check_isa()?;
        let (name, folder) = (path.as_ref().to_string_lossy(), path.as_ref().parent().map(Path::to_path_buf));
        self.interp.arguments = [name.to_string()].into_iter().chain(self.options.arguments.clone()).collect();
        self.interp.import_path = folder.into_iter().chain(self.options.import_path.clone()).collect();
        let _mode = DefaultFloatMode::enter();
        self.interp.run_main(&name, source.into()).map_err(Error)
    }

    fn check_isa(&self) -> Result<(), Error> {
        match (self.options.isa, self.instruction_set()) {
            (Isa::Auto, _) | (_, Ok(_)) => Ok(()),
            (isa, Err(reason)) => {
                let message = format!("cannot use the instruction set {}: {reason}", format!("{isa:?}").to_lowercase());
                Err(Error(fajin_script::Error::new(ErrorKind::RuntimeError, message)))
            }
        }
    }

    /// Calls a global function of the latest program, with no arguments.
    #[doc(hidden)]
    pub fn call(&mut self, name: &str) -> Result<(), Error> {
        let _mode = DefaultFloatMode::enter();
        let main = self.interp.import("__main__").map_err(Error)?;
        self.interp.call_method(&Value::Module(main), name, &[]).map(drop).map_err(Error)
    }

    /// The code of each kernel that has been compiled, in order.
    #[doc(hidden)]
    pub fn kernels(&self) -> impl Iterator<Item = &LoadedKernel> {
        self.interp.loaded_kernels().map(|kernel| &**kernel)
    }

    /// Starts to time each task of each launch, if that has not begun, and gives what has been recorded.
    #[doc(hidden)]
    pub fn profile(&mut self) -> &mut Profile {
        self.interp.start_profile()
    }

    #[doc(hidden)]
    pub fn front_end_times(&self) -> FrontEndTimes {
        self.interp.front_end_times
    }

    /// The fields and the size of each tree that is alive, oldest first.
    #[doc(hidden)]
    pub fn trees(&self) -> impl Iterator<Item = (&[Name], Usage)> {
        self.interp.trees.usage()
    }

    /// The JIT's instruction set, or why there is no JIT.
    #[doc(hidden)]
    pub fn instruction_set(&self) -> Result<&'static str, &str> {
        self.interp.runtime.instruction_set()
    }
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Engine>();
};
