//! Subscripts. Integers and slices give views; index arrays and masks give copies.

use fajin_script::python::value::Value;
use fajin_script::taichi::views::{index_parts, shape_text, subscript, to_cell};
use fajin_script::{Interp, Result, bail, error};
use fajin_vm::bulk::Order;

use super::selection::{self, Selection};
use super::{NumpyArray, is_array_like, scalar, to_array};

fn picks(part: &Value) -> bool {
    matches!(*part.untyped(), Value::Bool(_)) || !part.is_number() && is_array_like(part)
}

/// The index of a real cell, if the subscript is an integer for each axis.
#[inline(always)]
fn single_cell<'a>(array: &NumpyArray, index: &Value, room: &'a mut [usize; 4]) -> Option<&'a [usize]> {
    let (parts, shape) = (index_parts(index), array.shape());
    if parts.len() != shape.len() || array.imaginary.is_some() {
        return None;
    }
    let positions = room.get_mut(..parts.len())?;
    for ((part, &extent), position) in parts.iter().zip(shape).zip(&mut *positions) {
        let index = match part {
            Value::Int(index) => *index,
            Value::Typed(number) if number.scalar().ty().is_signed() => number.scalar().to_int() as i64,
            _ => return None,
        };
        *position = Some((index + (index >> 63 & extent as i64)) as usize).filter(|&at| at < extent)?;
    }
    Some(positions)
}

fn part(array: &NumpyArray, index: &Value) -> Result<NumpyArray> {
    array.try_viewed(|view| subscript(view, view.shape().len(), index).map(|(part, _)| part))
}

pub(super) fn read(interp: &mut Interp, array: &NumpyArray, index: &Value) -> Result<Value> {
    if let Some(cell) = single_cell(array, index, &mut [0; 4]) {
        return Ok(scalar(array.view.get(cell)?));
    } else if interp.is_run_time(index) {
        return Err(index.expected("an index").with_help("pass the array to the kernel as a `ti.types.ndarray()`"));
    }
    let parts = index_parts(index);
    let found = match parts.iter().any(picks) {
        true => Selection::new(interp, array, parts)?.read(interp)?,
        false => part(array, index)?,
    };
    if parts.iter().any(Value::is_ellipsis) { Ok(found.into()) } else { found.or_scalar(interp) }
}

pub(super) fn write(interp: &mut Interp, array: &NumpyArray, index: &Value, value: &Value) -> Result<()> {
    check_writable(interp, array)?;
    if value.is_number()
        && let Some(cell) = single_cell(array, index, &mut [0; 4])
    {
        return Ok(array.view.set(cell, to_cell(value, array.view.ty())?)?);
    } else if !index_parts(index).iter().any(picks) {
        return assign(interp, &part(array, index)?, value);
    } else if value.is_number() && selection::fill_under_mask(interp, array, index, value)? {
        return Ok(());
    }
    let selection = Selection::new(interp, array, index_parts(index))?;
    let source = to_array(interp, value, Some(array.dtype()))?;
    selection.write(interp, &spread(&source, &selection.shape())?)
}

/// `target[...] = value`
pub(super) fn assign(interp: &mut Interp, target: &NumpyArray, value: &Value) -> Result<()> {
    check_writable(interp, target)?;
    let dtype = value.downcast::<NumpyArray>().is_none().then(|| target.dtype());
    let source = to_array(interp, value, dtype)?;
    if source.view.broadcasts_to(target.shape()) {
        return target.copy_from(interp, &source);
    }
    target.copy_from(interp, &spread(&source, target.shape())?)
}

pub fn check_writable(interp: &Interp, array: &NumpyArray) -> Result<()> {
    if interp.is_staging() && !interp.is_in_numeric_library() {
        return Err(error!(TypeError, "a kernel cannot write to a numpy array that is not its argument")
            .with_help("pass the array to the kernel as a `ti.types.ndarray()`"));
    } else if array.is_scalar {
        bail!(TypeError, "a NumPy scalar cannot be changed");
    } else if array.view.is_read_only() {
        bail!(ValueError, "assignment destination is read-only");
    }
    Ok(())
}

/// Unlike in an operation, the source may have more axes if they are of extent 1.
fn spread(source: &NumpyArray, shape: &[usize]) -> Result<NumpyArray> {
    source.try_viewed(|part| {
        let mut part = part.clone();
        while part.shape().len() > shape.len() && part.shape()[0] == 1 {
            part = part.picked(0, 0);
        }
        part.broadcast_to(shape).ok_or_else(|| {
            let (from, into) = (shape_text(part.shape()), shape_text(shape));
            error!(ValueError, "could not broadcast input array from shape {from} into shape {into}")
        })
    })
}

/// The shape to which all of these broadcast.
pub fn common_shape<'a>(shapes: impl Iterator<Item = &'a [usize]> + Clone) -> Result<Order> {
    let mut common = Order::from_elem(1, shapes.clone().map(<[_]>::len).max().unwrap_or_default());
    for shape in shapes.clone() {
        for (common, &own) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = own;
            } else if own != 1 && own != *common {
                let shapes = Vec::from_iter(shapes.map(shape_text)).join(" ");
                bail!(ValueError, "operands could not be broadcast together with shapes {shapes}");
            }
        }
    }
    Ok(common)
}
