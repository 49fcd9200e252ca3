//! The evaluator: a walker of the syntax tree, and all the state of one engine.

mod attribute;
mod call;
mod class;
mod comprehension;
mod container;
mod direct;
mod exception;
mod expression;
mod frame;
mod garbage;
mod generator;
mod key;
mod live;
mod math;
mod module;
mod namespace;
mod number;
mod operator;
mod poll;
mod small;
mod spelling;
mod statement;
mod variable;

use std::path::PathBuf;
use std::sync::Arc;

use fajin_vm::storage::Budget;
use fajin_vm::{Runtime, ScalarType};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::attribute::is_builtin_subtype;
pub(crate) use self::call::{is_iterator, match_arguments};
pub(crate) use self::class::{OBJECT_METHODS, Super, default_repr};
pub(crate) use self::expression::Values;
pub(crate) use self::frame::Frame;
pub use self::module::{Library, Module, ModuleId};
pub(crate) use self::namespace::Namespace;
pub(crate) use self::number::modulo;
pub use self::number::truncate;
pub(crate) use self::statement::Flow;
use crate::data::Trees;
use crate::kernel::Kernels;
use crate::profile::{FrontEndTimes, Profile};
use crate::source::{Location, Name, Span};
use crate::stage::Stage;
use crate::syntax::Code;
use crate::value::{Class, Cycles, Value};
use crate::watch::Watch;
use crate::{Error, Host, builtins};

pub(crate) const BUILTINS: ModuleId = ModuleId(0);

/// What `ti.init` sets.
#[derive(Clone, Copy)]
pub struct Settings {
    pub is_initialised: bool,
    pub default_float: ScalarType,
    pub default_int: ScalarType,
    /// Checks assertions, and makes an index out of range an error.
    pub debug: bool,
    pub fast_math: bool,
    pub deterministic: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let (default_float, default_int) = (ScalarType::F32, ScalarType::I32);
        Self { is_initialised: false, default_float, default_int, debug: false, fast_math: true, deterministic: false }
    }
}

pub struct Interp {
    pub host: Box<dyn Host>,
    pub libraries: Vec<&'static Library>,
    pub runtime: Runtime,
    pub settings: Settings,
    pub trees: Trees,
    pub budget: Arc<Budget>,
    /// `sys.argv`
    pub arguments: Vec<String>,
    /// The folders in which `import` looks for a program's own modules.
    pub import_path: Vec<PathBuf>,
    /// Whether the host fixed the number of threads, which `ti.init` then leaves alone.
    pub has_fixed_threads: bool,
    /// Whether the host asks for determinism, whatever `ti.init` says.
    pub is_always_deterministic: bool,
    /// Whether `ti.init` has said that a GPU `arch` runs on the CPU.
    pub has_noted_arch: bool,
    /// Present while launches are recorded.
    pub profile: Option<Box<Profile>>,
    pub front_end_times: FrontEndTimes,

    /// Present while a kernel is being staged.
    pub(crate) stage: Option<Box<Stage>>,
    pub(crate) kernels: Kernels,
    /// The latest operation that may need to say where it is. See [`Interp::mark`].
    pub(crate) here: Option<(Arc<Code>, Span)>,
    /// The containers that `repr` is inside.
    pub(crate) printing: Vec<Value>,

    /// Under a lock only so that a poll can collect them.
    cycles: Mutex<Cycles>,
    garbage: garbage::Garbage,

    /// The module of the latest program.
    pub(crate) main: Option<ModuleId>,
    /// The names of its objects when its module scope ended, if it was loaded as a file of kernels.
    pub(crate) names_at_load: Option<FxHashSet<String>>,

    pub(crate) watch: Option<Box<Watch>>,

    modules: Vec<Module>,
    imported: FxHashMap<Name, ModuleId>,
    exception_classes: Vec<Arc<Class>>,
    /// The errors whose `except` clauses are running.
    handling: Vec<Error>,
    representatives: key::Representatives,
    dropped_generators: Arc<generator::Dropped>,
    depth: u32,
}

impl Interp {
    pub fn new(host: Box<dyn Host>, runtime: Runtime, libraries: impl IntoIterator<Item = &'static Library>) -> Self {
        let mut interp = Self {
            host,
            runtime,
            settings: Settings::default(),
            trees: Trees::default(),
            budget: Arc::default(),
            arguments: Vec::new(),
            import_path: Vec::new(),
            has_fixed_threads: false,
            is_always_deterministic: false,
            has_noted_arch: false,
            profile: None,
            front_end_times: FrontEndTimes::default(),
            stage: None,
            kernels: Kernels::default(),
            here: None,
            printing: Vec::new(),
            cycles: Mutex::default(),
            garbage: garbage::Garbage::default(),
            main: None,
            names_at_load: None,
            watch: None,
            libraries: libraries.into_iter().collect(),
            modules: Vec::new(),
            imported: FxHashMap::default(),
            exception_classes: exception::builtin_classes(),
            handling: Vec::new(),
            representatives: key::Representatives::default(),
            dropped_generators: Arc::default(),
            depth: 0,
        };
        let mut module = Module::new("builtins");
        builtins::define(&interp, &mut module);
        interp.add_module(module);
        interp
    }

    /// Gives every module a name, as Python's builtins do.
    pub fn define_builtin(&mut self, name: &str, value: Value) {
        self.module(BUILTINS).set(name, value);
        self.forget_instances();
    }

    /// Whatever changes a container, or makes a closure, says so here.
    #[inline]
    pub(crate) fn cycles(&mut self) -> &mut Cycles {
        self.cycles.get_mut()
    }

    /// Notes the place of the operation that comes next. An error finds its own place as it unwinds;
    /// this is for warnings, and for the steps of a kernel, which may fault long after they are staged.
    #[inline]
    pub(crate) fn mark(&mut self, frame: &Frame, span: Span) {
        match &mut self.here {
            Some((code, marked)) if Arc::ptr_eq(code, &frame.code) => *marked = span,
            here => *here = Some((frame.code.clone(), span)),
        }
    }

    /// For a call from another Python, which has no place in our sources.
    #[inline]
    pub fn forget_location(&mut self) {
        self.here = None;
    }

    pub(crate) fn location(&self) -> Option<Location> {
        self.here.as_ref().map(|(code, span)| code.locate(*span))
    }
}

impl Drop for Interp {
    fn drop(&mut self) {
        self.trees.destroy_all();
        self.cycles.get_mut().cut_all(self.modules.iter().flat_map(|module| module.globals.values().flatten()));
    }
}
