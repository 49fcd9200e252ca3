//! Making arrays, and views of them in other shapes.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{from_cells, nested_lists, shape_text, to_view};
use fajin_script::{Interp, Result, bail, error, limits};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use super::array::{NumpyArray, array, nonzero, to_dtype};

pub const FUNCTIONS: &[Native] = &[
    Native::new("zeros", zeros),
    Native::new("empty", zeros),
    Native::new("array", |interp, args| {
        let ([data], [dtype, copy, order]) = args.bind(["object"], ["dtype", "copy", "order"])?;
        let view = converted(interp, data, dtype)?;
        if copy.map_or(Ok(true), |copy| interp.truth(copy))? {
            let copy = zeros_in_order(interp, view.ty(), view.shape().to_vec(), order)?;
            copy.copy_from(&view, &interp.budget)?;
            return Ok(array(copy));
        }
        Ok(array(view))
    }),
    Native::new("asarray", |interp, args| {
        let ([data], [dtype]) = args.bind(["a"], ["dtype"])?;
        let view = converted(interp, data, dtype)?;
        let own = data.downcast::<NumpyArray>();
        Ok(if own.is_some_and(|own| own.view.ty() == view.ty()) { data.clone() } else { array(view) })
    }),
    Native::new("reshape", reshape),
    Native::new("transpose", transpose),
    Native::new("broadcast_to", |interp, args| {
        let ([data, shape], []) = args.bind(["array", "shape"], [])?;
        let (view, shape) = (to_view(interp, data, None)?, to_shape(interp, shape)?);
        let Some(view) = view.broadcast_to(&shape) else {
            bail!(ValueError, "cannot broadcast the shape {} to {}", shape_text(view.shape()), shape_text(&shape))
        };
        Ok(array(view.read_only()))
    }),
    Native::new("nonzero", |interp, args| {
        let view = to_view(interp, &args.exactly::<1>()?[0], None)?;
        Ok(Value::tuple(nonzero(interp, &view)?.into_iter().map(array)))
    }),
    Native::new("_count_to", |interp, args| {
        let (count, ty) = (args.exactly::<1>()?[0].as_size()?, ScalarType::I64);
        from_cells(interp, ty, &[count], (0..).map(|n| Scalar::from_int(ty, n))).map(array)
    }),
    Native::new("_tolist", |interp, args| {
        to_view(interp, &args.exactly::<1>()?[0], None).and_then(|view| nested_lists(interp, &view))
    }),
    Native::new("_is_packed", |interp, args| {
        Ok(to_view(interp, &args.exactly::<1>()?[0], None)?.is_packed_from(0).into())
    }),
    Native::new("_is_read_only", |interp, args| {
        Ok(to_view(interp, &args.exactly::<1>()?[0], None)?.is_read_only().into())
    }),
    Native::new("_axis", |_, args| {
        let [axis, rank] = args.exactly()?;
        to_axis(axis, rank.as_size()?).map(Value::from)
    }),
];

fn converted(interp: &mut Interp, data: &Value, dtype: Option<&Value>) -> Result<View> {
    let ty = dtype.map(|dtype| to_dtype(interp, dtype)).transpose()?;
    to_view(interp, data, ty)
}

/// The items of a sequence, or one number.
fn one_or_many(interp: &mut Interp, value: &Value) -> Result<Vec<Value>> {
    if value.is_number() { Ok(vec![value.clone()]) } else { interp.collect(value) }
}

fn to_shape(interp: &mut Interp, value: &Value) -> Result<Vec<usize>> {
    let shape: Vec<usize> = one_or_many(interp, value)?.iter().map(Value::as_size).collect::<Result<_>>()?;
    check_extents(&shape).map(|()| shape)
}

/// Kernels index with `i32`.
pub fn check_extents(shape: &[usize]) -> Result<()> {
    limits::check_axes(shape.len())?;
    if shape.iter().any(|&extent| extent > i32::MAX as usize) {
        bail!(ValueError, "the shape {} is too large: an axis has at most {} cells", shape_text(shape), i32::MAX);
    }
    Ok(())
}

fn to_axis(axis: &Value, rank: usize) -> Result<usize> {
    let axis = axis.as_int()?;
    (usize::try_from(if axis < 0 { axis + rank as i64 } else { axis }).ok().filter(|&axis| axis < rank))
        .ok_or_else(|| error!(ValueError, "axis {axis} is out of bounds for array of dimension {rank}"))
}

pub fn reversed(view: &View) -> View {
    view.permuted(&Vec::from_iter((0..view.shape().len()).rev()))
}

pub fn zeros(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([shape], [dtype, order]) = args.bind(["shape"], ["dtype", "order"])?;
    let (ty, shape) = (dtype.map_or(Ok(ScalarType::F64), |dtype| to_dtype(interp, dtype))?, to_shape(interp, shape)?);
    zeros_in_order(interp, ty, shape, order).map(array)
}

fn zeros_in_order(interp: &Interp, ty: ScalarType, mut shape: Vec<usize>, order: Option<&Value>) -> Result<View> {
    match order.map_or(Ok("C"), Value::as_str)? {
        "C" => Ok(interp.zeros(ty, &shape)?),
        "F" => {
            shape.reverse();
            Ok(reversed(&interp.zeros(ty, &shape)?))
        }
        other => bail!(ValueError, "the order must be 'C' or 'F', not '{other}'"),
    }
}

/// One extent may be -1, which stands for whatever is left.
fn reshape(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([data, wanted], []) = args.bind(["a", "shape"], [])?;
    let (view, extents) = (to_view(interp, data, None)?, one_or_many(interp, wanted)?);
    let extents = extents.iter().map(|extent| (!extent.is(&Value::Int(-1))).then(|| extent.as_size()).transpose());
    let extents: Vec<Option<usize>> = extents.collect::<Result<_>>()?;
    let known = extents.iter().flatten().fold(1usize, |count, &extent| count.saturating_mul(extent));
    let shape = Vec::from_iter(extents.iter().map(|extent| extent.unwrap_or(view.len() / known.max(1))));
    let fits = match extents.iter().filter(|extent| extent.is_none()).count() {
        0 => known == view.len(),
        1 => known > 0 && view.len() % known == 0,
        _ => bail!(ValueError, "can only specify one unknown dimension"),
    };
    if !fits {
        bail!(ValueError, "cannot reshape array of size {} into shape {}", view.len(), interp.str(wanted)?);
    }
    check_extents(&shape)?;
    let packed = if view.is_packed_from(0) { view } else { view.packed_copy(view.ty(), &interp.budget)? };
    Ok(array(packed.reshaped(&shape).expect("it is packed, and the counts agree")))
}

fn transpose(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([data], [axes]) = args.bind(["a"], ["axes"])?;
    let view = to_view(interp, data, None)?;
    let (Some(axes), rank) = (axes, view.shape().len()) else { return Ok(array(reversed(&view))) };
    let order: Vec<usize> = one_or_many(interp, axes)?.iter().map(|axis| to_axis(axis, rank)).collect::<Result<_>>()?;
    if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
        bail!(ValueError, "the axes must name each of the array's {rank} axes once");
    }
    Ok(array(view.permuted(&order)))
}
