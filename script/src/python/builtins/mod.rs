//! Python's builtins, and the methods of its own types.

mod bytes;
mod complex;
mod dict;
mod help;
mod iteration;
mod list;
mod numbers;
mod objects;
pub(crate) mod set;
mod sorting;
mod string;
mod views;

use std::sync::Arc;

pub use self::bytes::{BYTES, Bytes};
pub use self::complex::{COMPLEX, Complex};
pub use self::dict::DICT;
pub use self::iteration::ITERATOR;
pub(crate) use self::iteration::range;
use self::iteration::{ENUMERATE, FILTER, MAP, REVERSED, ZIP};
pub use self::list::{LIST, TUPLE};
pub use self::numbers::{BOOL, FLOAT, INT};
pub(crate) use self::objects::PROTOCOLS;
pub use self::objects::{BUILTIN_FUNCTION, ELLIPSIS, FUNCTION, METHOD, MODULE, NONE, NOT_IMPLEMENTED, OBJECT, TYPE};
pub use self::set::{FROZEN_SET, FrozenSet, SET};
pub use self::string::STR;
pub(crate) use self::views::Part;
use crate::python::eval::{Module, SUPER};
use crate::python::seam::Staging;
use crate::python::text::Text;
use crate::python::value::{
    Args, BuiltinType, CLASS_METHOD, Class, Native, PROPERTY, RANGE, SLICE, STATIC_METHOD, Value,
};
use crate::{ErrorKind, Interp, Result, bail};

const TYPES: &[&BuiltinType] = &[
    &BOOL,
    &BYTES,
    &CLASS_METHOD,
    &COMPLEX,
    &DICT,
    &ENUMERATE,
    &FILTER,
    &FLOAT,
    &FROZEN_SET,
    &INT,
    &LIST,
    &MAP,
    &OBJECT,
    &PROPERTY,
    &RANGE,
    &REVERSED,
    &SET,
    &SLICE,
    &STATIC_METHOD,
    &STR,
    &SUPER,
    &TUPLE,
    &TYPE,
    &ZIP,
];

/// `exceptions` has the class of each [`ErrorKind`].
pub(super) fn define(module: &mut Module, exceptions: &[Arc<Class>]) {
    module.add_types(TYPES);
    for table in [CONSOLE, UNSUPPORTED, iteration::FUNCTIONS, numbers::FUNCTIONS, objects::FUNCTIONS, string::FUNCTIONS]
    {
        module.add(table);
    }
    let class = |kind: ErrorKind| Value::Class(exceptions[kind as usize].clone());
    for &kind in ErrorKind::ALL.iter().filter(|kind| !kind.is_taichi()) {
        module.set(kind.name(), class(kind));
    }
    module.set("IOError", class(ErrorKind::OSError));
    module.set("Ellipsis", Value::ellipsis());
    module.set("NotImplemented", Value::not_implemented());
}

const CONSOLE: &[Native] = &[
    Native::new("print", print),
    Native::new("exit", exit),
    Native::new("quit", exit),
    Native::new("help", help::help),
];

/// Builtins that exist only to say that they do not.
const UNSUPPORTED: &[Native] = &[
    Native::new("bytearray", unsupported),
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
    let redirected = if interp.is_staging() { None } else { interp.redirected_output() };
    match file.or(redirected.as_ref()) {
        Some(_) if interp.is_staging() => bail!(TypeError, "`print` takes no `file` in a kernel"),
        Some(file) => drop(interp.call_method(file, "write", &[text.into_value()])?),
        None if interp.is_staging() => interp.print_in_kernel(text)?,
        None => interp.host.print(&text.tail)?,
    }
    if interp.truth_or(flush, false)? {
        interp.host.flush()?;
    }
    Ok(Value::None)
}

pub fn exit(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([], [status]) = args.bind([], ["status"])?;
    Err(interp.raise_builtin(ErrorKind::SystemExit, status.cloned().as_slice()))
}

/// The body of a function that exists in Python or Taichi, but not here.
pub fn unsupported(_: &mut Interp, args: Args) -> Result<Value> {
    bail!(NotImplementedError, "fajin does not support `{}`", args.callee)
}
