//! The evaluator: a walker of the syntax tree.

mod assignment;
mod attribute;
mod call;
mod class;
mod comprehension;
mod condition;
mod container;
mod deferred;
mod direct;
mod display;
mod exception;
mod expression;
mod frame;
mod generator;
mod import;
mod key;
mod module;
mod namespace;
mod number;
mod operator;
mod poll;
mod small;
mod spelling;
mod statement;
mod types;
mod variable;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

pub(crate) use self::call::{is_iterator, match_arguments};
pub(crate) use self::class::{OBJECT_METHODS, SUPER, default_repr};
pub(crate) use self::expression::Values;
pub(crate) use self::frame::Frame;
pub use self::module::{Library, Module, ModuleId, Nature};
pub(crate) use self::namespace::Namespace;
pub(super) use self::number::order;
pub use self::number::truncate;
pub(crate) use self::statement::Flow;
use super::builtins;
use super::value::{Class, Cycles, Dropped, Holder, Native, Value};
use crate::source::{Location, Name, Span};
use crate::syntax::Code;
use crate::{Error, Interp};

pub(crate) const BUILTINS: ModuleId = ModuleId(0);

/// The state of the Python in an engine.
pub struct Python {
    pub libraries: Vec<&'static Library>,
    /// The libraries that no file can hide.
    unhidden: &'static [&'static str],
    /// `sys.argv`
    pub arguments: Vec<String>,
    /// The folders in which `import` looks for a program's own modules.
    pub import_path: Vec<PathBuf>,
    pub(crate) parsing_time: Duration,
    /// The latest operation that may need to say where it is. See [`Interp::mark`].
    pub(crate) here: Option<(Arc<Code>, Span)>,
    /// The containers that `repr` is inside.
    pub(super) printing: Vec<Value>,
    /// Under a lock only so that a poll can collect them.
    cycles: Mutex<Cycles>,
    modules: Vec<Module>,
    imported: FxHashMap<Name, ModuleId>,
    exception_classes: Vec<Arc<Class>>,
    /// The errors whose `except` clauses are running.
    handling: Vec<Error>,
    representatives: key::Representatives,
    pub(super) dropped: Arc<Dropped>,
    spare_slots: Vec<frame::Slots>,
    depth: u32,
}

impl Python {
    /// `more_builtins` are those that need a library.
    pub(crate) fn new(
        libraries: Vec<&'static Library>,
        unhidden: &'static [&'static str],
        more_builtins: &'static [Native],
    ) -> Self {
        let (mut module, exception_classes) = (Module::new("builtins"), exception::builtin_classes());
        builtins::define(&mut module, &exception_classes);
        module.add(more_builtins);
        Self {
            libraries,
            unhidden,
            arguments: Vec::new(),
            import_path: Vec::new(),
            parsing_time: Duration::ZERO,
            here: None,
            printing: Vec::new(),
            cycles: Mutex::default(),
            imported: FxHashMap::from_iter([(module.name.clone(), BUILTINS)]),
            modules: vec![module],
            exception_classes,
            handling: Vec::new(),
            representatives: key::Representatives::default(),
            dropped: Arc::default(),
            spare_slots: Vec::new(),
            depth: 0,
        }
    }

    /// Breaks every cycle, for the end of an engine.
    pub(crate) fn cut_cycles(&mut self) {
        self.cycles.get_mut().cut_all(self.modules.iter().flat_map(|module| module.globals.values().flatten()));
    }
}

impl Interp {
    /// Frees the engine's own garbage, and gives the count of values that are left to look at.
    pub fn collect_garbage(&self) -> usize {
        let values = self.python.cycles.lock().collect();
        values + self.collect_kernels()
    }

    /// Whatever changes a container, or makes a closure, says so here.
    #[inline]
    pub(crate) fn cycles(&mut self) -> &mut Cycles {
        self.python.cycles.get_mut()
    }

    /// A library's container says so here before it takes a value, so that a cycle through it can be freed.
    #[inline]
    pub fn note_part_of(&mut self, container: &Arc<impl Holder + Send + Sync + 'static>, part: &Value) {
        self.cycles().link_holder(container, part);
    }

    /// Notes the place of the operation that comes next. An error finds its own place as it unwinds;
    /// this is for warnings, and for the steps of a kernel, which may fault long after they are staged.
    #[inline(always)]
    pub(crate) fn mark(&mut self, frame: &Frame, span: Span) {
        match &mut self.python.here {
            Some((code, marked)) if Arc::ptr_eq(code, &frame.code) => *marked = span,
            _ => self.mark_in_new_code(frame, span),
        }
    }

    #[inline(never)]
    fn mark_in_new_code(&mut self, frame: &Frame, span: Span) {
        self.python.here = Some((frame.code.clone(), span));
    }

    /// For a call from another Python, which has no place in our sources.
    #[inline]
    pub fn forget_location(&mut self) {
        self.python.here = None;
    }

    /// Where the latest call or operation is in the source.
    pub fn location(&self) -> Option<Location> {
        self.python.here.as_ref().map(|(code, span)| code.locate(*span))
    }
}
