//! Solves with the factors of [`Panels`], forward through `L` and then back through `D U`.
//!
//! Each value is used once, so the time goes on fetching them and on the many short loops. Up to [`GROUP`] columns
//! therefore share one loop, and a panel that has no more works on the solution where it lies.

use fajin_script::{Interp, Result};
use pulp::{Arch, Simd, WithSimd};

use super::analysis::Panel;
use super::panels::Panels;
use crate::memory::{collected, filled};

const GROUP: usize = 4;
/// A sum has so many partials, so that it can be vectorised and still has one order.
const PARTIALS: usize = 4;

impl Panels {
    pub fn solve(&self, interp: &Interp, right: &[f64]) -> Result<Vec<f64>> {
        let order = &self.analysis.order;
        let mut x = collected(interp, order.unknowns.iter().map(|&unknown| right[unknown as usize]))?;
        let mut buffer = filled(interp, self.analysis.tallest, 0.0)?;
        Arch::new().dispatch(Job { interp, panels: self, x: &mut x, buffer: &mut buffer })?;
        collected(interp, order.steps.iter().map(|&step| x[step as usize]))
    }
}

/// pulp compiles it once for each instruction set.
struct Job<'a> {
    interp: &'a Interp,
    panels: &'a Panels,
    x: &'a mut [f64],
    /// The components for the rows of one wide panel.
    buffer: &'a mut [f64],
}

/// Binds `$group` to the columns of a panel from `$first` on, as many as a [`Group`] takes.
macro_rules! with_group {
    ($values:expr, $panel:expr, $first:expr, |$group:ident| $work:expr) => {
        with_group!($values, $panel, $first, |$group| $work, 1 => 1, 2 => 2, 3 => 3, _ => GROUP)
    };
    ($values:expr, $panel:expr, $first:expr, |$group:ident| $work:expr, $($left:pat => $count:expr),*) => {
        match $panel.width - $first {
            $($left => {
                let $group = Group::<{ $count }>::of($values, $panel, $first);
                $work
            })*
        }
    };
}

impl WithSimd for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Result<()> {
        let Self { interp, panels, x, buffer } = self;
        let [lower, upper] = panels.factors();
        for number in 0..panels.analysis.panel_count() {
            interp.poll_stop()?;
            let panel = &panels.analysis.panel(number);
            if panel.width <= GROUP {
                with_group!(lower, panel, 0, |group| group.forward_in_place(panel, x));
                continue;
            }
            let own = gather(panel, x, buffer);
            for first in (0..panel.width).step_by(GROUP) {
                with_group!(lower, panel, first, |group| group.forward(&mut own[first..]));
            }
            x[panel.columns()].copy_from_slice(&own[..panel.width]);
            panel.below.iter().zip(&own[panel.width..]).for_each(|(&row, &value)| x[row as usize] = value);
        }
        for number in (0..panels.analysis.panel_count()).rev() {
            interp.poll_stop()?;
            let panel = &panels.analysis.panel(number);
            let pivots = &panels.pivots[panel.columns()];
            if panel.width <= GROUP {
                with_group!(upper, panel, 0, |group| group.back_in_place(panel, pivots, x));
                continue;
            }
            let own = gather(panel, x, buffer);
            for first in (0..panel.width).step_by(GROUP).rev() {
                with_group!(upper, panel, first, |group| group.back(&pivots[first..], &mut own[first..]));
            }
            x[panel.columns()].copy_from_slice(&own[..panel.width]);
        }
        Ok(())
    }
}

#[inline(always)]
fn gather<'a>(panel: &Panel, x: &[f64], buffer: &'a mut [f64]) -> &'a mut [f64] {
    buffer[..panel.width].copy_from_slice(&x[panel.columns()]);
    buffer[panel.width..].iter_mut().zip(panel.below).for_each(|(cell, &row)| *cell = x[row as usize]);
    &mut buffer[..panel.height()]
}

/// `N` neighbouring columns of a panel.
struct Group<'a, const N: usize> {
    /// Their rows that are also their columns.
    square: [&'a [f64]; N],
    /// All their later rows.
    rest: [&'a [f64]; N],
}

impl<'a, const N: usize> Group<'a, N> {
    #[inline(always)]
    fn of(values: &'a [f64], panel: &Panel, first: usize) -> Self {
        let mut group = Self { square: [&[]; N], rest: [&[]; N] };
        for column in 0..N {
            let cells = &values[panel.place(first, first + column)..][..panel.height() - first];
            (group.square[column], group.rest[column]) = cells.split_at(N);
        }
        group
    }

    /// Finishes its own unknowns, with which `x` starts, and gives them.
    #[inline(always)]
    fn forward_in_square(&self, x: &mut [f64]) -> [f64; N] {
        let own = x.first_chunk_mut::<N>().expect("each column has an unknown");
        for column in 0..N {
            for row in column + 1..N {
                own[row] -= self.square[column][row] * own[column];
            }
        }
        *own
    }

    #[inline(always)]
    fn row_times(&self, row: usize, own: [f64; N]) -> f64 {
        (1..N).fold(self.rest[0][row] * own[0], |sum, column| sum + self.rest[column][row] * own[column])
    }

    /// `x` has a component for each of its rows.
    #[inline(always)]
    fn forward(&self, x: &mut [f64]) {
        let (own, later) = (self.forward_in_square(x), &mut x[N..][..self.rest[0].len()]);
        for (row, cell) in later.iter_mut().enumerate() {
            *cell -= self.row_times(row, own);
        }
    }

    /// For a whole panel.
    #[inline(always)]
    fn forward_in_place(&self, panel: &Panel, x: &mut [f64]) {
        let own = self.forward_in_square(&mut x[panel.first_column..]);
        for (row, &step) in panel.below[..self.rest[0].len()].iter().enumerate() {
            x[step as usize] -= self.row_times(row, own);
        }
    }

    /// `known` is what the later rows add to each of its unknowns.
    #[inline(always)]
    fn back_in_square(&self, mut known: [f64; N], pivots: &[f64], x: &mut [f64]) {
        for column in (0..N).rev() {
            let own = if pivots[column] == 0.0 { 0.0 } else { x[column] / pivots[column] - known[column] };
            (0..column).for_each(|earlier| known[earlier] += self.square[earlier][column] * own);
            x[column] = own;
        }
    }

    /// It goes from the last row, as the pass goes through the factor, so that the CPU can fetch ahead.
    #[inline(always)]
    fn back(&self, pivots: &[f64], x: &mut [f64]) {
        let (chunks, last) = x[N..][..self.rest[0].len()].as_chunks::<PARTIALS>();
        let mut sums = [[0.0; PARTIALS]; N];
        for (number, later) in chunks.iter().enumerate().rev() {
            for (sums, column) in sums.iter_mut().zip(self.rest) {
                let cells = column.as_chunks::<PARTIALS>().0[number];
                (0..PARTIALS).for_each(|lane| sums[lane] += cells[lane] * later[lane]);
            }
        }
        let mut known = [0.0; N];
        known.iter_mut().zip(sums).for_each(|(known, [a, b, c, d])| *known = (a + c) + (b + d));
        (chunks.len() * PARTIALS..).zip(last).for_each(|(row, &later)| self.add_row(row, later, &mut known));
        self.back_in_square(known, pivots, x);
    }

    #[inline(always)]
    fn back_in_place(&self, panel: &Panel, pivots: &[f64], x: &mut [f64]) {
        let mut known = [0.0; N];
        for (row, &step) in panel.below[..self.rest[0].len()].iter().enumerate().rev() {
            self.add_row(row, x[step as usize], &mut known);
        }
        self.back_in_square(known, pivots, &mut x[panel.first_column..]);
    }

    #[inline(always)]
    fn add_row(&self, row: usize, factor: f64, sums: &mut [f64; N]) {
        sums.iter_mut().zip(self.rest).for_each(|(sum, column)| *sum += column[row] * factor);
    }
}
