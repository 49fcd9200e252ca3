//! Reads and writes all the cells of an array. Large ones go piece by piece, with a poll between.

use fajin_vm::storage::View;
use fajin_vm::{Scalar, ScalarType};

use crate::{Interp, Result};

/// The most cells of a piece.
const PIECE: usize = 1 << 12;

/// Cuts views of one shape alike, and visits the pieces in the order of their cells.
pub fn each_piece<const N: usize>(
    interp: &Interp,
    views: [&View; N],
    visit: &mut dyn FnMut([&View; N]) -> Result<()>,
) -> Result<()> {
    let mut long_axes = views[0].shape().iter().enumerate().filter(|(_, extent)| **extent > 1);
    let Some((axis, &extent)) = long_axes.next().filter(|_| views[0].len() > PIECE) else {
        return interp.poll().and_then(|()| visit(views));
    };
    [0..extent / 2, extent / 2..extent].into_iter().try_for_each(|half| {
        each_piece(interp, views.map(|view| view.sliced(axis, half.start, 1, half.len())).each_ref(), visit)
    })
}

/// With the last index fastest.
pub fn cells(interp: &Interp, view: &View) -> Result<Vec<Scalar>> {
    let mut cells = Vec::with_capacity(interp.reserve::<Scalar>(view.len())?);
    each_piece(interp, [view], &mut |[piece]| Ok(piece.read(|cell| cells.push(cell))?))?;
    Ok(cells)
}

/// For a view that is known to be small.
pub fn few_cells(view: &View) -> Result<Vec<Scalar>> {
    let mut cells = Vec::with_capacity(view.len());
    view.read(|cell| cells.push(cell))?;
    Ok(cells)
}

pub fn write_cells(view: &View, mut cells: impl Iterator<Item = Scalar>) -> Result<()> {
    Ok(view.write(|| cells.next().expect("there are as many cells as the shape has"))?)
}

/// A new array of these cells, cast to its type.
pub fn from_cells(
    interp: &Interp,
    ty: ScalarType,
    shape: &[usize],
    cells: impl IntoIterator<Item = Scalar>,
) -> Result<View> {
    let (view, mut cells) = (interp.zeros(ty, shape)?, cells.into_iter());
    // Even one cell can take long to compute, as a product's does.
    let mut until_stopped = std::iter::from_fn(|| match interp.runtime.stop.reason() {
        None => cells.next(),
        Some(_) => Some(Scalar::from_int(ty, 0)),
    });
    each_piece(interp, [&view], &mut |[piece]| write_cells(piece, &mut until_stopped))?;
    interp.poll().map(|()| view)
}
