//! New arrays from the cells of others.

use fajin_script::taichi::views::{each_piece, few_cells, write_cells};
use fajin_script::{Interp, Result};
use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use super::broadcast;

pub fn map_cells(interp: &Interp, ty: ScalarType, view: &View, map: impl Fn(Scalar) -> Scalar) -> Result<View> {
    let result = interp.zeros(ty, view.shape())?;
    each_piece(interp, [&result, view], &mut |[to, from]| write_cells(to, few_cells(from)?.into_iter().map(&map)))?;
    Ok(result)
}

/// A new array of what `combine` makes of each pair of cells.
pub fn zip_cells(
    interp: &Interp,
    ty: ScalarType,
    operands: &[View; 2],
    combine: impl Fn(Scalar, Scalar) -> Scalar,
) -> Result<View> {
    let operands = broadcast(operands)?;
    let result = interp.zeros(ty, operands[0].shape())?;
    each_piece(interp, [&result, &operands[0], &operands[1]], &mut |[to, left, right]| {
        write_cells(to, few_cells(left)?.into_iter().zip(few_cells(right)?).map(|(a, b)| combine(a, b)))
    })?;
    Ok(result)
}
