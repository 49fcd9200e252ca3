//! `taichi.algorithms`: what `algorithms.py` needs to know about a field.

use fajin_script::data::Field;
use fajin_script::value::{Args, Native, Value};
use fajin_script::{Interp, Library, Result, bail};
use fajin_vm::storage::ScalarField;

pub const LIBRARY: Library = Library {
    name: "taichi.algorithms",
    define: |_, module| module.add(HELPERS),
    source: Some(include_str!("algorithms.py")),
};

const HELPERS: &[Native] = &[
    Native::new("_length", |interp, args| Ok(Value::Int(line(interp, args)?.shape()[0].into()))),
    Native::new("_first_index", |interp, args| Ok(Value::Int(line(interp, args)?.origin()[0].into()))),
];

fn line<'a>(interp: &mut Interp, args: Args<'a>) -> Result<&'a ScalarField> {
    let [value] = args.exactly()?;
    let field = value.downcast::<Field>().ok_or_else(|| value.expected("a field"))?;
    let field = &field.stored(interp)?.leaves[0];
    if field.shape().len() != 1 {
        bail!(TypeError, "expected a field of one axis, found one of {}", field.shape().len());
    }
    Ok(field)
}
