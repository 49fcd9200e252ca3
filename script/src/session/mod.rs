//! A program as its host sees it: kernels and data that are found by name, and new versions of its source.

mod call;
mod check;
mod completion;
mod data;
mod foreign;
pub mod guest;
mod inspection;
mod interactive;
mod live;
mod path;
mod pickles;
pub mod prompt;
mod reload;
pub mod snapshot;
mod stubs;
mod tiers;
mod transcript;
mod version;
mod watch;

use std::sync::Arc;

use fajin_vm::Runtime;
use fajin_vm::storage::View;

pub use self::call::{Callee, KernelOutline, Leaf, Parameter};
pub use self::check::Finding;
pub use self::data::Data;
pub use self::foreign::ForeignFunction;
pub use self::inspection::FieldEntry;
pub use self::interactive::Statement;
pub use self::path::Path;
pub use self::reload::{Change, Discard, Interface, Outcome, Reliance, Report, Subject};
pub use self::stubs::Stub;
pub use self::transcript::Transcript;

use self::check::Survey;
use self::reload::Baseline;
use self::watch::Watch;
use crate::python::Python;
use crate::python::eval::{BUILTINS, ModuleId};
use crate::python::value::{Native, Value};
use crate::taichi::Taichi;
use crate::taichi::data::{ELIMINATION, FIELD_KERNELS};
pub use crate::taichi::kernel::{Aliasing, BoundKernel, Role, listing};
use crate::taichi::profile::FrontEndTimes;
use crate::{Host, Interp, Library, Name};

/// What the standard library gives an engine.
pub struct Standard {
    pub libraries: &'static [Library],
    /// The libraries that a program's own file of the same name does not hide.
    pub unhidden: &'static [&'static str],
    /// Those that need a library.
    pub builtins: &'static [Native],
    /// Makes a NumPy array over some memory.
    pub make_array: fn(View) -> Value,
}

/// What an engine knows of the program that it has loaded.
pub(crate) struct Session {
    standard: &'static Standard,
    /// The module of the latest program.
    main: Option<ModuleId>,
    /// Its values when its module scope ended, if it was loaded as a file of kernels.
    baseline: Option<Baseline>,
    /// The host's builtins, which each version of the program is given.
    definitions: Vec<(Name, Value)>,
    pub watch: Option<Box<Watch>>,
    /// Present while a program runs only to be checked.
    pub survey: Option<Box<Survey>>,
    snapshots: snapshot::State,
}

impl Interp {
    pub fn new(host: Box<dyn Host>, runtime: Runtime, standard: &'static Standard) -> Self {
        Self {
            host,
            runtime,
            budget: Arc::default(),
            python: Python::new(
                standard.libraries.iter().chain([&FIELD_KERNELS, &ELIMINATION]).collect(),
                standard.unhidden,
                standard.builtins,
            ),
            taichi: Taichi::new(standard.make_array),
            session: Session {
                standard,
                main: None,
                baseline: None,
                definitions: Vec::new(),
                watch: None,
                survey: None,
                snapshots: Default::default(),
            },
        }
    }

    /// Gives every module a name, as Python's builtins do.
    pub fn define_builtin(&mut self, name: &str, value: Value) {
        self.module(BUILTINS).set(name, value.clone());
        self.session.definitions.retain(|(earlier, _)| **earlier != *name);
        self.session.definitions.push((name.into(), value));
        self.forget_instances();
    }

    pub fn front_end_times(&self) -> FrontEndTimes {
        FrontEndTimes { parsing: self.python.parsing_time, staging: self.taichi.staging_time }
    }
}

impl Drop for Interp {
    fn drop(&mut self) {
        self.taichi.trees.destroy_all();
        self.python.cut_cycles();
    }
}
