//! Native methods for a class that is written in Python, so that programs can still derive from it.
//!
//! An instance keeps a native object in one member. After `pop = _native.pop` in the class, `queue.pop()` calls that
//! object's `pop` with no Python in between.

use fajin_script::python::value::{Args, BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Result};

/// Its attributes are the methods.
pub struct Methods {
    pub member: &'static str,
    pub table: &'static [Native],
}

impl Object for Methods {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("methods", "The native methods of a class that is written in Python.");
        &TYPE
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let native = self.table.iter().find(|native| native.name == name);
        Ok(native.map(|native| Value::object(Method { member: self.member, native })))
    }
}

struct Method {
    member: &'static str,
    native: &'static Native,
}

impl Object for Method {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("method_descriptor", "A native method of a class that is written in Python.");
        &TYPE
    }

    fn is_method(&self) -> bool {
        true
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let (instance, rest) = args.first()?;
        let inner = interp.attribute(instance, self.member)?;
        let mut call = |positional: &[Value]| interp.call(&Value::Native(self.native), Args { positional, ..rest });
        match rest.positional {
            [] => call(&[inner]),
            [one] => call(&[inner, one.clone()]),
            more => call(&[&[inner], more].concat()),
        }
    }
}
