//! `_caller`: places in the program, which `warnings` and `logging` report.

use fajin_script::python::builtins::FUNCTION;
use fajin_script::python::value::{Args, BuiltinType, Graph, Native, Object, Value};
use fajin_script::{Error, Interp, Library, Location, Result};

pub const LIBRARY: Library = Library { name: "_caller", define: |_, module| module.add(FUNCTIONS), source: None };

const FUNCTIONS: &[Native] = &[
    Native::new("located", |_, args| Ok(Value::object(Located(args.exactly::<1>()?[0].clone())))),
    // The exception that is being handled, and the program's lines in its trace, outermost first.
    Native::new("handled", |interp, _| {
        let error = interp.handled_error();
        let own = error.iter().flat_map(|error| error.trace()).rev().filter(|location| !location.source.is_library);
        let sites = Value::list(own.map(|location| Value::object(Site(Some(location.clone())))));
        Ok(Value::tuple([error.and_then(Error::object).cloned().unwrap_or_default(), sites]))
    }),
];

/// A function that receives the [`Site`] of each call before its other arguments.
struct Located(Value);

impl Object for Located {
    fn builtin_type(&self) -> &'static BuiltinType {
        &FUNCTION
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show([&self.0]);
    }

    fn is_method(&self) -> bool {
        true
    }

    fn call(&self, interp: &mut Interp, args: Args) -> Result<Value> {
        let positional = [&[Value::object(Site(interp.location()))], args.positional].concat();
        interp.deeper(|interp| interp.call(&self.0, Args { positional: &positional, ..args }))
    }
}

/// Its line is counted only when it is read, since most calls of a logger print nothing.
struct Site(Option<Location>);

impl Object for Site {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("site", "A place in a program.");
        &TYPE
    }

    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let place = self.0.as_ref();
        Ok(Some(match name {
            "path" => place.map_or("(unknown file)", |place| &*place.source.path).into(),
            "line" => place.map_or(0, Location::line).into(),
            "function" => place.and_then(|place| place.function.as_deref()).unwrap_or("<module>").into(),
            "text" => place.map_or("", |at| at.line_text()).into(),
            _ => return Ok(None),
        }))
    }
}
