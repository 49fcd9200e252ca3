//! Solves `A x = b`.
//!
//! faer orders the unknowns and finds the structure of the factors. The numbers are computed here, since faer's own
//! factorisations cannot be interrupted, and round differently on each instruction set.

mod analysis;
pub mod direct;
pub mod iterative;
mod ordering;
mod panels;
mod pivoting;
mod schedule;
mod substitution;
mod update;
mod vector;

use std::fmt;

pub use self::ordering::Ordering;

/// Stands for no index.
const NONE: u32 = u32::MAX;

/// Why there is no solution to give.
#[derive(Clone, Copy)]
pub enum Failure {
    MatrixNotFinite,
    VectorNotFinite,
    NotPositiveDefinite,
    Singular,
    Overflow,
    /// Each with the residual, as a share of the right-hand side.
    Inaccurate(f64),
    NotConverged {
        iterations: usize,
        residual: f64,
    },
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::MatrixNotFinite => write!(out, "the matrix has an entry that is infinite or NaN"),
            Self::VectorNotFinite => write!(out, "a vector has an entry that is infinite or NaN"),
            Self::NotPositiveDefinite => write!(out, "the matrix is not positive definite, as LLT needs; try LDLT"),
            Self::Singular => write!(out, "the matrix is singular"),
            Self::Overflow => write!(out, "the solution is too large for its type"),
            Self::Inaccurate(residual) => {
                write!(out, "the matrix is singular or nearly so, and the relative residual is {residual:.1e}")
            }
            Self::NotConverged { iterations, residual } => {
                write!(out, "the relative residual is still {residual:.1e} at iteration {iterations}")
            }
        }
    }
}
