//! Runs a program, and more statements in a program that has already run, or is running.

use crate::python::eval::{Frame, Module, ModuleId};
use crate::python::value::Value;
use crate::source::Source;
use crate::syntax::{self, StmtKind, TopLevel};
use crate::{Error, Interp, Result, error};

impl Interp {
    /// Runs a program as the module of this name.
    pub fn run_program(&mut self, name: &str, path: &str, text: String) -> Result<()> {
        let id = self.add_module(Module::new("__main__"));
        self.module(id).set("__name__", name);
        (self.session.main, self.session.baseline) = (Some(id), None);
        self.run_file(id, path, text)
    }

    pub(crate) fn main_module(&self) -> Result<ModuleId> {
        self.session.main.ok_or_else(|| error!(NameError, "no program has been loaded"))
    }

    pub(crate) fn parse_for(&mut self, module: ModuleId, path: &str, text: String) -> Result<Vec<TopLevel>> {
        self.parse_with(module, Source::new(path, text), syntax::parse_statements)
    }

    /// As [`Self::parse_for`], for the whole of a module, whose docstring it sets.
    pub(super) fn parse_file(&mut self, module: ModuleId, path: &str, text: String) -> Result<Vec<TopLevel>> {
        let statements = self.parse_for(module, path, text)?;
        let docstring = statements.first().and_then(|first| first.code.docstring());
        self.module(module).set("__doc__", docstring.map_or(Value::None, Value::Str));
        Ok(statements)
    }

    /// Gives its value if it is an expression. A class that it defines again changes in place, so that the
    /// instances get the new methods.
    pub(crate) fn run_top_level(&mut self, module: ModuleId, TopLevel { code, .. }: &TopLevel) -> Result<Value> {
        let mut frame = Frame::new(code, module, &[]);
        frame.redefines = true;
        let outcome = self.deeper(|interp| match &code.body[0].kind {
            StmtKind::Expr(expr) => interp.eval(&mut frame, expr),
            _ => interp.run_block(&mut frame, &code.body).map(|_| Value::None),
        });
        frame.locate(code.body[0].span, outcome).map_err(Error::leaving_frame)
    }
}
