//! Chooses a factorisation, and holds each solution to its residual.

use std::sync::Arc;

use fajin_script::{Interp, Result};

use super::analysis::Analysis;
use super::panels::Panels;
use super::pivoting::Pivoted;
use super::vector::{add_scaled, is_finite, largest, norm};
use super::{Failure, Ordering};
use crate::matrix::Matrix;
use crate::memory::collected;

/// A residual above this share of the right-hand side means that there is no solution.
const WORST_RESIDUAL: f64 = 1e-3;
/// One above this is worth refining, if the solution's own precision is finer.
const GOOD_RESIDUAL: f64 = 1e-10;
const REFINEMENTS: usize = 3;
/// The most backward error that factors with diagonal pivots may have. Refinement removes that much.
const STABLE: f64 = 1e-8;
/// Two entries that mirror each other may differ by this share of the larger diagonal entry, from rounding.
const ASYMMETRY: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Llt,
    Ldlt,
    Lu,
}

pub struct Solver {
    method: Method,
    ordering: Ordering,
    analysis: Option<Arc<Analysis>>,
}

/// A matrix as a method reads it.
pub struct System {
    matrix: Arc<Matrix>,
    /// An entry above the diagonal that is left unread, though it differs from its mirror image.
    pub ignored: Option<[usize; 2]>,
}

impl System {
    pub fn size(&self) -> usize {
        self.matrix.shape()[0]
    }
}

pub struct Factored {
    matrix: Arc<Matrix>,
    factors: Factors,
}

enum Factors {
    Panels(Panels),
    Pivoted(Pivoted),
}

impl Solver {
    pub fn new(method: Method, ordering: Ordering) -> Self {
        Self { method, ordering, analysis: None }
    }

    /// The matrix must be square. As in Taichi, LLT and LDLT read only its lower triangle.
    pub fn read(&self, interp: &Interp, matrix: Arc<Matrix>) -> Result<System> {
        if self.method == Method::Lu {
            return Ok(System { matrix, ignored: None });
        }
        let mut ignored = None;
        let mirrored = matrix.merged(interp, &matrix.transposed(interp)?, |[row, column], [own, image]| {
            if row < column && own != image {
                let scale = largest([matrix.get([row; 2]), matrix.get([column; 2])]);
                let differs = own.is_some_and(|own| (own - image.unwrap_or(0.0)).abs() > ASYMMETRY * scale);
                ignored = ignored.or(differs.then_some([row, column]));
            }
            if row < column { image } else { own }
        })?;
        Ok(System { matrix: Arc::new(mirrored), ignored })
    }

    /// It keeps the analysis if the pattern is that of the last call. LU gets none if a row has entries but none on the
    /// diagonal: rows must then be exchanged, and the factors of `A + Aᵀ` could be far larger than those of `A`.
    pub fn analyse(&mut self, interp: &Interp, System { matrix, .. }: &System) -> Result<()> {
        let (pattern, is_symmetric) = (&matrix.pattern, self.method != Method::Lu);
        self.analysis.take_if(|analysis| analysis.pattern != *pattern);
        let misses_diagonal = |row| !pattern.row(row).is_empty() && !pattern.row(row).contains(&(row as u32));
        if self.analysis.is_none() && (is_symmetric || !(0..pattern.width).any(misses_diagonal)) {
            self.analysis = Some(Arc::new(Analysis::of(interp, pattern, self.ordering, is_symmetric)?));
        }
        Ok(())
    }

    pub fn factorise(&mut self, interp: &mut Interp, system: System) -> Result<Result<Factored, Failure>> {
        self.analyse(interp, &system)?;
        let matrix = system.matrix;
        if !is_finite(&matrix.values) {
            return Ok(Err(Failure::MatrixNotFinite));
        }
        let factors = match self.with_diagonal_pivots(interp, &matrix)? {
            Some(panels) => Ok(Factors::Panels(panels)),
            None if self.method == Method::Llt => Err(Failure::NotPositiveDefinite),
            None => Pivoted::of(interp, &matrix, null_share(&matrix))?.map(Factors::Pivoted).ok_or(Failure::Singular),
        };
        Ok(factors.map(|factors| Factored { matrix, factors }))
    }

    /// None if those do not serve.
    fn with_diagonal_pivots(&self, interp: &mut Interp, matrix: &Matrix) -> Result<Option<Panels>> {
        let Some(analysis) = &self.analysis else { return Ok(None) };
        let (null, is_llt) = (null_share(matrix), self.method == Method::Llt);
        // For LLT a negative pivot would end the matter, so it gets the benefit of more doubt.
        let negative = null + if is_llt { (matrix.shape()[0] as f64).sqrt() * matrix.precision.epsilon() } else { 0.0 };
        let panels = Panels::of(interp, analysis, matrix, -negative..null)?;
        let all = |test: fn(f64) -> bool| panels.pivots.iter().all(|&pivot| pivot.is_finite() && test(pivot));
        let is_definite = analysis.is_symmetric && (all(|pivot| pivot > 0.0) || all(|pivot| pivot < 0.0));
        let allowed = if panels.pivots.contains(&0.0) { STABLE + 4.0 * negative } else { STABLE };
        let is_usable = (!is_llt || all(|pivot| pivot >= 0.0))
            && (is_definite || solves_a_sample(interp, matrix, &panels, allowed)?);
        Ok(is_usable.then_some(panels))
    }
}

/// How much of a pivot that should be zero may be left by the rounding of the entries, and by that of each step.
fn null_share(matrix: &Matrix) -> f64 {
    const MARGIN: usize = 64;
    2.0 * matrix.precision.epsilon() + (matrix.shape()[0] + MARGIN) as f64 * f64::EPSILON
}

/// Tries the factors on a system that has a solution, and measures each row's residual against that row's terms.
fn solves_a_sample(interp: &mut Interp, matrix: &Matrix, panels: &Panels, allowed: f64) -> Result<bool> {
    const IRRATIONAL: f64 = std::f64::consts::SQRT_2;
    let sample = collected(interp, (0..matrix.shape()[0]).map(|row| 1.0 + (row as f64 * IRRATIONAL).fract()))?;
    let right = collected(interp, matrix.times(&sample))?;
    let solution = panels.solve(interp, &right)?;
    let residual = matrix.residual(interp, &solution, &right)?;
    let terms = |row| matrix.row(row).map(|(column, value)| value.abs() * sample[column]).sum::<f64>();
    Ok(residual.iter().enumerate().all(|(row, error)| error.abs() <= allowed * terms(row)))
}

impl Factored {
    /// If it is, some right-hand sides still have solutions.
    pub fn is_singular(&self) -> bool {
        matches!(&self.factors, Factors::Panels(panels) if panels.pivots.contains(&0.0))
    }

    pub fn solve(&self, interp: &mut Interp, right: &[f64]) -> Result<Result<Vec<f64>, Failure>> {
        if !is_finite(right) {
            return Ok(Err(Failure::VectorNotFinite));
        }
        let scale = norm(right).max(f64::MIN_POSITIVE);
        let measured = |solution: Vec<f64>, interp: &Interp| {
            let residual = self.matrix.residual(interp, &solution, right);
            residual.map(|residual| (norm(&residual) / scale, residual, solution))
        };
        let (mut error, mut residual, mut solution) = measured(self.substitute(interp, right)?, interp)?;
        for _ in 0..REFINEMENTS {
            if error <= GOOD_RESIDUAL.max(self.matrix.precision.epsilon()) {
                break;
            }
            let mut refined = self.substitute(interp, &residual)?;
            add_scaled(&mut refined, 1.0, &solution);
            match measured(refined, interp)? {
                better if better.0 < error / 2.0 => (error, residual, solution) = better,
                _ => break,
            }
        }
        Ok(match error {
            _ if !is_finite(&solution) => Err(Failure::Overflow),
            ..=WORST_RESIDUAL => Ok(solution),
            _ => Err(Failure::Inaccurate(error)),
        })
    }

    fn substitute(&self, interp: &mut Interp, right: &[f64]) -> Result<Vec<f64>> {
        match &self.factors {
            Factors::Panels(panels) => panels.solve(interp, right),
            Factors::Pivoted(pivoted) => pivoted.solve(interp, right),
        }
    }
}
