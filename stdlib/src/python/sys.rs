//! `sys`.

use fajin_script::python::builtins;
use fajin_script::python::value::{BuiltinType, Native, Object, Value};
use fajin_script::{Interp, Library, Module, Nature};

pub const LIBRARY: Library = Library { name: "sys", define, source: None };

fn define(interp: &Interp, module: &mut Module) {
    module.nature = Nature::System;
    module.add(const { &[Native::new("exit", builtins::exit)] });
    module.set("argv", Value::list(interp.python.arguments.iter().map(|argument| argument.as_str().into())));
    let output = Value::object(Stream::Output);
    module.set("__stdout__", output.clone());
    module.set("stdout", output);
    module.set("stderr", Value::object(Stream::Errors));
    module.set("path", Value::list(interp.python.import_path.iter().map(|folder| folder.display().to_string().into())));
    module.set("maxsize", i64::MAX);
}

enum Stream {
    Output,
    Errors,
}

impl Object for Stream {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("TextIOWrapper", "The standard output, or the stream of errors.")
            .with_methods(STREAM_METHODS);
        &TYPE
    }
}

const STREAM_METHODS: &[Native] = &[
    Native::new("write", |interp, args| {
        let (stream, args) = args.receiver()?;
        let text = args.exactly::<1>()?[0].as_str()?;
        match stream {
            Stream::Output => interp.host.print(text)?,
            Stream::Errors => interp.host.print_error(text)?,
        }
        Ok(text.chars().count().into())
    }),
    Native::new("flush", |interp, args| args.exactly::<1>().and_then(|_| Ok(interp.host.flush()?.into()))),
];
