//! `typing`. Its names only annotate, so none of them checks anything.

use fajin_script::value::{Object, Value};
use fajin_script::{Interp, Library, Module, Result, stage};

pub const LIBRARY: Library = Library { name: "typing", define, source: None };

const GENERICS: &[&str] = &[
    "Callable",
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

fn define(interp: &Interp, module: &mut Module) {
    for &name in GENERICS {
        module.set(name, Value::object(Generic));
    }
    module.set("Any", Value::Native(&stage::ANY));
    // A kernel reads `Tuple[...]` as it does `tuple[...]`.
    module.set("Tuple", interp.type_of(&Value::tuple([])));
    module.set("TYPE_CHECKING", false);
}

struct Generic;

impl Object for Generic {
    fn type_name(&self) -> &str {
        "typing.Generic"
    }

    fn item(&self, _: &mut Interp, _: &Value) -> Result<Value> {
        Ok(Value::object(Self))
    }
}
