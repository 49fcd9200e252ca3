//! `typing`. Its names only annotate, so none of them checks anything.

use fajin_script::python::builtins::TUPLE;
use fajin_script::python::value::{BuiltinType, Object, Value};
use fajin_script::taichi::stage;
use fajin_script::{Interp, Library, Module, Result};

pub const LIBRARY: Library = Library { name: "typing", define, source: None };

const GENERICS: &[&str] = &[
    "Callable",
    "ClassVar",
    "Dict",
    "Final",
    "Generator",
    "Literal",
    "Iterable",
    "Iterator",
    "List",
    "Mapping",
    "Optional",
    "Sequence",
    "Set",
    "Type",
    "Union",
];

fn define(_: &Interp, module: &mut Module) {
    for &name in GENERICS {
        module.set(name, Value::object(Generic(name)));
    }
    module.set("Any", Value::Native(&stage::ANY));
    // A kernel reads `Tuple[...]` as it does `tuple[...]`.
    module.set("Tuple", Value::Builtin(&TUPLE));
    module.set("TYPE_CHECKING", false);
}

struct Generic(&'static str);

impl Object for Generic {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("Generic", "An annotation that says nothing to fajin.");
        &TYPE
    }

    fn item(&self, _: &mut Interp, _: &Value) -> Result<Value> {
        Ok(Value::object(Self(self.0)))
    }

    /// A dataclass tells a `ClassVar` by its `_name`.
    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        Ok((name == "_name").then(|| self.0.into()))
    }
}
