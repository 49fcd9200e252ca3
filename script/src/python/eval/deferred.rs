//! Runs a library's source when it is first needed.

use super::{BUILTINS, ModuleId};
use crate::source::{Name, Source};
use crate::{Interp, Result};

impl Interp {
    /// Defines all its names.
    pub(crate) fn run_deferred(&mut self, id: ModuleId) -> Result<()> {
        self.run_statements_of(id)?;
        while let Some(name) = self.module(id).waiting.keys().next().cloned() {
            self.define_waiting(id, &name)?;
        }
        Ok(())
    }

    pub(super) fn run_deferred_for(&mut self, id: ModuleId, name: &str) -> Result<()> {
        self.run_statements_of(id).and_then(|()| self.define_waiting(id, name))
    }

    /// A deadline or the cap may cut either of these short, and the library must still be whole at its next use.
    fn run_statements_of(&mut self, id: ModuleId) -> Result<()> {
        let Some(source) = self.module(id).deferred.take() else { return Ok(()) };
        let text = if self.module(id).defines_on_demand { self.set_definitions_aside(id, &source()) } else { source() };
        self.run_library_text(id, text).inspect_err(|_| self.module(id).deferred = Some(source))
    }

    pub(super) fn define_waiting(&mut self, id: ModuleId, name: &str) -> Result<()> {
        let Some((name, text)) = self.module(id).waiting.swap_remove_entry(name) else { return Ok(()) };
        // A program may have given the name a value of its own.
        if self.module(id).peek(&name).is_none() {
            let doc = self.module(id).get("__doc__").unwrap_or_default();
            let outcome = self.run_library_text(id, text.clone());
            self.module(id).set("__doc__", doc);
            outcome.inspect_err(|_| _ = self.module(id).waiting.insert(name.clone(), text))?;
        }
        Ok(())
    }

    fn run_library_text(&mut self, id: ModuleId, text: String) -> Result<()> {
        let path = format!("<{}>", self.module(id).name);
        self.run_source(id, Source { is_library: true, ..Source::new(path, text) })
    }

    /// Moves the functions and classes of `source` to `waiting`, and gives the text that is left. A definition goes on
    /// to the next line that starts a statement, and has no decorator.
    fn set_definitions_aside(&mut self, id: ModuleId, source: &str) -> String {
        let (mut rest, mut open) = (String::new(), None);
        for line in source.split_inclusive('\n') {
            if !line.starts_with([' ', '\n', ')']) {
                let head = line.strip_prefix("def ").or(line.strip_prefix("class "));
                // The name of a builtin is never missed.
                let name = head.and_then(|head| head.split(['(', ':']).next());
                let name = name.filter(|name| self.globals(BUILTINS).peek(name).is_none());
                open = name.map(|name| self.module(id).waiting.insert_full(Name::from(name), String::new()).0);
            }
            open.map_or(&mut rest, |at| &mut self.module(id).waiting[at]).push_str(line);
        }
        rest
    }
}
