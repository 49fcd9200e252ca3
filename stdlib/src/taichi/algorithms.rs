//! `taichi.algorithms`: what `algorithms.py` needs to know about a field.

use fajin_script::data::Field;
use fajin_script::value::{Args, Native, Value};
use fajin_script::{Library, Result, bail};

pub const LIBRARY: Library = Library {
    name: "taichi.algorithms",
    define: |_, module| module.add(HELPERS),
    source: Some(include_str!("algorithms.py")),
};

const HELPERS: &[Native] = &[
    Native::new("_length", |_, args| Ok(Value::Int(line(args)?.shape()[0].into()))),
    Native::new("_first_index", |_, args| Ok(Value::Int(line(args)?.leaves[0].origin()[0].into()))),
];

fn line(args: Args<'_>) -> Result<&Field> {
    let [value] = args.exactly()?;
    let field = value.downcast::<Field>().ok_or_else(|| value.expected("a field"))?;
    if field.shape().len() != 1 {
        bail!(TypeError, "expected a field of one axis, found one of {}", field.shape().len());
    }
    Ok(field)
}
