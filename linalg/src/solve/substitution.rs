//! Solves with factors that lie in panels.
//!
//! Each value is used once, so the time is that of memory. Reading several columns side by side keeps more of it on the way.

use fajin_script::{Interp, Result};
use pulp::{Arch, Simd, WithSimd};

use super::analysis::{Analysis, Panel};
use super::vector::{add_scaled, dot};
use crate::memory::{collected, filled};

const SIDE_BY_SIDE: usize = 4;

/// `L D U`. The values of `U` are those of its transpose.
pub struct Factors<'a> {
    pub lower: &'a [f64],
    /// The unknown of one that is zero is zero too.
    pub pivots: &'a [f64],
    pub upper: &'a [f64],
}

pub fn solve(interp: &Interp, analysis: &Analysis, factors: Factors, right: &[f64]) -> Result<Vec<f64>> {
    let mut x = collected(interp, analysis.order.unknowns.iter().map(|&unknown| right[unknown as usize]))?;
    Arch::new().dispatch(Job { interp, analysis, factors, x: &mut x })?;
    collected(interp, analysis.order.steps.iter().map(|&step| x[step as usize]))
}

/// pulp compiles it once for each instruction set.
struct Job<'a> {
    interp: &'a Interp,
    analysis: &'a Analysis,
    factors: Factors<'a>,
    x: &'a mut [f64],
}

impl WithSimd for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Result<()> {
        let Self { interp, analysis, factors, x } = self;
        let mut buffer = filled(interp, analysis.tallest(), 0.0)?;
        for panel in analysis.panels() {
            interp.poll_stop()?;
            let own = gather(&panel, x, &mut buffer);
            forward(&panel, factors.lower, own);
            panel.rows().zip(own).for_each(|(row, value)| x[row] = *value);
        }
        for panel in analysis.panels().rev() {
            interp.poll_stop()?;
            let own = gather(&panel, x, &mut buffer);
            backward(&panel, &factors, own);
            panel.columns().zip(own).for_each(|(row, value)| x[row] = *value);
        }
        Ok(())
    }
}

/// The components of a vector for the rows of a panel.
#[inline(always)]
fn gather<'a>(panel: &Panel, vector: &[f64], buffer: &'a mut [f64]) -> &'a mut [f64] {
    panel.rows().enumerate().for_each(|(own, row)| buffer[own] = vector[row]);
    &mut buffer[..panel.height()]
}

/// The part of each of some columns that lies under the last of them.
#[inline(always)]
fn under<'a>(panel: &Panel, values: &'a [f64], first: usize) -> [&'a [f64]; SIDE_BY_SIDE] {
    let (top, length) = (first + SIDE_BY_SIDE, panel.height() - first - SIDE_BY_SIDE);
    [0, 1, 2, 3].map(|column| &values[panel.place(top, first + column)..][..length])
}

#[inline(always)]
fn forward(panel: &Panel, values: &[f64], own: &mut [f64]) {
    for first in (0..panel.width).step_by(SIDE_BY_SIDE) {
        let is_full = first + SIDE_BY_SIDE <= panel.width;
        let (near, far) = own.split_at_mut(if is_full { first + SIDE_BY_SIDE } else { panel.height() });
        for column in first..panel.width.min(first + SIDE_BY_SIDE) {
            let (done, rest) = near.split_at_mut(column + 1);
            add_scaled(rest, -done[column], &values[panel.under_diagonal(column)]);
        }
        if is_full {
            let ([a, b, c, d], known) = (under(panel, values, first), [0, 1, 2, 3].map(|column| near[first + column]));
            for ((((cell, a), b), c), d) in far.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                *cell -= (known[0] * a + known[1] * b) + (known[2] * c + known[3] * d);
            }
        }
    }
}

#[inline(always)]
fn backward(panel: &Panel, factors: &Factors, own: &mut [f64]) {
    for first in (0..panel.width).step_by(SIDE_BY_SIDE).rev() {
        let is_full = first + SIDE_BY_SIDE <= panel.width;
        let (near, far) = own.split_at_mut(if is_full { first + SIDE_BY_SIDE } else { panel.height() });
        let sums = if is_full { dots(far, under(panel, factors.upper, first)) } else { [0.0; SIDE_BY_SIDE] };
        for column in (first..panel.width.min(first + SIDE_BY_SIDE)).rev() {
            let under = &factors.upper[panel.under_diagonal(column)][..near.len() - column - 1];
            let (known, pivot) =
                (sums[column - first] + dot(&near[column + 1..], under), factors.pivots[panel.first_column + column]);
            near[column] = if pivot == 0.0 { 0.0 } else { near[column] / pivot - known };
        }
    }
}

/// Each is summed in four partials, so that it can be vectorised and still has one order.
#[inline(always)]
fn dots(vector: &[f64], columns: [&[f64]; SIDE_BY_SIDE]) -> [f64; SIDE_BY_SIDE] {
    let ((fours, rest), mut sums) = (vector.as_chunks::<4>(), [[0.0; 4]; SIDE_BY_SIDE]);
    let in_fours = columns.map(|column| &column.as_chunks::<4>().0[..fours.len()]);
    for (number, four) in fours.iter().enumerate() {
        for (sum, column) in sums.iter_mut().zip(in_fours) {
            for lane in 0..4 {
                sum[lane] += four[lane] * column[number][lane];
            }
        }
    }
    [0, 1, 2, 3].map(|column| sums[column].iter().sum::<f64>() + dot(rest, &columns[column][4 * fours.len()..]))
}
