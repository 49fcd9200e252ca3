//! Subscripts. Integers and slices give views; index arrays and masks give copies.

use fajin_script::python::value::{Range, Slice, Value};
use fajin_script::taichi::views::{
    cells, from_cells, index_parts, position_on_axis, shape_text, skipped_axes, subscript, to_cell, to_view,
};
use fajin_script::{Interp, Result, bail, error, limits};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use super::{array, array_or_number};

pub(super) fn is_array(part: &Value) -> bool {
    matches!(part, Value::List(_) | Value::Tuple(_) | Value::Matrix(_))
        || part.view().is_some()
        || part.downcast::<Range>().is_some()
}

pub(super) fn read(interp: &mut Interp, view: &View, index: &Value) -> Result<Value> {
    if interp.is_run_time(index) {
        return Err(index.expected("an index").with_help("pass the array to the kernel as a `ti.types.ndarray()`"));
    }
    if !index_parts(index).iter().any(is_array) {
        let part = subscript(view, view.shape().len(), index)?.0;
        return if index_parts(index).iter().any(Value::is_ellipsis) { Ok(array(part)) } else { array_or_number(part) };
    }
    let selection = Selection::new(interp, view, index_parts(index))?;
    let result = interp.zeros(view.ty(), &selection.shape)?;
    selection.pair_with(interp, &result, |own, other| Ok(other.copy_from(own, &interp.budget)?))?;
    array_or_number(result)
}

pub(super) fn write(interp: &mut Interp, view: &View, index: &Value, value: &Value) -> Result<()> {
    if !index_parts(index).iter().any(is_array) {
        return assign(interp, &subscript(view, view.shape().len(), index)?.0, value);
    }
    check_writable(interp, view)?;
    let selection = Selection::new(interp, view, index_parts(index))?;
    // A copy, because the value may be a view of the same array.
    let source = to_view(interp, value, Some(view.ty()))?.packed_copy(view.ty(), &interp.budget)?;
    selection
        .pair_with(interp, &spread(source, &selection.shape)?, |own, other| Ok(own.copy_from(other, &interp.budget)?))
}

/// `view[...] = value`
pub(super) fn assign(interp: &mut Interp, view: &View, value: &Value) -> Result<()> {
    check_writable(interp, view)?;
    if value.is_number() {
        let cell = to_cell(value, view.ty())?;
        return Ok(view.write(|| cell)?);
    }
    let source = spread(to_view(interp, value, Some(view.ty()))?, view.shape())?;
    Ok(view.copy_from(&source, &interp.budget)?)
}

fn check_writable(interp: &Interp, view: &View) -> Result<()> {
    if interp.is_staging() {
        return Err(error!(TypeError, "a kernel cannot write to a numpy array that is not its argument")
            .with_help("pass the array to the kernel as a `ti.types.ndarray()`"));
    }
    if view.is_read_only() {
        bail!(ValueError, "assignment destination is read-only");
    }
    Ok(())
}

fn spread(mut source: View, shape: &[usize]) -> Result<View> {
    while source.shape().len() > shape.len() && source.shape()[0] == 1 {
        source = source.picked(0, 0);
    }
    source.broadcast_to(shape).ok_or_else(|| {
        let (from, into) = (shape_text(source.shape()), shape_text(shape));
        error!(ValueError, "could not broadcast input array from shape {from} into shape {into}")
    })
}

/// The shape to which all of these broadcast.
pub(super) fn common_shape(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    let mut common = vec![1; shapes.iter().map(|shape| shape.len()).max().unwrap_or_default()];
    for shape in shapes {
        for (common, &own) in common.iter_mut().rev().zip(shape.iter().rev()) {
            if *common == 1 {
                *common = own;
            } else if own != 1 && own != *common {
                let shapes = Vec::from_iter(shapes.iter().map(|shape| shape_text(shape))).join(" ");
                bail!(ValueError, "operands could not be broadcast together with shapes {shapes}");
            }
        }
    }
    Ok(common)
}

/// Repeats the cells of each view until all have one shape.
pub fn broadcast(views: &[View]) -> Result<Vec<View>> {
    let shape = common_shape(&Vec::from_iter(views.iter().map(View::shape)))?;
    views.iter().map(|view| spread(view.clone(), &shape)).collect()
}

/// The blocks of an array that index arrays pick.
struct Selection {
    /// With the indexed axes first.
    view: View,
    /// For each indexed axis, the position of each block.
    positions: Vec<Vec<usize>>,
    /// Of the result.
    shape: Vec<usize>,
    /// The axes of the result that the index arrays make.
    made: std::ops::Range<usize>,
}

impl Selection {
    fn new(interp: &mut Interp, view: &View, given: &[Value]) -> Result<Self> {
        // Each index array stands for a whole axis at first. A mask is one index array for each of its axes.
        let (mut basic, mut arrays) = (Vec::new(), Vec::new());
        for part in given {
            limits::check_axes(arrays.len())?;
            if part.is_none() || part.is_ellipsis() || part.downcast::<Slice>().is_some() {
                basic.push(part.clone());
                continue;
            }
            for (array, mask_extent) in index_arrays(interp, part)? {
                arrays.push((basic.len(), array, mask_extent));
                basic.push(Value::object(Slice(Default::default())));
            }
        }
        let skipped = skipped_axes(&basic, view.shape().len())?;
        let axis_of = |part: usize| basic[..part].iter().map(|p| if p.is_ellipsis() { skipped } else { 1 }).sum();
        let axes: Vec<usize> = arrays.iter().map(|array| axis_of(array.0)).collect();
        let view = subscript(view, view.shape().len(), &Value::tuple(basic.clone()))?.0;
        let indices = broadcast(&Vec::from_iter(arrays.iter().map(|array| array.1.clone())))
            .map_err(|error| error!(IndexError, "the index arrays do not match: {}", error.message()))?;

        let mut positions = Vec::new();
        for ((&axis, indices), (.., mask_extent)) in axes.iter().zip(&indices).zip(&arrays) {
            let extent = view.shape()[axis];
            if let Some(found) = mask_extent.filter(|&found| found != extent) {
                bail!(IndexError, "a mask of size {found} does not match axis {axis}, which has size {extent}");
            }
            positions.push(
                cells(interp, indices)?
                    .iter()
                    .map(|at| position_on_axis(at.to_int(), axis, extent))
                    .collect::<Result<_>>()?,
            );
        }
        let others = (0..view.shape().len()).filter(|axis| !axes.contains(axis));
        let view = view.permuted(&Vec::from_iter(axes.iter().copied().chain(others)));
        let first = if arrays.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0) { axes[0] } else { 0 };
        let (before, after) = view.shape()[axes.len()..].split_at(first);
        let shape = [before, indices[0].shape(), after].concat();
        limits::check_axes(shape.len())?;
        Ok(Self { view, positions, shape, made: first..first + indices[0].shape().len() })
    }

    /// Visits each block with its counterpart in an array of the result's shape.
    fn pair_with(
        &self,
        interp: &Interp,
        other: &View,
        mut visit: impl FnMut(&View, &View) -> Result<()>,
    ) -> Result<()> {
        for block in 0..self.positions[0].len() {
            let own = self.positions.iter().fold(self.view.clone(), |view, along| view.picked(0, along[block]));
            let (other, _) = self.made.clone().rev().fold((other.clone(), block), |(view, rest), axis| {
                (view.picked(axis, rest % self.shape[axis]), rest / self.shape[axis])
            });
            interp.poll()?;
            visit(&own, &other)?;
        }
        Ok(())
    }
}

/// The index arrays that a part of a subscript means, each with the extent of the mask's axis that it came from.
fn index_arrays(interp: &mut Interp, part: &Value) -> Result<Vec<(View, Option<usize>)>> {
    let array = to_view(interp, part, None)?;
    match array.ty() {
        ScalarType::U1 if !array.shape().is_empty() => {
            Ok(nonzero(interp, &array)?.into_iter().zip(array.shape().iter().copied().map(Some)).collect())
        }
        ty if (ty.is_float() || ty == ScalarType::U1) && !array.is_empty() => {
            bail!(IndexError, "arrays used as indices must be of integer (or boolean) type")
        }
        _ => Ok(vec![(array, None)]),
    }
}

/// For each axis, the indices of the cells that are not zero.
pub fn nonzero(interp: &Interp, view: &View) -> Result<Vec<View>> {
    let is_set = |cell: Scalar| cell.to_float() != 0.0;
    let found: Vec<usize> =
        (0..).zip(cells(interp, view)?).filter(|&(_, cell)| is_set(cell)).map(|(at, _)| at).collect();
    let along = |axis: usize| {
        let index = |at: usize| at / view.shape()[axis + 1..].iter().product::<usize>() % view.shape()[axis];
        let indices = found.iter().map(|&at| Scalar::from_int(ScalarType::I64, index(at) as i128));
        from_cells(interp, ScalarType::I64, &[found.len()], indices)
    };
    (0..view.shape().len()).map(along).collect()
}
