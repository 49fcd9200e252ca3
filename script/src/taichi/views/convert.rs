//! Between arrays and Python's numbers and lists.

use fajin_vm::bulk::odd_single;
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};
use smallvec::SmallVec;

use super::cells::write_cells;
use super::{PIECE, dtype_name, from_cells, promote};
use crate::python::value::{Range, Value};
use crate::taichi::data::Field;
use crate::{Interp, Result, bail, limits, truncate};

/// An array's own view, copied only to change its type, or a new array of a number or of nested sequences.
pub fn to_view(interp: &mut Interp, value: &Value, ty: Option<ScalarType>) -> Result<View> {
    if let Some(view) = value.view() {
        return match ty {
            Some(ty) if ty != view.ty() => interp.packed_copy(view, ty),
            _ => Ok(view.clone()),
        };
    }
    if let Some(copy) = exported(interp, value)? {
        return to_view(interp, &copy, ty);
    }
    let mut found = Gathered { wanted: ty, ..Gathered::default() };
    found.add(interp, value, 0)?;
    let ty = ty.or(found.ty).unwrap_or(ScalarType::F64);
    if found.arrays.is_empty() {
        return from_cells(interp, ty, &found.shape, found.cells);
    }
    let whole = interp.unset(ty, &found.shape)?;
    let (line, mut cells, mut done) =
        (whole.reshaped(&[whole.len()]).expect("it is packed"), found.cells.into_iter(), 0);
    for (first, array) in found.arrays {
        write_cells(interp, &line.sliced(0, done, 1, first - done), &mut cells)?;
        let place = line.sliced(0, first, 1, array.len()).reshaped(array.shape()).expect("it is packed");
        interp.copy_cells(&place, &array)?;
        done = first + array.len();
    }
    write_cells(interp, &line.sliced(0, done, 1, line.len() - done), cells).map(|()| whole)
}

/// As [`to_view`], for cells that are only read, and at once. A field that is one packed array is not copied.
pub fn view_to_read(interp: &mut Interp, value: &Value) -> Result<View> {
    if let Some(field) = value.downcast::<Field>()
        && let Some(view) = field.stored(interp)?.view(&field.ty).filter(|view| view.is_packed_from(0))
    {
        return Ok(View::clone(view));
    }
    to_view(interp, value, None)
}

/// The array of a field or an ndarray.
fn exported(interp: &mut Interp, value: &Value) -> Result<Option<Value>> {
    let Value::Object(object) = value else { return Ok(None) };
    if let Some(memory) = object.memory() {
        return Ok(Some(interp.array(memory?.view.clone())));
    }
    interp.optional_attribute(value, "to_numpy")?.map(|method| interp.call_with(&method, &[])).transpose()
}

#[derive(Default)]
struct Gathered {
    wanted: Option<ScalarType>,
    ty: Option<ScalarType>,
    shape: SmallVec<[usize; 4]>,
    cells: SmallVec<[Scalar; 4]>,
    /// Each with the count of all the cells before it.
    arrays: Vec<(usize, View)>,
    cells_in_arrays: usize,
}

/// Up to this size, an array among the items is read as numbers are.
const SMALL_ARRAY: usize = 16;

impl Gathered {
    fn add(&mut self, interp: &mut Interp, value: &Value, depth: usize) -> Result<()> {
        interp.poll()?;
        let ty = if let Some(view) = value.view() {
            (depth..).zip(view.shape()).try_for_each(|(axis, &extent)| self.expect_extent(axis, extent))?;
            self.expect_cell(depth + view.shape().len())?;
            if view.len() <= SMALL_ARRAY {
                view.read(|cell| self.cells.push(cell))?;
            } else {
                self.arrays.push((self.cells.len().saturating_add(self.cells_in_arrays), view.clone()));
                self.cells_in_arrays = self.cells_in_arrays.saturating_add(view.len());
            }
            view.ty()
        } else if matches!(value, Value::Tuple(_) | Value::List(_) | Value::Matrix(_))
            || value.downcast::<Range>().is_some()
        {
            let items = interp.collect(value)?;
            self.expect_extent(depth, items.len())?;
            return items.iter().try_for_each(|item| self.add(interp, item, depth + 1));
        } else if let Some(copy) = exported(interp, value)? {
            return interp.deeper(|interp| self.add(interp, &copy, depth));
        } else {
            self.expect_cell(depth)?;
            let ty = self.wanted.unwrap_or_else(|| default_type(value));
            self.cells.push(to_cell(value, ty)?);
            ty
        };
        self.ty = Some(self.ty.filter(|&so_far| so_far != ty).map_or(ty, |so_far| promote(so_far, ty)));
        limits::check_length(self.cells.len()).map(drop)
    }

    fn expect_extent(&mut self, axis: usize, extent: usize) -> Result<()> {
        match self.shape.get(axis) {
            None if axis == limits::ARRAY_AXES => bail!(ValueError, "these sequences nest more than {axis} deep"),
            None if self.ty.is_none() => self.shape.push(extent),
            Some(&known) if known == extent => {}
            _ => bail!(ValueError, "cannot make an array of sequences whose lengths differ along axis {axis}"),
        }
        Ok(())
    }

    fn expect_cell(&self, depth: usize) -> Result<()> {
        if depth != self.shape.len() {
            bail!(ValueError, "cannot make an array of both numbers and sequences along axis {depth}");
        }
        Ok(())
    }
}

pub fn default_type(number: &Value) -> ScalarType {
    match number {
        Value::Bool(_) => ScalarType::U1,
        Value::Float(_) => ScalarType::F64,
        Value::BigInt(_) => ScalarType::U64,
        Value::Typed(number) => number.scalar().ty(),
        _ => ScalarType::I64,
    }
}

/// A Python number must fit, where a cell of another array would wrap.
#[inline]
pub fn to_cell(number: &Value, ty: ScalarType) -> Result<Scalar> {
    if ty == ScalarType::F16 {
        return Ok(Scalar::from_float(ty, odd_single(number.as_float()?).into()));
    }
    let cell = number.to_scalar(ty)?;
    let whole = match *number.untyped() {
        _ if ty.is_float() || ty == ScalarType::U1 => return Ok(cell),
        Value::Float(float) if !float.is_finite() => bail!(ValueError, "cannot convert {float} to an integer"),
        _ if matches!(number, Value::Typed(_)) => return Ok(cell),
        Value::Float(float) => truncate(float)?,
        Value::Int(_) | Value::BigInt(_) => number.clone(),
        _ => return Ok(cell),
    };
    if !Value::from(cell).is(&whole) {
        bail!(OverflowError, "Python integer {} out of bounds for {}", whole.as_big_int()?, dtype_name(ty));
    }
    Ok(cell)
}

pub fn nested_lists(interp: &Interp, view: &View) -> Result<Value> {
    Ok(match *view.shape() {
        [] => Value::of_cell(view.get(&[])?),
        [length] => {
            let mut items = Vec::with_capacity(interp.reserve::<Value>(length)?);
            for first in (0..length).step_by(PIECE) {
                view.sliced(0, first, 1, PIECE.min(length - first)).read(|cell| items.push(Value::of_cell(cell)))?;
                interp.poll()?;
            }
            Value::list(items)
        }
        [rows, ..] => {
            interp.reserve::<Value>(view.len().max(rows))?;
            let rows = (0..rows).map(|row| interp.poll().and_then(|()| nested_lists(interp, &view.picked(0, row))));
            Value::list(rows.collect::<Result<Vec<_>>>()?)
        }
    })
}

/// As Python prints the tuple.
pub fn shape_text(shape: &[usize]) -> String {
    let extents = Vec::from_iter(shape.iter().map(usize::to_string)).join(", ");
    format!("({extents}{})", if shape.len() == 1 { "," } else { "" })
}
