//! Type stubs for the native halves of the libraries, so that their Python can be checked.

use std::fmt::Write;

use indexmap::IndexSet;

use crate::python::eval::Module;
use crate::python::value::{BuiltinType, Value};
use crate::{Interp, Library, Name, Operator, Result};

const ANY_ARGUMENTS: &str = "*args: _Any, **keywords: _Any) -> _Any: ...";

/// No descriptor says which of these, or which operators, its type has.
const ASSUMED: &str = "__init__ __neg__ __invert__ __lt__ __le__ __gt__ __ge__";

pub struct Stub {
    pub library: &'static Library,
    /// Those that its native half defines.
    pub names: Vec<Name>,
    /// Declares them, as a `.pyi` file.
    pub text: String,
}

impl Interp {
    pub fn stubs(&mut self) -> Result<Vec<Stub>> {
        self.python.libraries.clone().into_iter().map(|library| self.stub(library)).collect()
    }

    fn stub(&mut self, library: &'static Library) -> Result<Stub> {
        let mut module = Module::default();
        (library.define)(self, &mut module);
        let (names, mut text) = (Vec::from_iter(module.names()), "from typing import Any as _Any\n".to_owned());
        for name in &names {
            _ = match module.peek(name) {
                Some(Value::Native(native)) => writeln!(text, "def {name}({ANY_ARGUMENTS}  # {:?}", native.doc),
                Some(Value::Builtin(ty)) if ty.name == &**name && ty.scalar.is_none() => {
                    write!(text, "{}", self.class_stub(ty)?)
                }
                Some(Value::Class(_)) => writeln!(text, "class {name}(Exception): ..."),
                _ => writeln!(text, "{name}: _Any"),
            };
        }
        Ok(Stub { library, names, text })
    }

    fn class_stub(&mut self, ty: &'static BuiltinType) -> Result<String> {
        let base = ty.base.map(|base| format!("({})", base.name)).unwrap_or_default();
        let mut text = format!("class {}{base}:\n    {:?}\n", ty.name, ty.doc);
        let operators = Operator::ALL.iter().flat_map(|op| op.methods());
        for name in operators.chain([ASSUMED, ty.protocols].into_iter().flat_map(str::split_whitespace)) {
            let signature =
                if name == "__init__" { &ANY_ARGUMENTS.replace("-> _Any", "-> None") } else { ANY_ARGUMENTS };
            _ = writeln!(text, "    def {name}(self, {signature}");
        }
        let names = IndexSet::<Name, rustc_hash::FxBuildHasher>::from_iter(self.attribute_names(&Value::Builtin(ty))?);
        for name in names.iter().filter(|name| !name.starts_with("__")) {
            _ = writeln!(text, "    {name}: _Any");
        }
        Ok(text)
    }
}
