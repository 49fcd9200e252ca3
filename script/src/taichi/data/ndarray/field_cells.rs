//! Reads and writes all the cells of a field of any layout.

use fajin_vm::storage::{ScalarField, View};
use fajin_vm::{Scalar, ScalarType};

use super::{Extents, Ndarray, new_array};
use crate::python::value::Value;
use crate::taichi::data::{FIELD_KERNELS, Field, Type};
use crate::taichi::views::from_cells;
use crate::{Interp, Result};

pub(super) fn is_sparse(leaves: &[ScalarField]) -> bool {
    leaves.iter().any(ScalarField::is_sparse)
}

fn are_active_apart(leaves: &[ScalarField]) -> bool {
    is_sparse(leaves) && leaves.iter().any(|leaf| !leaf.is_in_the_node_of(&leaves[0]))
}

pub(super) fn shape_of(interp: &mut Interp, field: &Field) -> Result<Extents> {
    Ok(field.stored(interp)?.leaves[0].shape().iter().map(|&extent| extent as usize).collect())
}

/// A new array, with the element's axes last.
pub(super) fn copy_of_field(interp: &mut Interp, field: &Field, scalar: Option<ScalarType>) -> Result<View> {
    let (kind, leaves) = (field.kind()?, &field.stored(interp)?.leaves);
    let scalar = scalar.unwrap_or(kind.scalar);
    let shape = [&shape_of(interp, field)?[..], &kind.element_extents()].concat();
    // Pages of zeros that are never touched cost nothing, which only a large copy gains from.
    if is_sparse(leaves) && shape.iter().fold(1usize, |cells, &extent| cells.saturating_mul(extent)) > 1 << 20 {
        let copy = new_array(interp, View::zeros, scalar, &shape)?;
        return read_active(interp, &copy, field).map(|()| copy);
    }
    let copy = new_array(interp, View::unset, scalar, &shape)?;
    read_field(interp, &copy, field).map(|()| copy)
}

/// The target has the field's shape, and then its element's.
pub(crate) fn copy_out_of_field(interp: &mut Interp, target: &View, field: &Field) -> Result<()> {
    let leaves = &field.stored(interp)?.leaves;
    let shares = |leaf| View::of_fields(std::slice::from_ref(leaf)).is_some_and(|own| own.may_share_cells(target));
    if leaves.iter().any(shares) {
        return copy_of_field(interp, field, None).and_then(|copy| interp.copy_cells(target, &copy));
    }
    read_field(interp, target, field)
}

/// Inactive cells give zeros.
fn read_field(interp: &mut Interp, target: &View, field: &Field) -> Result<()> {
    if is_sparse(&field.stored(interp)?.leaves) {
        let zero = interp.zeros(target.ty(), &[])?;
        interp.copy_cells(target, &zero)?;
    }
    read_active(interp, target, field)
}

fn read_active(interp: &mut Interp, target: &View, field: &Field) -> Result<()> {
    let (stored, element) = (field.stored(interp)?, field.kind()?.element_extents());
    if !stored.is_packed() {
        return interp.bulk(|runtime| runtime.copy_from_field(target, &stored.leaves, &element));
    }
    let target = Value::object(Ndarray::over(target.clone(), element.len())?);
    if are_active_apart(&stored.leaves) {
        let shape = shape_of(interp, field)?;
        return run_kernel(interp, "copy_into_all", [&target, &field.alias()], Some(&shape));
    }
    run_kernel(interp, "copy_out_of_active", [&field.alias(), &target], None)
}

/// The source has the field's shape and then its element's. It sets the elements whose first component is active.
pub(super) fn write_field(interp: &mut Interp, target: &Value, field: &Field, source: &View) -> Result<()> {
    let (leaves, element) = (&field.stored(interp)?.leaves, field.kind()?.element_extents());
    if are_active_apart(leaves) || field.stored(interp)?.is_packed() {
        let source = Value::object(Ndarray::over(source.clone(), element.len())?);
        return run_kernel(interp, "copy_into_active", [target, &source], None);
    }
    interp.bulk(|runtime| runtime.copy_to_field(leaves, &element, source))
}

/// `values` has a number for each leaf.
pub(in crate::taichi::data) fn fill_field(
    interp: &mut Interp,
    target: &Value,
    field: &Field,
    values: Vec<Scalar>,
) -> Result<()> {
    let stored = field.stored(interp)?;
    let (extents, scalar) = match &field.ty {
        Type::Scalar(scalar) if stored.is_packed() => (Vec::new(), *scalar),
        Type::Matrix(shape, scalar) if stored.is_packed() || are_active_apart(&stored.leaves) => {
            (shape.extents().to_vec(), *scalar)
        }
        Type::Struct(_) if stored.is_packed() => {
            let mut values = values.into_iter();
            return field.members.iter().try_for_each(|(_, member)| {
                let part = member.downcast::<Field>().expect("a member of a field is a field");
                fill_field(interp, member, part, values.by_ref().take(part.components.len()).collect())
            });
        }
        _ => return interp.bulk(|runtime| runtime.fill_fields(&stored.leaves, &values)),
    };
    let whole = [&shape_of(interp, field)?[..], &extents].concat();
    let element = from_cells(interp, scalar, &extents, values)?;
    write_field(interp, target, field, &element.broadcast_to(&whole).expect("it is an element"))
}

/// Runs a kernel of `field_kernels.py`. One that visits every index needs the shape.
pub(super) fn run_kernel(
    interp: &mut Interp,
    name: &str,
    operands: [&Value; 2],
    shape: Option<&[usize]>,
) -> Result<()> {
    let mut origin = |value: &Value| match value.downcast::<Field>() {
        Some(field) => field.stored(interp).map(|stored| stored.leaves[0].origin().to_vec()),
        None => Ok(vec![0; value.downcast::<Ndarray>().map_or(0, |array| array.kind.rank())]),
    };
    let (from, to) = (origin(operands[0])?, origin(operands[1])?);
    let shift = |(&from, to): (&i32, i32)| Value::Int(i64::from(to) - i64::from(from));
    let bounds = |(&first, &extent): (&i32, &usize)| {
        Value::tuple([0, extent as i64].map(|step| Value::Int(i64::from(first) + step)))
    };
    let mut arguments = vec![operands[0].clone(), operands[1].clone(), Value::tuple(from.iter().zip(to).map(shift))];
    arguments.extend(shape.map(|shape| Value::tuple(from.iter().zip(shape).map(bounds))));
    let kernel = interp.module_member(FIELD_KERNELS.name, name)?;
    interp.call_with(&kernel, &arguments).map(drop)
}
