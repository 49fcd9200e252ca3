//! Between arrays and Python's numbers and lists.

use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use super::{cells, dtype_name, from_cells, promote};
use crate::python::value::{Range, Value};
use crate::{Interp, Result, bail, limits};

/// An array's own view, copied only to change its type, or a new array of a number or of nested sequences.
pub fn to_view(interp: &mut Interp, value: &Value, ty: Option<ScalarType>) -> Result<View> {
    if let Some(view) = value.view() {
        return match ty {
            Some(ty) if ty != view.ty() => Ok(view.packed_copy(ty, &interp.budget)?),
            _ => Ok(view.clone()),
        };
    }
    if let Some(copy) = exported(interp, value)? {
        return to_view(interp, &copy, ty);
    }
    let mut found = Gathered { wanted: ty, ..Gathered::default() };
    found.add(interp, value, 0)?;
    from_cells(interp, ty.or(found.ty).unwrap_or(ScalarType::F64), &found.shape, found.cells)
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
    shape: Vec<usize>,
    cells: Vec<Scalar>,
}

impl Gathered {
    fn add(&mut self, interp: &mut Interp, value: &Value, depth: usize) -> Result<()> {
        interp.poll()?;
        let ty = if let Some(view) = value.view() {
            (depth..).zip(view.shape()).try_for_each(|(axis, &extent)| self.expect_extent(axis, extent))?;
            self.expect_cell(depth + view.shape().len())?;
            self.cells.extend(cells(interp, view)?);
            view.ty()
        } else if matches!(value, Value::Tuple(_) | Value::List(_) | Value::Matrix(_))
            || value.downcast::<Range>().is_some()
        {
            let items = interp.collect(value)?;
            self.expect_extent(depth, items.len())?;
            return items.iter().try_for_each(|item| self.add(interp, item, depth + 1));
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
        _ => ScalarType::I64,
    }
}

/// A Python integer must fit, where a cell of another array would wrap.
pub fn to_cell(number: &Value, ty: ScalarType) -> Result<Scalar> {
    let cell = number.to_scalar(ty)?;
    match number {
        _ if ty.is_float() || ty == ScalarType::U1 => {}
        Value::Float(float) if !float.is_finite() => bail!(ValueError, "cannot convert {float} to an integer"),
        Value::Int(_) | Value::BigInt(_) if !Value::from(cell).is(number) => {
            bail!(OverflowError, "Python integer {} out of bounds for {}", number.as_big_int()?, dtype_name(ty))
        }
        _ => {}
    }
    Ok(cell)
}

pub fn cell_value(cell: Scalar) -> Value {
    if cell.ty() == ScalarType::U1 { Value::Bool(cell.word() != 0) } else { cell.into() }
}

pub fn nested_lists(interp: &Interp, view: &View) -> Result<Value> {
    Ok(match *view.shape() {
        [] => cell_value(view.get(&[])?),
        [_] => Value::list(cells(interp, view)?.into_iter().map(cell_value)),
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
