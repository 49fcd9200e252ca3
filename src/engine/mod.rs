//! The engine: its program, and what the host gives that program.

mod fields;
mod guarded;
mod inspection;
mod kernels;
mod names;
mod reloading;
mod snapshots;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use fajin_script::python::value::{Args, BuiltinType, Object, Value as Inner};
use fajin_script::session::Interface;
use fajin_script::{Interp, error};
use fajin_vm::storage::{Budget, Meter};
use parking_lot::Mutex;

pub use self::fields::{Block, Field, FieldInfo, Pinned};
use self::guarded::{Guarded, enter};
pub use self::kernels::{Kernel, KernelInfo};
use self::names::Names;
pub use self::reloading::Report;
pub use self::snapshots::Snapshot;
use crate::bound::Binder;
use crate::host::Adapter;
use crate::lease::Lender;
use crate::{Error, Host, Isa, Options, Result, Value};
use fajin_script::python::builtins::BUILTIN_FUNCTION;

/// The `__name__` of a file of kernels.
const FILE_OF_KERNELS: &str = "__kernels__";

/// Holds one program, with its kernels and fields.
///
/// Engines share nothing, and one can move between threads. Dropping it ends its threads and frees its code and memory.
pub struct Engine {
    interp: Guarded,
    host: Adapter,
    options: Options,
    names: Names,
    lender: Lender,
    /// Of the latest call.
    output: Vec<Value>,
    /// What the host has declared that each version of the program must have.
    interface: Option<Interface>,
}

impl Engine {
    /// Makes an engine with no program. It starts no thread until a kernel needs one.
    pub fn new(options: Options, host: impl Host + 'static) -> Self {
        let host = Adapter::new(host);
        let mut interp = Interp::new(Box::new(host.clone()), options.runtime(), &fajin_stdlib::STANDARD);
        #[cfg(feature = "linalg")]
        fajin_linalg::install(&mut interp);
        interp.taichi.has_fixed_threads = options.threads.is_some();
        interp.taichi.is_always_deterministic = options.deterministic;
        interp.budget = Budget::new(options.max_memory);
        interp.runtime.set_budget(interp.budget.clone());
        let (names, lender, output, interface) = Default::default();
        Self { interp: Guarded { binder: None, unguarded: interp }, host, options, names, lender, output, interface }
    }

    /// Reads a whole program through the host, and runs it as [`Engine::run_source`] does.
    pub fn run_file(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let source = self.interp.unguarded.read_source(path.as_ref()).map_err(Error)?;
        self.run_source(path, &source)
    }

    /// Runs a whole program to its end, as `__main__`. Its kernels and fields can then be looked up.
    pub fn run_source(&mut self, path: impl AsRef<Path>, source: &str) -> Result<()> {
        self.check_isa()?;
        enter(&mut self.interp, |interp| run(interp, &self.options, "__main__", path.as_ref(), source))
    }

    fn check_isa(&self) -> Result<()> {
        match (self.options.isa, self.instruction_set()) {
            (Isa::Auto, _) | (_, Ok(_)) => Ok(()),
            (isa, Err(reason)) => {
                let isa = format!("{isa:?}").to_lowercase();
                Err(Error(error!(RuntimeError, "cannot use the instruction set {isa}: {reason}")))
            }
        }
    }

    /// Gives every module of the program a name, as Python's builtins do. Kernels are compiled again to see it.
    pub fn define_constant(&mut self, name: &str, value: impl Into<Value>) {
        let value = value.into().inner();
        self.interp.change(|interp| interp.define_builtin(name, value));
    }

    /// Gives every module of the program a function. An error that it returns is raised as a `RuntimeError`.
    ///
    /// A kernel can call it only with constants, and then once, as the kernel is compiled.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.define_constant("LEVEL", 3);
    /// engine.define_function("enemies_in", |arguments| match arguments {
    ///     [level] => Ok((100 * level.get::<i32>()?).into()),
    ///     _ => Err("it takes a level".into()),
    /// });
    /// engine.load("game.py", "import taichi as ti\nhealth = ti.field(ti.f32, enemies_in(LEVEL))")?;
    /// assert_eq!(engine.fields()?[0].shape, [300]);
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn define_function(
        &mut self,
        name: &str,
        function: impl FnMut(&[Value]) -> Result<Value, Box<dyn std::error::Error>> + Send + 'static,
    ) {
        let function = Inner::Object(Arc::new(HostFunction { name: name.into(), function: Mutex::new(function) }));
        self.interp.change(|interp| interp.define_builtin(name, function));
    }

    /// Starts the numbers of `ti.random` again in every kernel, as `ti.init(random_seed=seed)` does.
    ///
    /// Each kernel has a stream of its own, which depends only on the seed, the kernel's name and the count of its
    /// launches. A reload leaves the streams where they are.
    pub fn seed_random(&mut self, seed: u64) {
        self.interp.change(|interp| interp.taichi.random.set_seed(seed));
    }

    /// From this time on, and until another is set, whatever runs fails with a `TimeoutError`. `None` is no deadline.
    ///
    /// The first deadline starts a thread, which sleeps until it is due. It is an error if the system refuses that.
    ///
    /// ```
    /// # use fajin::{Console, Engine, Options};
    /// # use std::time::{Duration, Instant};
    /// let mut engine = Engine::new(Options::default(), Console);
    /// engine.set_deadline(Some(Instant::now() + Duration::from_millis(5)))?;
    /// assert_eq!(engine.load("mod.py", "while True: pass").unwrap_err().class(), "TimeoutError");
    /// # Ok::<(), fajin::Error>(())
    /// ```
    pub fn set_deadline(&mut self, deadline: Option<Instant>) -> Result<()> {
        self.interp.unguarded.runtime.stop.set_deadline(deadline).map_err(|error| Error(error.into()))?;
        if self.interp.binder.as_ref().is_some_and(Binder::is_unfinished) {
            // The last deadline passed before the bound calls had been compiled again.
            self.interp.change(|_| ());
        }
        Ok(())
    }

    /// For stopping the engine from another thread.
    pub fn interrupter(&self) -> Interrupter {
        Interrupter(self.interp.runtime.stop.interrupter())
    }
}

fn run(interp: &mut Interp, options: &Options, module: &str, path: &Path, source: &str) -> fajin_script::Result<()> {
    let name = path.to_string_lossy();
    interp.python.arguments = [name.to_string()].into_iter().chain(options.arguments.clone()).collect();
    interp.python.import_path =
        path.parent().map(Path::to_path_buf).into_iter().chain(options.import_path.clone()).collect();
    interp.run_program(module, &name, source.into())
}

/// Stops an engine's work. It can be sent to any thread, and may outlive the engine.
#[derive(Clone)]
pub struct Interrupter(fajin_vm::Interrupter);

impl Interrupter {
    /// Makes the call that is running, or else the next one, fail with a `KeyboardInterrupt`, which no program can catch.
    /// What that call was writing is unspecified, and the engine stays usable.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }
}

struct HostFunction<F> {
    name: String,
    function: Mutex<F>,
}

impl<F: FnMut(&[Value]) -> Result<Value, Box<dyn std::error::Error>> + Send + 'static> Object for HostFunction<F> {
    fn builtin_type(&self) -> &'static BuiltinType {
        &BUILTIN_FUNCTION
    }

    fn call(&self, interp: &mut Interp, args: Args) -> fajin_script::Result<Inner> {
        let given = Args { callee: &self.name, ..args }.variadic()?;
        let arguments = given.iter().map(|value| Value::of(interp, value)).collect::<fajin_script::Result<Vec<_>>>()?;
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let _hosts_own = Meter::pause();
            self.function.lock()(&arguments)
        }));
        match outcome.unwrap_or_else(|_| Err("it panicked".into())) {
            Ok(value) => Ok(value.inner()),
            Err(error) => {
                let message =
                    error.downcast_ref().map_or_else(|| error.to_string(), |ours: &Error| ours.message().into());
                Err(error!(RuntimeError, "{}() failed: {message}", self.name))
            }
        }
    }
}

const _: () = {
    const fn is_send<T: Send>() {}
    const fn is_shared<T: Send + Sync>() {}
    is_send::<Engine>();
    is_shared::<(Error, Interrupter, Pinned, crate::BoundCall)>();
};
