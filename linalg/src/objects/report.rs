//! Tells of a solve that went wrong: by a warning, once for each call in the source, or under `debug` by an error.
//!
//! Programs for Taichi expect a failed solve to return, and many never ask whether it failed.

use std::collections::HashSet;
use std::sync::Arc;

use fajin_script::python::value::{BuiltinType, Object, Value};
use fajin_script::{Interp, Library, Location, Result, Warning, error};
use parking_lot::Mutex;

/// It holds the engine's [`Warned`].
pub const LIBRARY: Library = Library {
    name: "_linalg_warnings",
    define: |_, module| module.set("warned", Value::object(Warned::default())),
    source: None,
};

/// A file, and a byte in it. A call from another Python has none.
type Place = Option<(usize, u32)>;

/// Each with the help that it was given.
#[derive(Default)]
struct Warned(Mutex<HashSet<(Place, &'static str)>>);

impl Object for Warned {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("warned", "The places that have had their warnings.");
        &TYPE
    }
}

/// The call of a solver.
pub struct Caller(Option<Location>);

impl Caller {
    /// It must come before any of the library's Python runs.
    pub fn find(interp: &Interp) -> Result<Self> {
        interp.require_host("use a solver").map(|()| Self(interp.location()))
    }

    pub fn warn(&self, interp: &mut Interp, message: String, help: &'static str) -> Result<()> {
        let module = interp.import(LIBRARY.name)?;
        let place = self.0.as_ref().map(|at| (Arc::as_ptr(&at.source).addr(), at.span.start));
        let warned = interp.module(module).get("warned").unwrap_or_default();
        if warned.downcast::<Warned>().is_none_or(|warned| warned.0.lock().insert((place, help))) {
            interp.host.warn(Warning { message, help: Some(help), trace: Vec::from_iter(self.0.clone()) });
        }
        Ok(())
    }

    /// `help` says what the program gets instead of a solution.
    pub fn fail(&self, interp: &mut Interp, message: String, help: &'static str) -> Result<()> {
        if interp.taichi.settings.debug {
            return Err(error!(TaichiRuntimeError, "{message}"));
        }
        self.warn(interp, message, help)
    }
}
