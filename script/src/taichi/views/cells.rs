//! Makes arrays, and hands their bulk work to the VM.

use fajin_vm::storage::View;
use fajin_vm::{AlgorithmError, Runtime, Scalar, ScalarType};

use crate::taichi::data::array_error;
use crate::{Interp, Result, error};

/// How many cells go one by one between two polls.
pub const PIECE: usize = 1 << 12;

impl Interp {
    #[inline]
    pub fn bulk<T>(&mut self, work: impl FnOnce(&mut Runtime) -> Result<T, AlgorithmError>) -> Result<T> {
        work(&mut self.runtime).map_err(|error| self.bulk_error(error))
    }

    #[cold]
    fn bulk_error(&self, error: AlgorithmError) -> crate::Error {
        match error {
            AlgorithmError::Interrupted => self.stop_error(),
            AlgorithmError::BadIndex { .. } => error!(IndexError, "{error}"),
            AlgorithmError::Storage(error) => array_error(error),
        }
    }

    /// The source must broadcast to the target's shape.
    pub fn copy_cells(&mut self, target: &View, source: &View) -> Result<()> {
        self.bulk(|runtime| runtime.copy(target, source))
    }

    pub fn packed_copy(&mut self, source: &View, ty: ScalarType) -> Result<View> {
        let copy = self.unset(ty, source.shape())?;
        self.copy_cells(&copy, source).map(|()| copy)
    }
}

/// For a view that is known to be small. The last index is the fastest.
pub fn few_cells(view: &View) -> Result<Vec<Scalar>> {
    let mut cells = Vec::with_capacity(view.len());
    view.read(|cell| cells.push(cell)).map_err(array_error)?;
    Ok(cells)
}

/// Sets the cells of a packed array of one axis to these, cast to its type.
pub(super) fn write_cells(interp: &Interp, line: &View, mut cells: impl Iterator<Item = Scalar>) -> Result<()> {
    let mut next = || cells.next().expect("there are as many cells as the shape has");
    if line.len() <= PIECE {
        return Ok(line.write(next)?);
    }
    (0..line.len()).step_by(PIECE).try_for_each(|first| {
        line.sliced(0, first, 1, PIECE.min(line.len() - first)).write(&mut next)?;
        interp.poll_stop()
    })
}

/// A new array of these cells, cast to its type.
pub fn from_cells(
    interp: &Interp,
    ty: ScalarType,
    shape: &[usize],
    cells: impl IntoIterator<Item = Scalar>,
) -> Result<View> {
    let view = interp.unset(ty, shape)?;
    match view.len() {
        ..=PIECE => write_cells(interp, &view, cells.into_iter())?,
        length => write_cells(interp, &view.reshaped(&[length]).expect("it is packed"), cells.into_iter())?,
    }
    Ok(view)
}
