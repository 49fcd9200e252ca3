//! Conjugate gradients, preconditioned by the diagonal.

use fajin_script::{Interp, Result};

use super::Failure;
use super::vector::{add_scaled, dot, is_finite, norm};
use crate::matrix::Matrix;
use crate::memory::{collected, filled};

#[derive(Clone, Copy)]
pub struct Limits {
    pub iterations: usize,
    /// For the residual, as a share of the right-hand side.
    pub tolerance: f64,
}

/// Improves `x`, and says if it falls short.
pub fn conjugate_gradients(
    interp: &Interp,
    matrix: &Matrix,
    right: &[f64],
    x: &mut [f64],
    limits: Limits,
) -> Result<Option<Failure>> {
    let scale = norm(right);
    if !is_finite(&matrix.values) {
        return Ok(Some(Failure::MatrixNotFinite));
    } else if !is_finite(right) || !is_finite(x) {
        return Ok(Some(Failure::VectorNotFinite));
    } else if scale == 0.0 {
        x.fill(0.0);
        return Ok(None);
    }
    let weight = |row| Some(matrix.get([row; 2]).recip()).filter(|weight| weight.is_finite()).unwrap_or(1.0);
    let weights = collected(interp, (0..x.len()).map(weight))?;
    let mut iterations = 0;
    // The residual that the steps carry along drifts from the true one, so only that decides, and the steps may restart.
    loop {
        let mut residual = matrix.residual(interp, x, right)?;
        residual.iter_mut().for_each(|value| *value /= scale);
        let (error, before) = (norm(&residual), iterations);
        if error <= limits.tolerance {
            return Ok(None);
        }
        let (mut direction, mut image) = (filled(interp, x.len(), 0.0)?, filled(interp, x.len(), 0.0)?);
        let mut last_energy = 1.0;
        while iterations < limits.iterations {
            interp.poll_stop()?;
            image.iter_mut().zip(residual.iter().zip(&weights)).for_each(|(cell, (r, weight))| *cell = r * weight);
            let energy = dot(&residual, &image);
            let kept = energy / std::mem::replace(&mut last_energy, energy);
            direction.iter_mut().zip(&image).for_each(|(cell, fresh)| *cell = fresh + kept * *cell);
            image.iter_mut().zip(matrix.times(&direction)).for_each(|(cell, value)| *cell = value);
            let step = energy / dot(&direction, &image);
            if !step.is_normal() {
                break;
            }
            add_scaled(x, step * scale, &direction);
            add_scaled(&mut residual, -step, &image);
            iterations += 1;
            if dot(&residual, &residual).sqrt() <= limits.tolerance {
                break;
            }
        }
        if iterations == before {
            return Ok(Some(Failure::NotConverged { iterations, residual: error }));
        }
    }
}
