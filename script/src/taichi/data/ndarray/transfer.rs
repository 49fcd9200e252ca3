//! Copies between fields, ndarrays and NumPy arrays.
//!
//! Memory that strides describe is copied directly. A sparse or blocked field goes through a kernel.

use fajin_vm::ScalarType;
use fajin_vm::storage::{ScalarField, View};

use super::{ArrayKind, Extents, Names, Ndarray, element_shape};
use crate::python::value::{Args, Dict, Key, Value};
use crate::taichi::data::element::array_error;
use crate::taichi::data::{FIELD_KERNELS, Field, Shape, Type};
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

/// `ti.tensor(data, dtype=None, names=None)`
pub fn tensor(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([data], [dtype, names]) = args.bind(["data"], ["dtype", "names"])?;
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
    let own = &source.kind.names;
    let names = names.map_or(Ok(own.clone()), |names| Names::of(names)?.for_rank(own.rank()))?;
    if !own.are_kept_by(&names) {
        return Err(error!(ValueError, "a copy cannot change the names {own} to {names}").with_help("use `rename`"));
    }
    let scalar = scalar.unwrap_or(source.kind.scalar);
    duplicate(interp, &source, ArrayKind { scalar, names, ..source.kind }).map(Value::object)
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
    copy.view.copy_from(&source.view, &interp.budget).map_err(array_error).map(|()| copy)
}

/// Any data as an array, which shares the memory where it can. `scalar` is the type for Python's numbers.
fn read(interp: &mut Interp, data: &Value, scalar: Option<ScalarType>) -> Result<Ndarray> {
    interp.require_host("copy a whole field or array")?;
    if let Some(array) = data.downcast::<Ndarray>() {
        return Ok(array.clone());
    }
    if let Some(view) = data.view() {
        return Ndarray::over(view.clone(), 0);
    }
    if let Some(memory) = data.memory() {
        return Ndarray::over(memory?.view.clone(), 0);
    }
    let Some(field) = data.downcast::<Field>() else { return Ndarray::over(to_view(interp, data, scalar)?, 0) };
    if let Some(array) = Ndarray::of_field(interp, field)? {
        return Ok(array);
    }
    let shape = shape_of(interp, field)?;
    let copy = Ndarray::zeros(interp, field.kind()?, &shape)?;
    let (target, leaves) = (Value::object(copy.clone()), &field.stored(interp)?.leaves);
    // A loop over a field visits the active cells of its first component.
    if is_sparse(leaves) && leaves.iter().any(|leaf| !leaf.is_in_the_node_of(&leaves[0])) {
        run_kernel(interp, "copy_into_all", [&target, data], Some(&shape))?;
    } else {
        run_kernel(interp, "copy_out_of_active", [data, &target], None)?;
    }
    Ok(copy)
}

fn is_sparse(leaves: &[ScalarField]) -> bool {
    leaves.iter().any(ScalarField::is_sparse)
}

fn shape_of(interp: &mut Interp, field: &Field) -> Result<Extents> {
    Ok(field.stored(interp)?.leaves[0].shape().iter().map(|&extent| extent as usize).collect())
}

/// Runs a kernel of `field_kernels.py`. One that visits every index needs the shape.
fn run_kernel(interp: &mut Interp, name: &str, operands: [&Value; 2], shape: Option<&[usize]>) -> Result<()> {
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
    let kernel = interp.import(FIELD_KERNELS.name).and_then(|id| interp.attribute(&Value::Module(id), name))?;
    interp.call_with(&kernel, &arguments).map(drop)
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

pub(in crate::taichi::data) fn to_numpy(interp: &mut Interp, args: Args) -> Result<Value> {
    let (this, options) = args.first()?;
    let field = this.downcast::<Field>();
    let (keep_dims, dtype) = match field.map(|field| &field.ty) {
        Some(Type::Matrix(..)) => options.bind([], ["keep_dims", "dtype"]).map(|([], [keep, dtype])| (keep, dtype))?,
        _ => options.bind([], ["dtype"]).map(|([], [dtype])| (None, dtype))?,
    };
    if let Some(field) = field.filter(|field| matches!(field.ty, Type::Struct(_))) {
        let mut arrays = Dict::default();
        for (name, member) in &field.members {
            let member = [member.clone()];
            let keywords = Vec::from_iter(dtype.map(|dtype| ("dtype".into(), dtype.clone())));
            let array = interp.deeper(|i| to_numpy(i, Args { positional: &member, keywords: &keywords, ..args }))?;
            arrays.insert(Key::from(&**name), array);
        }
        return Ok(arrays.into());
    }
    let source = read(interp, this, None)?;
    let scalar = dtype.map_or(Ok(source.kind.scalar), |dtype| interp.to_scalar_type(dtype))?;
    let copy = duplicate(interp, &source, ArrayKind { scalar, ..source.kind.clone() })?.view;
    let keeps_dims = keep_dims.map_or(Ok(false), |flag| interp.truth(flag))?;
    // Taichi's fields make no difference between a vector and a matrix of one column.
    Ok(interp.array(match source.kind.element.filter(|_| field.is_some()) {
        Some(Shape::Vector(_)) if keeps_dims => copy.with_axis(copy.shape().len()),
        Some(Shape::Matrix(_, 1)) if !keeps_dims => copy.picked(copy.shape().len() - 1, 0),
        _ => (*copy).clone(),
    }))
}

pub(in crate::taichi::data) fn from_numpy(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([target, source], []) = args.bind(["self", "arr"], [])?;
    copy_with(interp, target, source, Inactive::Skip).map(Value::from)
}

pub(in crate::taichi::data) fn copy_from(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([target, source], []) = args.bind(["self", "other"], [])?;
    copy(interp, target, source).map(Value::from)
}

/// Copies any data into every cell of an ndarray or a field.
pub(crate) fn copy(interp: &mut Interp, target: &Value, source: &Value) -> Result<()> {
    copy_with(interp, target, source, Inactive::Activate)
}

pub(crate) fn copy_with(interp: &mut Interp, target: &Value, source: &Value, inactive: Inactive) -> Result<()> {
    interp.require_host("copy a whole field or array")?;
    let Some(kind) = interp.tracked_derivative() else { return copy_values(interp, target, source, inactive) };
    if target.downcast::<Field>().is_some_and(|field| matches!(field.ty, Type::Struct(_))) {
        return copy_values(interp, target, source, inactive);
    }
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
    let overlap =
        target.downcast::<Ndarray>().zip(source.downcast::<Ndarray>()).is_some_and(|(a, b)| a.view.overlaps(&b.view));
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
        let view = lined_up(interp, source, &array.kind, array.shape())?;
        return array.view.copy_from(&view, &interp.budget).map_err(array_error);
    };
    let shape = shape_of(interp, field)?;
    if let Some(other) = source.downcast::<Field>()
        && (shape_of(interp, other)?, &other.ty, other.names()?) == (shape.clone(), &field.ty, field.names()?)
    {
        return copy_in_kernel(interp, target, source, inactive);
    }
    if let Type::Struct(_) = field.ty {
        return copy_members(interp, field, source, inactive);
    }
    let kind = field.kind()?;
    let view = lined_up(interp, source, &kind, &shape)?;
    match Ndarray::of_field(interp, field)? {
        Some(array) => array.view.copy_from(&view, &interp.budget).map_err(array_error),
        None => {
            let source = Ndarray::over(view, kind.element_extents().len())?;
            copy_in_kernel(interp, target, &Value::object(source), inactive)
        }
    }
}

/// From a struct field or a dict.
fn copy_members(interp: &mut Interp, target: &Field, source: &Value, inactive: Inactive) -> Result<()> {
    let source = &interp.as_builtin(source)?;
    let part = |name: &str| match (source, source.downcast::<Field>()) {
        (Value::Dict(dict), _) => Ok(dict.lock().get(&Key::from(name)).cloned()),
        (_, Some(field)) => Ok(field.members.iter().find(|(own, _)| **own == *name).map(|(_, part)| part.clone())),
        _ => Err(source.expected("a struct field, or a dict with an array for each member")),
    };
    let parts = target.members.iter().map(|(name, member)| {
        let missing = || error!(ValueError, "the source has nothing for the member `{name}` of `{}`", target.name);
        Ok((member, part(name)?.ok_or_else(missing)?))
    });
    let parts = parts.collect::<Result<Vec<_>>>()?;
    parts.iter().try_for_each(|(member, part)| interp.deeper(|interp| copy_with(interp, member, part, inactive)))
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
