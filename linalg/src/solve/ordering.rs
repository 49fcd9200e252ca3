//! Orders of elimination that keep the factors sparse.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::sparse::linalg::{amd, colamd};
use faer::sparse::{FaerError, SymbolicSparseColMatRef};
use fajin_script::{Error, Interp, Result, error};

use crate::matrix::{LIMIT, Pattern};
use crate::memory::{filled, refused};

#[derive(Clone, Copy)]
pub enum Ordering {
    /// Approximate minimum degree, on the pattern of `A + Aᵀ`.
    Amd,
    /// The same on that of `AᵀA`, which holds whichever rows are exchanged.
    Colamd,
}

pub struct Permutation {
    /// The unknown that each step eliminates.
    pub unknowns: Vec<u32>,
    /// The step at which each unknown is eliminated.
    pub steps: Vec<u32>,
    /// A bound on the entries of the Cholesky factor, if the method gives one.
    pub fill: Option<usize>,
}

impl Ordering {
    /// Each row of the pattern, which is square, belongs to an unknown.
    pub fn apply(self, interp: &Interp, pattern: &Pattern) -> Result<Permutation> {
        let (size, count) = (pattern.width, pattern.columns.len());
        let (mut unknowns, mut steps) = (filled(interp, size, 0)?, filled(interp, size, 0)?);
        let pattern = as_columns(pattern);
        let fill = match self {
            Self::Amd => with_scratch(interp, amd::order_scratch::<u32>(size, 2 * count), |stack| {
                amd::order(&mut unknowns, &mut steps, pattern, Default::default(), stack)
                    .map(|cost| Some(cost.n_div as usize))
            }),
            Self::Colamd => with_scratch(interp, colamd::order_scratch::<u32>(size, size, count), |stack| {
                colamd::order(&mut unknowns, &mut steps, pattern, Default::default(), stack).map(|()| None)
            }),
        }?;
        Ok(Permutation { unknowns, steps, fill })
    }
}

/// faer keeps columns where we keep rows, so it sees the transpose.
pub fn as_columns(pattern: &Pattern) -> SymbolicSparseColMatRef<'_, u32> {
    SymbolicSparseColMatRef::new_checked(pattern.width, pattern.height(), &pattern.starts, None, &pattern.columns)
}

pub fn with_scratch<T>(
    interp: &Interp,
    needed: StackReq,
    work: impl FnOnce(&mut MemStack) -> Result<T, FaerError>,
) -> Result<T> {
    interp.reserve_bytes(needed.size_bytes())?;
    let mut buffer = MemBuffer::try_new(needed).map_err(|_| refused(needed.size_bytes()))?;
    let result = work(MemStack::new(&mut buffer)).map_err(|error| match error {
        FaerError::IndexOverflow => too_much_fill(),
        _ => error!(MemoryError, "the system refused the memory to analyse a sparse matrix"),
    })?;
    interp.poll().map(|()| result)
}

pub fn too_much_fill() -> Error {
    error!(MemoryError, "the factors of this matrix would have more than {LIMIT} entries")
        .with_help("use `SparseCG`, which needs no factors")
}
