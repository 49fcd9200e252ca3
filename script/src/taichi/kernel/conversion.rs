//! Turns an argument that is passed by value into the numbers that a launch takes.

use fajin_vm::ScalarType;
use fajin_vm::storage::View;

use super::compiled::is_stop;
use super::launch::Scalars;
use crate::python::value::Value;
use crate::taichi::data::{Ndarray, Record, StructType, Type, array_error};
use crate::taichi::stage::Signature;
use crate::{Error, Interp, Result, bail, error};

#[inline]
pub(super) fn convert(interp: &mut Interp, ty: &Type, argument: &Value, scalars: &mut Scalars) -> Result<()> {
    if matches!(ty, Type::Scalar(_)) || argument.is_number() {
        return convert_number(ty, argument, scalars);
    }
    let structs = || argument.downcast::<Ndarray>()?.structs().map(|(view, record)| (view, Some(record)));
    if let Some((view, record)) = argument.view().map(|view| (view, None)).or_else(structs)
        && convert_memory(ty, view, record, scalars)?
    {
        return Ok(());
    }
    ty.flatten(interp, argument)?.iter().zip(ty.leaves()).try_for_each(|(leaf, scalar)| push(leaf, scalar, scalars))
}

#[inline]
pub(super) fn convert_number(ty: &Type, argument: &Value, scalars: &mut Scalars) -> Result<()> {
    let Type::Scalar(scalar) = ty else { bail!(TypeError, "found a scalar") };
    push(argument, *scalar, scalars)
}

#[inline]
pub(super) fn push(value: &Value, ty: ScalarType, scalars: &mut Scalars) -> Result<()> {
    if value.is_float() && !ty.is_float() {
        return Err(value.expected("an integer"));
    }
    value.to_scalar(ty).map(|scalar| scalars.push(scalar))
}

/// False if the memory does not have the form of the type. `record` is given if it holds structs.
#[inline]
pub(super) fn convert_memory(ty: &Type, view: &View, record: Option<&Record>, scalars: &mut Scalars) -> Result<bool> {
    match (ty, record) {
        (Type::Matrix(shape, scalar), None) if *shape.extents() == *view.shape() => {
            if view.ty().is_float() && !scalar.is_float() {
                bail!(TypeError, "expected an integer, found `float`");
            }
            view.read(|cell| scalars.push(cell.cast(*scalar))).map_err(array_error)?;
        }
        (Type::Struct(wanted), None) => from_numbers(view, &wanted.leaves, scalars)?,
        (Type::Struct(wanted), Some(record)) if view.shape().len() == 1 => from_members(view, record, wanted, scalars)?,
        _ => return Ok(false),
    }
    Ok(true)
}

/// A host may give a struct as one array of its members' numbers.
fn from_numbers(view: &View, leaves: &[ScalarType], scalars: &mut Scalars) -> Result<()> {
    if view.shape() != [leaves.len()] {
        bail!(TypeError, "expected its {} numbers, found an array of shape {:?}", leaves.len(), view.shape());
    }
    for (position, &ty) in leaves.iter().enumerate() {
        let number = view.get(&[position]).map_err(array_error)?;
        if !ty.is_float() && number.to_float().fract() != 0.0 {
            bail!(TypeError, "expected an integer, found {}", number.to_float());
        }
        scalars.push(number.cast(ty));
    }
    Ok(())
}

fn from_members(view: &View, record: &Record, wanted: &StructType, scalars: &mut Scalars) -> Result<()> {
    let mut outcome = Ok(());
    let mut read = |leaves| {
        _ = view.read_at(&record.cells[leaves], |cell| scalars.push(cell)).map_err(|error| outcome = Err(error));
    };
    record.layout.select(wanted, &mut read).map_err(|problem| error!(TypeError, "this one {problem}"))?;
    outcome.map_err(array_error)
}

#[cold]
pub(super) fn of_argument(signature: &Signature, position: usize, ty: &Type, error: Error) -> Error {
    if is_stop(&error) {
        return error;
    }
    let name = signature.parameter_name(position);
    error!(TaichiRuntimeTypeError, "the argument `{name}` must be {ty}: {}", error.message())
}
