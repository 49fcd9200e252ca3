//! Views of an array in other shapes.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::shape_text;
use fajin_script::{Interp, Result, bail, error, limits};
use fajin_vm::bulk::Order;

use super::array::{NumpyArray, common_shape, to_array};
use super::dtype::to_dtype;

pub const FUNCTIONS: &[Native] = &[
    Native::new("reshape", |interp, args| {
        let ([data, shape], [order]) = args.bind(["a", "shape"], ["order"])?;
        reshape(interp, data, shape, order)
    }),
    Native::new("transpose", transpose),
    Native::new("broadcast_to", |interp, args| {
        let ([data, shape], []) = args.bind(["array", "shape"], [])?;
        let (source, shape) = (to_array(interp, data, None)?, to_shape(interp, shape)?);
        let refusal = || {
            error!(ValueError, "cannot broadcast the shape {} to {}", shape_text(source.shape()), shape_text(&shape))
        };
        source
            .try_viewed(|part| part.broadcast_to(&shape).map(|it| it.read_only()).ok_or_else(refusal))
            .map(Value::from)
    }),
    Native::new("broadcast_shapes", |interp, args| {
        let shapes = args.variadic()?.iter().map(|shape| to_shape(interp, shape)).collect::<Result<Vec<_>>>()?;
        Ok(Value::tuple(common_shape(shapes.iter().map(|shape| &shape[..]))?.into_iter().map(Value::from)))
    }),
    Native::new("may_share_memory", |interp, args| {
        let [a, b] = args.exactly()?;
        let [a, b] = [to_array(interp, a, None)?, to_array(interp, b, None)?];
        Ok(a.parts().any(|own| b.parts().any(|other| own.overlaps(other))).into())
    }),
    Native::new("_diagonal", |interp, args| {
        let [data, first, second] = args.exactly()?;
        let source = to_array(interp, data, None)?;
        let axes = to_axes(interp, &Value::tuple([first.clone(), second.clone()]), source.shape().len())?;
        Ok(source.viewed(|part| part.diagonal([axes[0], axes[1]])).into())
    }),
    Native::new("_reinterpreted", reinterpreted),
    Native::new("_read_only", |interp, args| {
        Ok(to_array(interp, &args.exactly::<1>()?[0], None)?.viewed(|part| part.clone().read_only()).into())
    }),
    Native::new("_is_packed", |interp, args| Ok(to_array(interp, &args.exactly::<1>()?[0], None)?.is_packed().into())),
    Native::new("_is_read_only", |interp, args| {
        Ok(to_array(interp, &args.exactly::<1>()?[0], None)?.view.is_read_only().into())
    }),
    Native::new("_axis", |_, args| {
        let [axis, rank] = args.exactly()?;
        to_axis(axis, rank.as_size()?).map(Value::from)
    }),
    Native::new("_axes", |interp, args| {
        let [axes, rank] = args.exactly()?;
        let rank = rank.as_size().and_then(|rank| limits::check_axes(rank).map(|()| rank))?;
        let axes = if axes.is_none() { (0..rank).collect() } else { to_axes(interp, axes, rank)? };
        Ok(Value::list(axes.into_iter().map(Value::from)))
    }),
];

fn is_scalar(value: &Value) -> bool {
    matches!(value, Value::Typed(_)) || value.downcast::<NumpyArray>().is_some_and(|array| array.is_scalar)
}

/// The items of a sequence, or one number.
fn one_or_many(interp: &mut Interp, value: &Value) -> Result<Vec<Value>> {
    let is_one = value.is_number() || value.view().is_some_and(|view| view.shape().is_empty());
    if is_one { Ok(vec![value.clone()]) } else { interp.collect(value) }
}

pub fn to_shape(interp: &mut Interp, value: &Value) -> Result<Order> {
    let shape: Order = one_or_many(interp, value)?.iter().map(Value::as_size).collect::<Result<_>>()?;
    check_extents(&shape).map(|()| shape)
}

/// Kernels index with `i32`.
pub fn check_extents(shape: &[usize]) -> Result<()> {
    limits::check_axes(shape.len())?;
    if shape.iter().any(|&extent| extent > i32::MAX as usize) {
        bail!(ValueError, "the shape {} is too large: an axis has at most {} cells", shape_text(shape), i32::MAX);
    } else if !shape.contains(&0)
        && shape.iter().try_fold(1i64, |cells, &extent| cells.checked_mul(extent as i64)).is_none()
    {
        bail!(ValueError, "the shape {} is too large: it has 2**63 cells or more", shape_text(shape));
    }
    Ok(())
}

pub fn to_axis(axis: &Value, rank: usize) -> Result<usize> {
    let axis = axis.as_int()?;
    (usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok().filter(|&axis| axis < rank))
        .ok_or_else(|| error!(ValueError, "axis {axis} is out of bounds for array of dimension {rank}"))
}

/// One or several, of which none is repeated.
pub fn to_axes(interp: &mut Interp, axes: &Value, rank: usize) -> Result<Order> {
    let mut found = Order::new();
    for axis in one_or_many(interp, axes)? {
        match to_axis(&axis, rank)? {
            axis if found.contains(&axis) => bail!(ValueError, "the axis {axis} is repeated"),
            axis => found.push(axis),
        }
    }
    Ok(found)
}

pub fn reshape_method(interp: &mut Interp, args: Args) -> Result<Value> {
    let (data, rest) = args.first()?;
    let ([order], all) = (rest.options(["order"])?, Value::tuple(rest.positional.iter().cloned()));
    reshape(interp, data, if let [shape] = rest.positional { shape } else { &all }, order)
}

/// One extent may be -1, which stands for whatever is left.
fn reshape(interp: &mut Interp, data: &Value, wanted: &Value, order: Option<&Value>) -> Result<Value> {
    let (source, extents) = (to_array(interp, data, None)?, one_or_many(interp, wanted)?);
    let extents = extents.iter().map(|extent| (extent.as_int()? != -1).then(|| extent.as_size()).transpose());
    let (extents, length): (Vec<Option<usize>>, _) = (extents.collect::<Result<_>>()?, source.view.len());
    let known = extents.iter().flatten().fold(1usize, |count, &extent| count.saturating_mul(extent));
    let mut shape = Order::from_iter(extents.iter().map(|extent| extent.unwrap_or(length / known.max(1))));
    let fits = match extents.iter().filter(|extent| extent.is_none()).count() {
        0 => known == length,
        1 => known > 0 && length % known == 0,
        _ => bail!(ValueError, "can only specify one unknown dimension"),
    };
    if !fits {
        bail!(ValueError, "cannot reshape array of size {length} into shape {}", interp.str(wanted)?);
    }
    check_extents(&shape)?;
    if shape.is_empty() && is_scalar(data) {
        return Ok(data.clone());
    }
    match order.map_or(Ok("C"), Value::as_str)? {
        "C" => reshaped(interp, &source, &shape).map(Value::from),
        "F" => {
            shape.reverse();
            reshaped(interp, &source.transposed(), &shape).map(|result| result.transposed().into())
        }
        other => bail!(ValueError, "the order must be 'C' or 'F', not '{other}'"),
    }
}

/// A view if strides can describe it, and else a copy. The counts of cells must agree.
pub fn reshaped(interp: &mut Interp, source: &NumpyArray, shape: &[usize]) -> Result<NumpyArray> {
    let view = |source: &NumpyArray| source.try_viewed(|part| part.reshaped(shape).ok_or(()));
    view(source).or_else(|()| Ok(view(&source.copied(interp, source.dtype(), &[])?).expect("the copy is packed")))
}

fn transpose(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([data], [axes]) = args.bind(["a"], ["axes"])?;
    if is_scalar(data) {
        return Ok(data.clone());
    }
    let source = to_array(interp, data, None)?;
    let (Some(axes), rank) = (axes, source.shape().len()) else { return Ok(source.transposed().into()) };
    let order = one_or_many(interp, axes)?.iter().map(|axis| to_axis(axis, rank)).collect::<Result<Order>>()?;
    if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
        bail!(ValueError, "the axes must name each of the array's {rank} axes once");
    }
    Ok(source.viewed(|part| part.permuted(&order)).into())
}

/// `array.view(dtype)`
fn reinterpreted(interp: &mut Interp, args: Args) -> Result<Value> {
    let [data, dtype] = args.exactly()?;
    let (source, dtype) = (to_array(interp, data, None)?, to_dtype(interp, dtype)?);
    if dtype == source.dtype() {
        return Ok(source.into_owned().into());
    } else if source.imaginary.is_some() {
        bail!(
            NotImplementedError,
            "fajin does not support viewing complex numbers as another type; use `real` and `imag`"
        );
    }
    let view = source.view.reinterpreted(dtype.part).and_then(|view| match view.shape() {
        _ if !dtype.is_complex => Some(view.into()),
        [.., last] if last % 2 == 0 && view.is_packed_from(view.shape().len() - 1) => {
            Some(NumpyArray::of_pairs(&view.split_last(&[last / 2, 2])))
        }
        _ => None,
    });
    let refusal = || error!(ValueError, "the last axis must be packed, aligned and a whole count of {}", dtype.name());
    view.map(Value::from).ok_or_else(refusal)
}
