//! `sys`.

use fajin_script::value::{Native, Object, Value};
use fajin_script::{Interp, Library, Module, builtins};

pub const LIBRARY: Library = Library { name: "sys", define, source: None };

fn define(interp: &Interp, module: &mut Module) {
    module.add(const { &[Native::new("exit", builtins::exit)] });
    module.set("argv", Value::list(interp.arguments.iter().map(|argument| argument.as_str().into())));
    module.set("stdout", Value::object(Stream::Output));
    module.set("stderr", Value::object(Stream::Errors));
    module.set("path", Value::list(interp.import_path.iter().map(|folder| folder.display().to_string().into())));
    module.set("maxsize", i64::MAX);
}

enum Stream {
    Output,
    Errors,
}

impl Object for Stream {
    fn type_name(&self) -> &str {
        "TextIOWrapper"
    }

    fn methods(&self) -> &'static [Native] {
        STREAM_METHODS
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
