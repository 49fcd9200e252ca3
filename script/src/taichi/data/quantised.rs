//! Quantised types as values, the fields that have them, and `ti.BitpackedFields`.
//!
//! Such a field has the type in which its values are computed. Only its components know their formats.

use std::sync::Arc;

use fajin_vm::ScalarType;
use fajin_vm::storage::{Format, PackingError, Word};
use parking_lot::Mutex;

use super::{Component, Field, Shape};
use crate::python::value::{Args, BuiltinType, Native, Object, Value};
use crate::source::Name;
use crate::{Error, ErrorKind, Interp, Result, bail, error};

/// What `ti.types.quant.int` and its kin make.
pub struct QuantType(pub Format);

impl Object for QuantType {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("QuantType", "A type of a few bits, for the `dtype` of a field that is packed.");
        &TYPE
    }

    fn repr(&self, _: &mut Interp) -> Result<String> {
        Ok(self.0.to_string())
    }

    /// The function of `ti.types.quant` that makes it, and then that one's arguments.
    fn attribute(&self, _: &mut Interp, name: &str) -> Result<Option<Value>> {
        let (format, number) = (self.0, |bits: u32| Value::Int(bits.into()));
        let (bits, is_signed, compute) = (format.bits(), format.is_signed().into(), format.compute().into());
        Ok((name == "_recipe").then(|| match (format.scale(), format.exponent_bits()) {
            _ if format.is_int() => Value::tuple(["int".into(), number(bits), is_signed, compute]),
            (Some(scale), _) => {
                Value::tuple(["fixed".into(), number(bits), is_signed, Value::None, compute, scale.into()])
            }
            (None, exponent) => {
                Value::tuple(["float".into(), number(exponent), number(bits - exponent), is_signed, compute])
            }
        }))
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

impl From<PackingError> for Error {
    fn from(error: PackingError) -> Self {
        Self::new(ErrorKind::TaichiRuntimeError, error.to_string())
    }
}

/// For a quantised type that stands where only an ordinary one can.
pub(super) fn misplaced(QuantType(format): &QuantType) -> Error {
    error!(TaichiTypeError, "{format} can only be the `dtype` of a field").with_help(format!(
        "pass it to `ti.field`, `ti.Vector.field`, `ti.Matrix.field` or `ti.Struct.field`; its values are {}",
        format.compute()
    ))
}

/// The format of each leaf of an element. It is empty if none has one.
pub(super) type Formats = Vec<Option<Format>>;

/// A `dtype` with no quantised type in it, and the one that it had.
pub(super) fn computed(dtype: &Value) -> (Value, Option<Format>) {
    dtype.downcast().map_or((dtype.clone(), None), |QuantType(format)| (format.compute().into(), Some(*format)))
}

/// The `dtype` of a vector or a matrix may also be a list of each entry's, or of rows of those.
pub(super) fn of_entries(interp: &Interp, shape: Shape, dtype: &Value) -> Result<(ScalarType, Formats)> {
    let items = |value: &Value| value.as_sequence().map_or_else(|| vec![value.clone()], |items| items.to_vec());
    let dtypes = Vec::from_iter(items(dtype).iter().flat_map(items));
    if dtype.as_sequence().is_some() && dtypes.len() != shape.count() {
        bail!(TaichiRuntimeError, "a {shape} has {} entries, but `dtype` lists {}", shape.count(), dtypes.len());
    }
    let (plain, formats): (Vec<_>, Vec<_>) = dtypes.iter().map(computed).unzip();
    let scalars = plain.iter().map(|dtype| interp.to_scalar_type(dtype)).collect::<Result<Vec<_>>>()?;
    if let Some(other) = scalars.iter().find(|&&other| other != scalars[0]) {
        bail!(RuntimeError, "the entries of a {shape} are computed in one type, not in {} and {other}", scalars[0]);
    }
    Ok((scalars[0], formats.into_iter().cycle().take(shape.count()).collect()))
}

/// Gives a new field its formats.
pub(super) fn apply(made: &Value, formats: &[Option<Format>]) -> Result<()> {
    let Some(&first) = formats.iter().flatten().next() else { return Ok(()) };
    let field = made.downcast::<Field>().ok_or_else(|| misplaced(&QuantType(first)))?;
    for (component, format) in field.components.iter().zip(formats) {
        let Some(format) = format else { continue };
        if component.is_placed() {
            return Err(not_packed(&field.name));
        }
        component.quantise(*format)?;
    }
    Ok(())
}

pub(super) fn not_packed(name: &str) -> Error {
    error!(TaichiRuntimeError, "the field `{name}` is quantised, so it must be packed")
        .with_help("give it no `shape`, and place it in a `ti.BitpackedFields` or in a `quant_array`")
}

pub(super) fn not_quantised(name: &str) -> Error {
    error!(TaichiRuntimeError, "the field `{name}` cannot be packed, because its type is not quantised")
        .with_help("give it a `dtype` from `ti.types.quant`")
}

/// A word, and the scalar that each of its members is.
#[derive(Clone)]
pub(super) struct Packed {
    pub word: Word,
    pub members: Vec<(Name, Arc<Component>)>,
}

pub(super) struct BitpackedFields(pub Mutex<Packed>);

pub static BITPACKED_FIELDS: BuiltinType =
    BuiltinType::new("BitpackedFields", "Quantised fields that share one word in each cell of a node.")
        .made_by(|_, args| {
            let ([bits], []) = args.bind(["max_num_bits"], [])?;
            let packed = Packed { word: Word::new(bits.as_int()?)?, members: Vec::new() };
            Ok(Value::object(BitpackedFields(Mutex::new(packed))))
        })
        .with_methods(&[Native::new("place", place)
            .with_doc("place(*fields, shared_exponent=False) -> None\nAdds quantised fields to the word.")]);

impl Object for BitpackedFields {
    fn builtin_type(&self) -> &'static BuiltinType {
        &BITPACKED_FIELDS
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

fn place(interp: &mut Interp, args: Args) -> Result<Value> {
    let (BitpackedFields(packed), rest) = args.receiver()?;
    let [shares] = rest.options(["shared_exponent"])?;
    let shares = interp.truth_or(shares, false)?;
    let (mut members, mut formats) = (Vec::new(), Vec::new());
    for value in rest.positional {
        let field = value.downcast::<Field>().ok_or_else(|| value.expected("a field"))?;
        for component in &field.components {
            formats.push(component.format().ok_or_else(|| not_quantised(&field.name))?);
            members.push((field.name.clone(), component.clone()));
        }
    }
    if shares && members.len() < 2 {
        bail!(TaichiSyntaxError, "`shared_exponent=True` needs at least two floats to share it");
    }
    let mut packed = packed.lock();
    if packed.members.first().is_some_and(|(_, component)| component.is_placed()) {
        bail!(TaichiRuntimeError, "these `BitpackedFields` are already in a node, so they can take no more");
    }
    packed.word.add(&formats, shares)?;
    packed.members.extend(members);
    Ok(Value::None)
}
