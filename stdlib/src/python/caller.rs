//! `_caller`: places in the program, which `warnings` and `logging` report.

use fajin_script::python::builtins::FUNCTION;
use fajin_script::python::value::BuiltinType;
use fajin_script::python::value::{Args, Graph, Native, Object, Value};
use fajin_script::{Interp, Library, Location, Result};

pub const LIBRARY: Library = Library { name: "_caller", define: |_, module| module.add(FUNCTIONS), source: None };

const FUNCTIONS: &[Native] = &[
    Native::new("located", |_, args| Ok(Value::object(Located(args.exactly::<1>()?[0].clone())))),
    // Calls a function that raises, and gives the program's lines in the error's trace, outermost first.
    Native::new("trace", |interp, args| {
        let outcome = interp.call_with(&args.exactly::<1>()?[0], &[]);
        interp.poll()?;
        let trace = outcome.as_ref().err().map_or(&[][..], |error| error.trace());
        let own = trace.iter().rev().filter(|location| !location.source.is_library);
        Ok(Value::list(own.map(|location| Value::object(Site(Some(location.clone()))))))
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
            "text" => place.and_then(|at| at.source.text.lines().nth(at.line() - 1)).unwrap_or_default().trim().into(),
            _ => return Ok(None),
        }))
    }
}
