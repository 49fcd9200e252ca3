//! Solves with the factors of [`Panels`], forward through `L` and then back through `D U`.
//!
//! Each value is used once, so the time goes on fetching them and on the many short loops. Up to [`GROUP`] columns
//! therefore share one loop, and a panel that has no more works on the solution where it lies.

use fajin_script::{Interp, Result};
use fajin_vm::Stop;
use pulp::{Arch, Simd, WithSimd};

use super::analysis::Panel;
use super::panels::Panels;
use super::schedule::{Branch, Part, Schedule};
use crate::memory::{collected, filled};

const GROUP: usize = 4;
/// A sum has so many partials, so that it can be vectorised and still has one order.
const PARTIALS: usize = 4;

#[derive(Clone, Copy)]
enum Pass {
    Forward,
    Back,
}

impl Panels {
    pub fn solve(&self, interp: &mut Interp, right: &[f64]) -> Result<Vec<f64>> {
        let Schedule { length, places, trunk, branches } = &self.analysis.schedule;
        let x = &mut filled(interp, *length, 0.0)?;
        places.iter().zip(right).for_each(|(&place, &value)| x[place as usize] = value);
        let buffers = &mut filled(interp, self.analysis.tallest * branches.len().max(1), 0.0)?;
        self.pass_branches(interp, Pass::Forward, x, buffers)?;
        stand_ins(branches).for_each(|(own, in_trunk)| x[in_trunk] += x[own]);
        trunk.iter().for_each(|part| self.pass(part, Pass::Forward, x, buffers, interp.stop_flag()));
        trunk.iter().rev().for_each(|part| self.pass(part, Pass::Back, x, buffers, interp.stop_flag()));
        stand_ins(branches).for_each(|(own, in_trunk)| x[own] = x[in_trunk]);
        self.pass_branches(interp, Pass::Back, x, buffers)?;
        collected(interp, places.iter().map(|&place| x[place as usize]))
    }

    /// It also reports a stop that came earlier.
    fn pass_branches(&self, interp: &mut Interp, pass: Pass, mut x: &mut [f64], mut buffers: &mut [f64]) -> Result<()> {
        let (branches, stop) = (&self.analysis.schedule.branches, interp.stop_flag().sibling());
        let shares = branches.iter().rev().map(|Branch { part, stretch, .. }| {
            let rest = x.split_off_mut(stretch.start..).expect("the stretches are in order");
            let buffer = buffers.split_off_mut(..self.analysis.tallest).expect("each branch has a buffer");
            (part, &mut rest[..stretch.len()], buffer)
        });
        if !branches.is_empty() {
            interp.runtime.share_evenly(shares, |(part, x, buffer)| self.pass(part, pass, x, buffer, &stop));
        }
        interp.poll_stop()
    }

    /// A stop leaves it unfinished.
    fn pass(&self, part: &Part, pass: Pass, x: &mut [f64], buffer: &mut [f64], stop: &Stop) {
        Arch::new().dispatch(Job { panels: self, part, pass, x, buffer, stop });
    }
}

/// The place of each, and that of the unknown which it stands for.
fn stand_ins(branches: &[Branch]) -> impl Iterator<Item = (usize, usize)> {
    branches.iter().flat_map(|Branch { part, stretch, outer_places }| {
        (stretch.start + part.places.end..).zip(outer_places.iter().map(|&place| place as usize))
    })
}

/// pulp compiles it once for each instruction set.
struct Job<'a> {
    panels: &'a Panels,
    part: &'a Part,
    pass: Pass,
    x: &'a mut [f64],
    /// The components for the rows of one wide panel.
    buffer: &'a mut [f64],
    stop: &'a Stop,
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
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self { panels, part, pass, x, buffer, stop } = self;
        let ([lower, upper], goes_on) = (panels.factors(), |_: &usize| stop.reason().is_none());
        let (mut places, mut rows) = (part.places.clone(), &part.below[..]);
        match pass {
            Pass::Forward => {
                for number in part.panels.clone().take_while(goes_on) {
                    let panel = panels.analysis.panel(number);
                    let below = rows.split_off(..panel.below.len()).expect("each panel has its rows");
                    forward(lower, &Panel { first_column: places.start, below, ..panel }, x, buffer);
                    places.start += panel.width;
                }
            }
            Pass::Back => {
                for number in part.panels.clone().rev().take_while(goes_on) {
                    let panel = panels.analysis.panel(number);
                    let below = rows.split_off(rows.len() - panel.below.len()..).expect("each panel has its rows");
                    places.end -= panel.width;
                    let pivots = &panels.pivots[panel.columns()];
                    back(upper, pivots, &Panel { first_column: places.end, below, ..panel }, x, buffer);
                }
            }
        }
    }
}

#[inline(always)]
fn forward(lower: &[f64], panel: &Panel, x: &mut [f64], buffer: &mut [f64]) {
    if panel.width <= GROUP {
        return with_group!(lower, panel, 0, |group| group.forward_in_place(panel, x));
    }
    let own = gather(panel, x, buffer);
    for first in (0..panel.width).step_by(GROUP) {
        with_group!(lower, panel, first, |group| group.forward(&mut own[first..]));
    }
    x[panel.columns()].copy_from_slice(&own[..panel.width]);
    panel.below.iter().zip(&own[panel.width..]).for_each(|(&row, &value)| x[row as usize] = value);
}

#[inline(always)]
fn back(upper: &[f64], pivots: &[f64], panel: &Panel, x: &mut [f64], buffer: &mut [f64]) {
    if panel.width <= GROUP {
        return with_group!(upper, panel, 0, |group| group.back_in_place(panel, pivots, x));
    }
    let own = gather(panel, x, buffer);
    for first in (0..panel.width).step_by(GROUP).rev() {
        with_group!(upper, panel, first, |group| group.back(&pivots[first..], &mut own[first..]));
    }
    x[panel.columns()].copy_from_slice(&own[..panel.width]);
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
        // Were the sums' use in sight, the optimiser would give each column a lane, and transpose the cells for that.
        let (sums, mut known) = (std::hint::black_box(sums), [0.0; N]);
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
