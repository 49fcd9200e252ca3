//! Modules: their global variables, and running their source.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Frame;
use crate::python::seam::Watching;
use crate::python::value::{BuiltinType, Native, Value};
use crate::source::{Name, Source};
use crate::syntax::{self, Code, Context};
use crate::{Error, Interp, Result, limits};

/// More than ordinary code takes, and within a few times what the densest does.
const PARSED_BYTES_PER_BYTE: usize = 32;

/// Modules live in the interpreter and are named by number, so a function and its globals form no cycle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(super) u32);

#[derive(Default)]
pub struct Module {
    pub name: Name,
    pub nature: Nature,
    /// A name's position is its slot. Code may mention a name that has no value.
    pub(super) globals: IndexMap<Name, Option<Value>, FxBuildHasher>,
    /// Library source that has not been needed yet.
    pub(super) deferred: Option<fn() -> String>,
    /// Whether each function and class of that source is parsed only when its name is missed. Their order must not matter.
    pub defines_on_demand: bool,
    /// The text of those that have not been.
    pub(super) waiting: IndexMap<Name, String, FxBuildHasher>,
    /// The folder of a package's modules.
    pub(super) folder: Option<PathBuf>,
    /// What has run as its module scope, with all the functions inside.
    pub(crate) codes: Vec<Arc<Code>>,
}

/// What a library tells the engine about itself, so that the engine need know none by name.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Nature {
    #[default]
    Ordinary,
    /// Its functions take only numbers that are known, and a kernel has others in their place.
    Numeric,
    /// A kernel may change its state at any time, as that is only a cache or a generator of random numbers. The
    /// functions that are named change their arguments instead.
    SelfContained { but_for: &'static [&'static str] },
    /// Its `path` has the folders in which `import` looks, and its `stdout` is where `print` writes.
    System,
}

/// A module that is built into the engine.
pub struct Library {
    pub name: &'static str,
    /// Runs at the first import.
    pub define: fn(&Interp, &mut Module),
    /// Python that defines more names. It runs when a name is first missed.
    pub source: Option<fn() -> String>,
}

impl Library {
    /// One that has no native half.
    pub const fn in_python(name: &'static str, source: fn() -> String) -> Self {
        Self { name, define: |_, _| {}, source: Some(source) }
    }
}

impl Module {
    pub(crate) fn new(name: &str) -> Self {
        let mut module = Self { name: name.into(), ..Self::default() };
        module.set("__name__", name);
        module
    }

    pub fn get(&self, name: &str) -> Option<Value> {
        self.peek(name).cloned()
    }

    #[inline]
    pub(crate) fn peek(&self, name: &str) -> Option<&Value> {
        self.globals.get(name)?.as_ref()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.globals.insert(name.into(), Some(value.into()));
    }

    pub(crate) fn restore(&mut self, name: Name, value: Option<Value>) {
        self.globals.insert(name, value);
    }

    pub fn add(&mut self, natives: &'static [Native]) {
        natives.iter().for_each(|native| self.set(native.name, Value::Native(native)));
    }

    pub fn add_types(&mut self, types: &[&'static BuiltinType]) {
        types.iter().for_each(|&ty| self.set(ty.name, Value::Builtin(ty)));
    }

    /// The names that have values.
    pub(crate) fn names(&self) -> impl Iterator<Item = Name> {
        self.globals.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| name.clone())
    }

    pub(crate) fn slot(&mut self, name: &Name) -> u32 {
        let entry = self.globals.entry(name.clone());
        let slot = entry.index() as u32;
        entry.or_default();
        slot
    }
}

impl Interp {
    #[inline]
    pub fn module(&mut self, id: ModuleId) -> &mut Module {
        &mut self.python.modules[id.0 as usize]
    }

    pub(crate) fn globals(&self, id: ModuleId) -> &Module {
        &self.python.modules[id.0 as usize]
    }

    #[inline(always)]
    pub(super) fn global(&self, id: ModuleId, slot: u32) -> Option<&Value> {
        self.python.modules[id.0 as usize].globals[slot as usize].as_ref()
    }

    pub(crate) fn add_module(&mut self, module: Module) -> ModuleId {
        let id = ModuleId(self.python.modules.len() as u32);
        self.python.imported.insert(module.name.clone(), id);
        self.python.modules.push(module);
        id
    }

    pub(crate) fn run_file(&mut self, id: ModuleId, path: &str, text: String) -> Result<()> {
        self.module(id).set("__file__", path);
        if self.is_watched() && !self.is_staging() {
            return self.run_watched(id, path, text);
        }
        self.run_source(id, Source::new(path, text))
    }

    pub(crate) fn parse_with<T>(
        &mut self,
        id: ModuleId,
        source: Source,
        parse: fn(&Arc<Source>, Context) -> Result<T>,
    ) -> Result<T> {
        // Ruff's parser cannot be stopped, so there must be room for its tree before it starts.
        if !source.is_library {
            self.reserve_bytes(limits::check_source(&source)? * PARSED_BYTES_PER_BYTE)?;
        }
        let mut module = std::mem::take(self.module(id));
        let context = Context { global_slot: &mut |name| module.slot(name), poll: &|| self.poll() };
        let parsed = parse(&Arc::new(source), context);
        *self.module(id) = module;
        parsed
    }

    pub(super) fn run_source(&mut self, id: ModuleId, source: Source) -> Result<()> {
        let started = Instant::now();
        let code = self.parse_with(id, source, syntax::parse)?;
        self.python.parsing_time += started.elapsed();
        self.module(id).codes.push(code.clone());
        self.module(id).set("__doc__", code.docstring().map_or(Value::None, Value::Str));
        // A kernel can be the first to need a library, whose module scope is still plain Python.
        let here = self.python.here.take();
        let flow =
            self.outside_staging(|interp| interp.deeper(|i| i.run_block(&mut Frame::new(&code, id, &[]), &code.body)));
        self.python.here = here;
        flow.map(drop).map_err(Error::leaving_frame)
    }

    pub(super) fn module_attribute(&mut self, id: ModuleId, name: &str) -> Result<Option<Value>> {
        if let Some(value) = self.module(id).get(name) {
            return Ok(Some(value));
        }
        let child = format!("{}.{name}", self.module(id).name);
        if self.library(&child).is_some() {
            return self.import(&child).map(|child| Some(Value::Module(child)));
        }
        self.run_deferred_for(id, name)?;
        match (self.module(id).get(name), self.module(id).get("__getattr__")) {
            (None, Some(hook)) => match self.call_with(&hook, &[name.into()]) {
                Err(error) if error.kind() == crate::ErrorKind::AttributeError => Ok(None),
                found => found.map(Some),
            },
            (found, _) => Ok(found),
        }
    }

    /// Whether a numeric library that has been imported has this function.
    pub(crate) fn is_numeric(&self, function: &Value) -> bool {
        let is_function = |own: &Value| own.is(function) && !matches!(own, Value::Builtin(_));
        let mut numeric = self.python.modules.iter().filter(|module| module.nature == Nature::Numeric);
        numeric.any(|module| module.globals.values().flatten().any(is_function))
    }

    /// Whether the code that is running is a numeric library's, which changes only the arrays that it makes.
    pub fn is_in_numeric_library(&self) -> bool {
        self.location().is_some_and(|here| self.nature_of(&here.source) == Nature::Numeric)
    }

    /// The nature of the library whose source this is.
    pub(crate) fn nature_of(&self, source: &Source) -> Nature {
        let id = self.python.imported.get(source.path.trim_matches(['<', '>'])).filter(|_| source.is_library);
        id.map(|&id| self.globals(id).nature).unwrap_or_default()
    }

    /// All its names, with its submodules and what its deferred source defines.
    pub(super) fn module_names(&mut self, id: ModuleId) -> Result<Vec<Name>> {
        self.run_deferred(id)?;
        let prefix = format!("{}.", self.globals(id).name);
        let children = self.python.libraries.iter().filter_map(|library| library.name.strip_prefix(&prefix));
        Ok(self.globals(id).names().chain(children.filter(|child| !child.contains('.')).map(Name::from)).collect())
    }

    /// Whether any of the program's own files has been imported.
    pub(crate) fn has_imported_files(&self) -> bool {
        self.python
            .imported
            .keys()
            .any(|name| !["builtins", "__main__"].contains(&&**name) && self.library(name).is_none())
    }

    /// In the order in which their imports began.
    pub(crate) fn imported_modules(&self) -> impl Iterator<Item = ModuleId> {
        let all = (0..self.python.modules.len() as u32).map(ModuleId);
        all.filter(|&id| self.python.imported.get(&self.globals(id).name) == Some(&id))
    }

    /// Those that came from the program's own files.
    pub(crate) fn own_modules(&self) -> Vec<ModuleId> {
        self.imported_modules().filter(|&id| self.globals(id).peek("__file__").is_some()).collect()
    }

    pub fn library(&self, name: &str) -> Option<&'static Library> {
        self.python.libraries.iter().copied().find(|library| library.name == name)
    }

    /// None until a program has imported it.
    pub(super) fn system(&self) -> Option<&Module> {
        self.python.modules.iter().find(|module| module.nature == Nature::System)
    }

    /// Where `print` writes, if the program has changed that.
    pub(crate) fn redirected_output(&self) -> Option<Value> {
        let system = self.system()?;
        system.get("stdout").filter(|output| system.peek("__stdout__").is_none_or(|own| !own.is(output)))
    }
}
