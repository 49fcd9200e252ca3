//! Copies between fields, ndarrays and NumPy arrays.
//!
//! They are bulk work of the VM's. Only a copy that activates cells, carries a derivative, packs bits, or has no strided array on
//! either side is a kernel.

use fajin_vm::ScalarType;
use fajin_vm::storage::View;

use super::field_cells::{copy_of_field, copy_out_of_field, is_sparse, run_kernel, shape_of, write_field};
use super::members::{copy_members, members_of, members_to_numpy, outline_of_structs};
use super::{ArrayKind, Names, Ndarray, element_shape, new_array};
use crate::python::value::{Args, Native, Value};
use crate::taichi::data::{Field, Shape, Type};
use crate::taichi::views::{shape_text, to_view};
use crate::{Interp, Result, bail, error};

/// What a copy does with the inactive cells of a sparse target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Inactive {
    /// As Taichi's `from_numpy` does.
    Skip,
    /// As Taichi's `copy_from` does.
    Activate,
    ActivateUnlessZero,
}

pub(in crate::taichi::data) const COPY_FROM: Native = Native::new("copy_from", copy_from)
    .with_doc("copy_from(other) -> None\nCopies a field or an array of the same shape into it.");

pub(in crate::taichi::data) const FROM_NUMPY: Native = Native::new("from_numpy", from_numpy)
    .with_doc("from_numpy(arr) -> None\nCopies NumPy's array into it, or for structs a dict of those.");

pub(in crate::taichi::data) const TO_NUMPY: Native = Native::new("to_numpy", to_numpy)
    .with_doc("to_numpy(dtype=None, **options)\nA copy as NumPy's array, or for structs as a dict of those.");

/// `ti.tensor(data, dtype=None, names=None)`
pub fn tensor(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([data], [dtype, names]) = args.bind(["data"], ["dtype", "names"])?;
    if let Some((own, shape, own_names)) = outline_of_structs(interp, data)? {
        let ty = dtype.map_or(Ok(own), |dtype| interp.to_type(dtype))?;
        let kind = ArrayKind::new(&ty, names_of_copy(&own_names, names)?)?;
        let target = Value::object(Ndarray::zeros(interp, kind, &shape)?);
        return copy(interp, &target, data).map(|()| target);
    }
    let wanted = dtype.map(|dtype| element_shape(&interp.to_type(dtype)?)).transpose()?;
    let scalar = wanted.map_or_else(|| default_type(interp, data), |(_, scalar)| Ok(Some(scalar)))?;
    let mut source = read(interp, data, scalar)?;
    if let Some((Some(shape), _)) = wanted.filter(|&(element, _)| element != source.kind.element) {
        if source.kind.element.is_some() || !source.shape().ends_with(&shape.extents()) {
            bail!(ValueError, "data of shape {} does not end in a {shape}", shape_text(source.view.shape()));
        }
        let divided = Ndarray::over((*source.view).clone(), shape.extents().len())?;
        source = divided.named(source.kind.names.padded(divided.kind.rank()));
    }
    let (names, scalar) = (names_of_copy(&source.kind.names, names)?, scalar.unwrap_or(source.kind.scalar));
    duplicate(interp, &source, ArrayKind { scalar, ..source.kind.named(names) }).map(Value::object)
}

fn names_of_copy(own: &Names, given: Option<&Value>) -> Result<Names> {
    let names = given.map_or(Ok(own.clone()), |names| Names::of(names)?.for_rank(own.rank()))?;
    if !own.are_kept_by(&names) {
        return Err(error!(ValueError, "a copy cannot change the names {own} to {names}").with_help("use `rename`"));
    }
    Ok(names)
}

/// The type for Python's numbers and lists of them. None for data that has a type of its own.
fn default_type(interp: &mut Interp, data: &Value) -> Result<Option<ScalarType>> {
    if data.downcast::<Ndarray>().is_some()
        || data.view().is_some()
        || data.downcast::<Field>().is_some()
        || data.memory().is_some()
    {
        return Ok(None);
    }
    Ok(match to_view(interp, data, None)?.ty() {
        ScalarType::F64 => Some(interp.taichi.settings.default_float),
        ScalarType::I64 => Some(interp.taichi.settings.default_int),
        _ => None,
    })
}

fn duplicate(interp: &mut Interp, source: &Ndarray, kind: ArrayKind) -> Result<Ndarray> {
    let copy = Ndarray::zeros(interp, kind, source.shape())?;
    interp.copy_cells(&copy.view, &source.view).map(|()| copy)
}

/// Any data as an array, which shares the memory where it can. `scalar` is the type for Python's numbers.
fn read(interp: &mut Interp, data: &Value, scalar: Option<ScalarType>) -> Result<Ndarray> {
    interp.require_host("copy a whole field or array")?;
    if members_of(data).is_some() {
        return Err(error!(TypeError, "cannot copy structs into an array of numbers").with_help("take one member"));
    }
    if let Some(array) = data.downcast::<Ndarray>() {
        return Ok(array.clone());
    }
    if let Some(view) = data.view() {
        return Ndarray::over(view.clone(), 0);
    }
    if let Some(memory) = data.memory() {
        // A column of packed records is not aligned, but its copy is.
        let copy = memory.is_err().then(|| interp.call_method(data, "copy", &[]).ok()).flatten();
        let view = copy.as_ref().and_then(Value::view).map_or_else(|| memory.map(|memory| &memory.view), Ok)?;
        return Ndarray::over(view.clone(), 0);
    }
    let Some(field) = data.downcast::<Field>() else { return Ndarray::over(to_view(interp, data, scalar)?, 0) };
    if let Some(array) = Ndarray::of_field(interp, field)? {
        return Ok(array);
    }
    Ok(Ndarray::plain(copy_of_field(interp, field, None)?.into(), field.kind()?))
}

/// The two must have one shape, and elements of one shape.
fn copy_in_kernel(interp: &mut Interp, target: &Value, source: &Value, inactive: Inactive) -> Result<()> {
    let sparse_shape = match target.downcast::<Field>() {
        Some(field) if is_sparse(&field.stored(interp)?.leaves) => Some(shape_of(interp, field)?),
        _ => None,
    };
    let mut run = |name, shape| run_kernel(interp, name, [target, source], shape);
    match (sparse_shape.as_deref(), inactive) {
        (None, _) | (_, Inactive::Skip) => run("copy_into_active", None),
        (shape, Inactive::Activate) => run("copy_into_all", shape),
        // The first is for the active cells that compare equal and yet differ, as the two zeros do.
        (shape, Inactive::ActivateUnlessZero) => {
            run("copy_into_active", None).and_then(|()| run("copy_into_unequal", shape))
        }
    }
}

pub(super) fn to_numpy(interp: &mut Interp, args: Args) -> Result<Value> {
    let (this, options) = args.first()?;
    if let Some(members) = members_of(this) {
        return members_to_numpy(interp, &members, options);
    }
    let field = this.downcast::<Field>();
    let (keep_dims, dtype) = match field.map(|field| &field.ty) {
        Some(Type::Matrix(..)) => options.bind([], ["keep_dims", "dtype"]).map(|([], [keep, dtype])| (keep, dtype))?,
        _ => options.bind([], ["dtype"]).map(|([], [dtype])| (None, dtype))?,
    };
    interp.require_host("copy a whole field or array")?;
    let scalar = dtype.map(|dtype| interp.to_scalar_type(dtype)).transpose()?;
    let (copy, kind) = match field {
        Some(field) => (copy_of_field(interp, field, scalar)?, field.kind()?),
        None => {
            let Ndarray { view, kind, .. } = read(interp, this, None)?;
            let copy = new_array(interp, View::unset, scalar.unwrap_or(kind.scalar), view.shape())?;
            (interp.copy_cells(&copy, &view).map(|()| copy)?, kind)
        }
    };
    let keeps_dims = interp.truth_or(keep_dims, false)?;
    // Taichi's fields make no difference between a vector and a matrix of one column.
    Ok(interp.array(match kind.element.filter(|_| field.is_some()) {
        Some(Shape::Vector(_)) if keeps_dims => copy.with_axis(copy.shape().len()),
        Some(Shape::Matrix(_, 1)) if !keeps_dims => copy.picked(copy.shape().len() - 1, 0),
        _ => copy,
    }))
}

fn from_numpy(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([target, source], []) = args.bind(["self", "arr"], [])?;
    copy_with(interp, target, source, Inactive::Skip).map(Value::from)
}

fn copy_from(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([target, source], []) = args.bind(["self", "other"], [])?;
    copy(interp, target, source).map(Value::from)
}

/// Copies any data into every cell of an ndarray or a field.
pub(crate) fn copy(interp: &mut Interp, target: &Value, source: &Value) -> Result<()> {
    copy_with(interp, target, source, Inactive::Activate)
}

pub(crate) fn copy_with(interp: &mut Interp, target: &Value, source: &Value, inactive: Inactive) -> Result<()> {
    interp.require_host("copy a whole field or array")?;
    if let Some(members) = members_of(target) {
        return copy_members(interp, target, &members, source, inactive);
    }
    let Some(kind) = interp.tracked_derivative() else { return copy_values(interp, target, source, inactive) };
    if kind.of(source).is_none() || kind.of(target).is_none() {
        copy_values(interp, target, source, inactive)?;
        let (into, from) = (target.clone(), source.clone());
        return interp.note_overwritten(target, move |interp| copy_values(interp, &into, &from, inactive));
    }
    // A derivative flows through this copy, so it has to be a kernel.
    let mut outline = |value: &Value| match (value.downcast::<Field>(), value.downcast::<Ndarray>()) {
        (Some(field), _) => Ok((shape_of(interp, field)?, field.kind()?.element, field.names()?)),
        (_, Some(array)) => Ok((array.shape().into(), array.kind.element, array.kind.names.clone())),
        _ => Err(value.expected("a field or an ndarray")),
    };
    let overlap = target
        .downcast::<Ndarray>()
        .zip(source.downcast::<Ndarray>())
        .is_some_and(|(a, b)| a.view.may_share_cells(&b.view));
    if overlap || outline(target)? != outline(source)? {
        return Err(error!(
            TaichiRuntimeError,
            "cannot differentiate a copy between arrays that overlap, or whose shapes, elements or names differ"
        )
        .with_help("copy in a kernel"));
    }
    copy_in_kernel(interp, target, source, inactive)
}

/// For a `Tape` or a `FwdMode` that is open.
pub(in crate::taichi::data) fn note_filled(interp: &mut Interp, target: &Value, value: &Value) -> Result<()> {
    let (filled, value) = (target.clone(), [value.clone()]);
    interp.note_overwritten(target, move |interp| interp.call_method(&filled, "fill", &value).map(drop))
}

fn copy_values(interp: &mut Interp, target: &Value, source: &Value, inactive: Inactive) -> Result<()> {
    let Some(field) = target.downcast::<Field>() else {
        let array = target.downcast::<Ndarray>().ok_or_else(|| target.expected("a field or an ndarray"))?;
        return copy_into_array(interp, array, source);
    };
    if let Some(array) = Ndarray::of_field(interp, field)? {
        return copy_into_array(interp, &array, source);
    }
    let (kind, shape, leaves) = (field.kind()?, shape_of(interp, field)?, &field.stored(interp)?.leaves);
    if let Some(other) = source.downcast::<Field>()
        && lines_up(interp, other, &kind, &shape)?
        && Ndarray::of_field(interp, other)?.is_none()
    {
        return copy_in_kernel(interp, target, source, inactive);
    }
    let (view, element) = (lined_up(interp, source, &kind, &shape)?, kind.element_extents());
    if !is_sparse(leaves) || inactive != Inactive::Activate {
        write_field(interp, target, field, &view)?;
    }
    let activating = match inactive {
        _ if !is_sparse(leaves) => return Ok(()),
        Inactive::Skip => return Ok(()),
        Inactive::Activate => "copy_into_all",
        Inactive::ActivateUnlessZero => "copy_into_unequal",
    };
    run_kernel(interp, activating, [target, &Value::object(Ndarray::over(view, element.len())?)], Some(&shape))
}

fn copy_into_array(interp: &mut Interp, target: &Ndarray, source: &Value) -> Result<()> {
    if let Some(field) = source.downcast::<Field>()
        && lines_up(interp, field, &target.kind, target.shape())?
        && Ndarray::of_field(interp, field)?.is_none()
    {
        return copy_out_of_field(interp, &target.view, field);
    }
    let view = lined_up(interp, source, &target.kind, target.shape())?;
    interp.copy_cells(&target.view, &view)
}

/// Whether a field has these very axes and elements, of whatever scalars.
fn lines_up(interp: &mut Interp, field: &Field, kind: &ArrayKind, shape: &[usize]) -> Result<bool> {
    let is_alike = field
        .kind()
        .is_ok_and(|own| (own.element, &own.record, &own.names) == (kind.element, &kind.record, &kind.names));
    Ok(is_alike && *shape_of(interp, field)? == *shape)
}

/// A view of `source` that has the axes of the target, those of its elements included.
fn lined_up(interp: &mut Interp, source: &Value, kind: &ArrayKind, shape: &[usize]) -> Result<View> {
    let source = read(interp, source, Some(kind.scalar))?;
    let (wanted, mut view) = ([shape, &kind.element_extents()].concat(), (*source.view).clone());
    match (kind.element, view.shape()) {
        (Some(Shape::Matrix(_, 1)), found) if found.len() + 1 == wanted.len() => view = view.with_axis(found.len()),
        (Some(Shape::Vector(_)), [rest @ .., 1]) if rest.len() == wanted.len() => view = view.picked(rest.len(), 0),
        (Some(Shape::Vector(_)), [rest @ .., 1, _]) if rest.len() + 1 == wanted.len() => {
            view = view.picked(rest.len(), 0)
        }
        _ => {}
    }
    if view.shape().len() == wanted.len() {
        let (from, to) = (&source.kind.names, &kind.names);
        let order = from.padded(wanted.len()).order_for(&to.padded(wanted.len()));
        view = view.permuted(&order.ok_or_else(|| error!(ValueError, "cannot copy the axes {from} into {to}"))?);
    }
    if view.shape() != wanted {
        bail!(
            ValueError,
            "cannot copy data of shape {} into a shape of {}",
            shape_text(view.shape()),
            shape_text(&wanted)
        );
    }
    Ok(view)
}

/// `to_numpy` of a vector or matrix.
pub(in crate::taichi::data) fn matrix_to_numpy(interp: &mut Interp, args: Args) -> Result<Value> {
    interp.require_host("make an array")?;
    to_view(interp, &args.exactly::<1>()?[0], None).map(|view| interp.array(view))
}
