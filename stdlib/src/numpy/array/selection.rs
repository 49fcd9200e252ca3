//! The cells that index arrays and masks pick.

use fajin_script::python::value::{Slice, Value};
use fajin_script::taichi::views::{skipped_axes, subscript, to_cell};
use fajin_script::{Interp, Result, bail, error, limits};
use fajin_vm::ScalarType::{I64, U1, U64};
use fajin_vm::bulk::{Function, Order};
use fajin_vm::storage::View;
use fajin_vm::{AlgorithmError, Operand, Runtime, Scalar};

use super::{Contents, NumpyArray, common_shape, to_real_view};

pub(super) struct Selection {
    /// With the indexed axes first.
    whole: NumpyArray,
    /// Which axes those were.
    axes: Order,
    /// They have one shape.
    indices: Vec<View>,
    /// How many of the other axes come before those of the indices in the result.
    leading: usize,
}

impl Selection {
    pub fn new(interp: &mut Interp, array: &NumpyArray, given: &[Value]) -> Result<Self> {
        if let Some(flat) = Self::of_mask_alone(interp, array, given)? {
            return Ok(flat);
        }
        // Each index array stands for a whole axis at first. A mask is one index array for each of its axes.
        let (mut basic, mut arrays) = (Vec::new(), Vec::new());
        for part in given {
            limits::check_axes(arrays.len())?;
            if part.is_none() || part.is_ellipsis() || part.downcast::<Slice>().is_some() {
                basic.push(part.clone());
                continue;
            }
            // A single boolean is a mask along a new axis.
            let view = to_real_view(interp, part, "index")?;
            let is_flag = view.ty() == U1 && view.shape().is_empty();
            for (array, mask_extent) in index_arrays(interp, part, if is_flag { view.with_axis(0) } else { view })? {
                arrays.push((basic.len(), array, mask_extent));
                basic.push(if is_flag { Value::None } else { Value::object(Slice(Default::default())) });
            }
        }
        let (rank, skipped) = (array.shape().len(), skipped_axes(&basic, array.shape().len())?);
        let axis_of = |part: usize| basic[..part].iter().map(|p| if p.is_ellipsis() { skipped } else { 1 }).sum();
        let axes: Order = arrays.iter().map(|array| axis_of(array.0)).collect();
        let basic = Value::tuple(basic.iter().cloned());
        let part = array.try_viewed(|view| subscript(view, rank, &basic).map(|(part, _)| part))?;
        for (&axis, (.., mask_extent)) in axes.iter().zip(&arrays) {
            let extent = part.shape()[axis];
            if let Some(found) = mask_extent.filter(|&found| found != extent) {
                bail!(IndexError, "a mask of size {found} does not match axis {axis}, which has size {extent}");
            }
        }
        let shape = common_shape(arrays.iter().map(|array| array.1.shape()))
            .map_err(|error| error!(IndexError, "the index arrays do not match: {}", error.message()))?;
        limits::check_axes(shape.len() + part.shape().len() - axes.len())?;
        let indices = arrays.iter().filter_map(|array| array.1.broadcast_to(&shape)).collect();
        let others = (0..part.shape().len()).filter(|axis| !axes.contains(axis));
        let order = Order::from_iter(axes.iter().copied().chain(others));
        let leading = if arrays.windows(2).all(|pair| pair[0].0 + 1 == pair[1].0) { axes[0] } else { 0 };
        Ok(Self { whole: part.viewed(|view| view.permuted(&order)), axes, indices, leading })
    }

    /// Where the axes of a mask run on from each other, one index array does for them all.
    fn of_mask_alone(interp: &mut Interp, array: &NumpyArray, given: &[Value]) -> Result<Option<Self>> {
        let Some(mask) = (if let [index] = given { leading_mask(array, index) } else { None }) else { return Ok(None) };
        let shape = [&[mask.len()], &array.shape()[mask.shape().len()..]].concat();
        let Ok(whole) = array.try_viewed(|view| view.reshaped(&shape).ok_or(())) else { return Ok(None) };
        let indices = vec![interp.bulk(|runtime| runtime.positions_of_nonzero(mask))?];
        Ok(Some(Self { whole, axes: Order::from_elem(0, 1), indices, leading: 0 }))
    }

    /// The result's shape with the axes of the indices first, which is how it lies in memory.
    fn stored_shape(&self) -> Vec<usize> {
        [self.indices[0].shape(), &self.whole.shape()[self.indices.len()..]].concat()
    }

    /// The axes of the result, as they lie in memory.
    fn order(&self) -> Order {
        let mut order = Order::from_iter(0..self.stored_shape().len());
        order[..self.leading + self.indices[0].shape().len()].rotate_left(self.leading);
        order
    }

    pub fn shape(&self) -> Vec<usize> {
        let mut shape = self.stored_shape();
        shape[..self.leading + self.indices[0].shape().len()].rotate_right(self.leading);
        shape
    }

    pub fn read(&self, interp: &mut Interp) -> Result<NumpyArray> {
        let result = NumpyArray::new(interp, self.whole.dtype(), &self.shape(), &self.order(), Contents::Unset)?;
        for (target, whole) in result.parts().zip(self.whole.parts()) {
            let target = target.permuted(&self.order());
            let stored =
                if result.imaginary.is_some() { interp.unset(target.ty(), target.shape())? } else { target.clone() };
            let rows = self.as_rows(&stored).expect("it is packed");
            self.run(interp, |runtime| runtime.gather(&rows, whole, &self.indices))?;
            if result.imaginary.is_some() {
                interp.copy_cells(&target, &stored)?;
            }
        }
        Ok(result)
    }

    /// The source has the shape of the result, and the type of the whole.
    pub fn write(&self, interp: &mut Interp, source: &NumpyArray) -> Result<()> {
        for (source, whole) in source.parts().zip(self.whole.parts()) {
            let source = source.permuted(&self.order());
            let rows = match self.as_rows(&source) {
                Some(rows) if rows.is_packed_from(1) => rows,
                Some(rows) if rows.strides()[0] == 0 && !rows.is_empty() => {
                    let row = interp.packed_copy(&rows.picked(0, 0), rows.ty())?;
                    row.broadcast_to(rows.shape()).expect("it is one of the rows")
                }
                _ => self.as_rows(&interp.packed_copy(&source, source.ty())?).expect("it is packed"),
            };
            self.run(interp, |runtime| runtime.scatter(whole, &self.indices, &rows))?;
        }
        Ok(())
    }

    fn as_rows(&self, stored: &View) -> Option<View> {
        let block = self.whole.shape()[self.indices.len()..].iter();
        stored.reshaped(&[self.indices[0].len(), block.fold(1, |cells: usize, &extent| cells.saturating_mul(extent))])
    }

    fn run(&self, interp: &mut Interp, work: impl FnOnce(&mut Runtime) -> Result<(), AlgorithmError>) -> Result<()> {
        interp.bulk(|runtime| match work(runtime) {
            Err(AlgorithmError::BadIndex { index, axis, extent }) => {
                Err(AlgorithmError::BadIndex { index, axis: self.axes[axis], extent })
            }
            outcome => outcome,
        })
    }
}

fn leading_mask<'a>(array: &NumpyArray, index: &'a Value) -> Option<&'a View> {
    index.view().filter(|mask| mask.ty() == U1 && !mask.shape().is_empty() && array.shape().starts_with(mask.shape()))
}

/// `array[mask] = number` needs no indices. False, having done nothing, for any other subscript.
pub(super) fn fill_under_mask(interp: &mut Interp, array: &NumpyArray, index: &Value, number: &Value) -> Result<bool> {
    let mask = leading_mask(array, index).filter(|mask| mask.shape() == array.shape() && array.imaginary.is_none());
    let (Some(mask), view) = (mask, &array.view) else { return Ok(false) };
    let operands = [Operand::Array(mask), Operand::Cell(to_cell(number, view.ty())?), Operand::Array(view)];
    interp.bulk(|runtime| runtime.map(Function::Select, view.ty(), view, &operands)).map(|()| true)
}

/// The index arrays that a part of a subscript means, each with the extent of the mask's axis that it came from.
fn index_arrays(interp: &mut Interp, part: &Value, array: View) -> Result<Vec<(View, Option<usize>)>> {
    match array.ty() {
        U1 => Ok(nonzero(interp, &array)?.into_iter().zip(array.shape().iter().copied().map(Some)).collect()),
        ty if ty.is_float() && (!array.is_empty() || part.view().is_some()) => {
            bail!(IndexError, "arrays used as indices must be of integer (or boolean) type")
        }
        _ => Ok(vec![(array, None)]),
    }
}

/// For each axis, the indices of the cells that are not zero.
pub fn nonzero(interp: &mut Interp, view: &View) -> Result<Vec<View>> {
    let mut indices = vec![interp.bulk(|runtime| runtime.positions_of_nonzero(view))?];
    for &extent in view.shape().iter().skip(1).rev() {
        let (rest, along) = (&indices[0], interp.unset(I64, indices[0].shape())?);
        let operands = [Operand::Array(rest), Operand::Cell(Scalar::from_int(U64, extent as i128))];
        interp.bulk(|runtime| runtime.map(Function::Remainder, I64, &along, &operands))?;
        interp.bulk(|runtime| runtime.map(Function::FloorDivide, I64, rest, &operands))?;
        indices.insert(1, along);
    }
    Ok(indices)
}
