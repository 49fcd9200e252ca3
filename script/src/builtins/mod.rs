//! Python's builtins, and the methods of its own types.

mod bytes;
mod complex;
mod dict;
mod iteration;
mod list;
mod numbers;
mod objects;
pub(crate) mod set;
mod sorting;
mod string;
mod views;

pub use self::bytes::Bytes;
pub use self::complex::Complex;
pub use self::set::FrozenSet;
pub(crate) use self::views::Part;
use crate::eval::Module;
use crate::text::Text;
use crate::value::{Args, Marker, Native, Value};
use crate::{ErrorKind, Interp, Result, bail};

pub fn define(interp: &Interp, module: &mut Module) {
    for table in [
        CONSOLE,
        UNSUPPORTED,
        bytes::TYPE,
        complex::TYPE,
        dict::TYPE,
        iteration::FUNCTIONS,
        list::TYPES,
        numbers::FUNCTIONS,
        objects::FUNCTIONS,
        set::TYPES,
        string::FUNCTIONS,
    ] {
        module.add(table);
    }
    for &kind in ErrorKind::ALL.iter().filter(|kind| !kind.is_taichi()) {
        module.set(kind.name(), interp.exception_class(kind));
    }
    module.set("IOError", interp.exception_class(ErrorKind::OSError));
    module.set("Ellipsis", Value::object(Marker { type_name: "ellipsis", text: "Ellipsis" }));
    module.set("NotImplemented", Value::not_implemented());
}

pub fn methods(value: &Value) -> &'static [Native] {
    match value {
        Value::Int(_) | Value::BigInt(_) => numbers::INT_METHODS,
        Value::Float(_) => numbers::FLOAT_METHODS,
        Value::Str(_) => string::METHODS,
        Value::Tuple(_) => list::TUPLE_METHODS,
        Value::List(_) => list::METHODS,
        Value::Dict(_) => dict::METHODS,
        Value::Set(_) => set::METHODS,
        _ => &[],
    }
}

const CONSOLE: &[Native] =
    &[Native::new("print", print), Native::new("exit", exit), Native::new("quit", exit), Native::new("open", open)];

/// Builtins that exist only to say that they do not.
const UNSUPPORTED: &[Native] = &[
    Native::new("eval", unsupported),
    Native::new("exec", unsupported),
    Native::new("globals", unsupported),
    Native::new("input", unsupported),
    Native::new("locals", unsupported),
];

fn print(interp: &mut Interp, args: Args) -> Result<Value> {
    let [separator, end, file, flush] = args.options(["sep", "end", "file", "flush"])?;
    let mut text = Text::default();
    for (position, value) in args.positional.iter().enumerate() {
        text.push_str(if position == 0 { "" } else { separator.map_or(Ok(" "), Value::as_str)? });
        text.push_printed(interp, value.clone())?;
    }
    text.push_str(end.map_or(Ok("\n"), Value::as_str)?);
    match file {
        Some(_) if interp.is_staging() => bail!(TypeError, "`print` takes no `file` in a kernel"),
        Some(file) => drop(interp.call_method(file, "write", &[text.into_value()])?),
        None if interp.is_staging() => interp.stage_print(text)?,
        None => interp.host.print(&text.tail)?,
    }
    if flush.map_or(Ok(false), |flush| interp.truth(flush))? {
        interp.host.flush()?;
    }
    Ok(Value::None)
}

fn open(interp: &mut Interp, args: Args) -> Result<Value> {
    if interp.is_staging() {
        bail!(TypeError, "a kernel cannot open files");
    }
    let io = Value::Module(interp.import("io")?);
    interp.attribute(&io, "open").and_then(|open| interp.call(&open, args))
}

pub fn exit(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], [status]) = args.bind([], ["status"])?;
    Err(interp.raise_builtin(ErrorKind::SystemExit, status.cloned().as_slice()))
}

/// The body of a function that exists in Python or Taichi, but not here.
pub fn unsupported(_: &mut Interp, args: Args) -> Result<Value> {
    bail!(NotImplementedError, "fajin does not support `{}`", args.callee)
}
