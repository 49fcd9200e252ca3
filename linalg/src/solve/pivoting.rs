//! Factors `L U` with rows exchanged, by the method of Gilbert and Peierls (1988), pruned as Eisenstat and Liu (1993) do.
//!
//! It is stable for any matrix, but slower than [`super::panels`], as it finds its structure column by column.

use std::ops::Range;

use fajin_script::{Interp, Result};

use super::NONE;
use super::ordering::Ordering;
use super::vector::largest;
use crate::matrix::Matrix;
use crate::memory::{collected, filled, reserve, with_room};

/// Each column is a stretch of `entries`.
struct Columns {
    starts: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl Columns {
    fn new(interp: &Interp, count: usize) -> Result<Self> {
        let mut starts = with_room(interp, count + 1)?;
        starts.push(0);
        Ok(Self { starts, entries: Vec::new() })
    }

    fn span(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    fn push(&mut self, interp: &Interp, most: usize, entries: impl Iterator<Item = (u32, f64)>) -> Result<()> {
        reserve(interp, &mut self.entries, most)?;
        self.entries.extend(entries);
        self.starts.push(self.entries.len());
        Ok(())
    }

    fn subtract(&self, column: usize, factor: f64, from: &mut [f64]) {
        self.entries[self.span(column)].iter().for_each(|&(row, value)| from[row as usize] -= factor * value);
    }
}

/// Both factors number their rows as the matrix does, and leave out their diagonals.
pub struct Pivoted {
    /// Each row is first divided by its largest entry, so that pivots can be compared.
    row_scales: Vec<f64>,
    /// For each step.
    unknowns: Vec<u32>,
    pivots: Vec<(u32, f64)>,
    lower: Columns,
    upper: Columns,
}

impl Pivoted {
    /// None if the matrix is singular: some column has no pivot above the share `null` of its largest entry.
    pub fn of(interp: &Interp, matrix: &Matrix, null: f64) -> Result<Option<Self>> {
        let (size, columns) = (matrix.shape()[0], matrix.transposed(interp)?);
        let scale = |row| largest(matrix.row(row).map(|entry| entry.1)).max(f64::MIN_POSITIVE);
        let row_scales = collected(interp, (0..size).map(scale))?;
        let unknowns = Ordering::Colamd.apply(interp, &columns.pattern)?.unknowns;
        let (mut lower, mut upper) = (Columns::new(interp, size)?, Columns::new(interp, size)?);
        let (mut pivots, mut x) = (with_room(interp, size)?, filled(interp, size, 0.0)?);
        let mut search = Search::new(interp, size)?;
        for &unknown in &unknowns {
            columns.row(unknown as usize).for_each(|(row, value)| x[row] = value / row_scales[row]);
            let least = null * largest(columns.row(unknown as usize).map(|(row, _)| x[row]));
            search.reach(&lower, columns.pattern.row(unknown as usize));
            for &row in search.taken.iter().rev() {
                interp.poll_stop()?;
                lower.subtract(search.steps[row as usize] as usize, x[row as usize], &mut x);
            }
            let entry = |&row: &u32| (row, x[row as usize]);
            let best = search.free.iter().map(entry).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
            let Some((pivot_row, pivot)) = best.filter(|(_, pivot)| pivot.abs() > least) else { return Ok(None) };
            let others = search.free.iter().filter(|&&row| row != pivot_row).map(entry);
            lower.push(interp, search.free.len(), others.map(|(row, value)| (row, value / pivot)))?;
            upper.push(interp, search.taken.len(), search.taken.iter().map(entry))?;
            pivots.push((pivot_row, pivot));
            search.free.iter().chain(&search.taken).for_each(|&row| x[row as usize] = 0.0);
            search.take(&mut lower, pivot_row);
        }
        Ok(Some(Self { row_scales, unknowns, pivots, lower, upper }))
    }

    pub fn solve(&self, interp: &Interp, right: &[f64]) -> Result<Vec<f64>> {
        let mut rest = collected(interp, right.iter().zip(&self.row_scales).map(|(value, scale)| value / scale))?;
        for (step, &(row, _)) in self.pivots.iter().enumerate() {
            interp.poll_stop()?;
            self.lower.subtract(step, rest[row as usize], &mut rest);
        }
        let mut solution = filled(interp, rest.len(), 0.0)?;
        for (step, &(row, pivot)) in self.pivots.iter().enumerate().rev() {
            interp.poll_stop()?;
            let value = rest[row as usize] / pivot;
            solution[self.unknowns[step] as usize] = value;
            self.upper.subtract(step, value, &mut rest);
        }
        Ok(solution)
    }
}

/// Finds the rows of the next column of the factors, by a depth-first search through the columns of `L`.
struct Search {
    /// The step at which each row was the pivot's.
    steps: Vec<u32>,
    /// The last step that reached each row.
    visitors: Vec<u32>,
    /// For each column of `L`, where the entries that a search needs end, once it has been pruned.
    pruned_ends: Vec<Option<usize>>,
    path: Vec<(u32, Range<usize>)>,
    /// The rows that were reached and have had a pivot. Each follows those that it changes.
    taken: Vec<u32>,
    /// The other rows that were reached.
    free: Vec<u32>,
}

impl Search {
    fn new(interp: &Interp, size: usize) -> Result<Self> {
        let (steps, visitors) = (filled(interp, size, NONE)?, filled(interp, size, NONE)?);
        let (taken, free) = (with_room(interp, size)?, with_room(interp, size)?);
        Ok(Self { steps, visitors, pruned_ends: with_room(interp, size)?, path: Vec::new(), taken, free })
    }

    fn reach(&mut self, lower: &Columns, rows: &[u32]) {
        self.taken.clear();
        self.free.clear();
        for &row in rows {
            self.visit(lower, row);
            while let Some((row, rest)) = self.path.last_mut() {
                match rest.next() {
                    Some(at) => self.visit(lower, lower.entries[at].0),
                    None => {
                        self.taken.push(*row);
                        self.path.pop();
                    }
                }
            }
        }
    }

    fn visit(&mut self, lower: &Columns, row: u32) {
        let now = self.pruned_ends.len() as u32;
        match self.steps[row as usize] {
            _ if std::mem::replace(&mut self.visitors[row as usize], now) == now => {}
            NONE => self.free.push(row),
            step => {
                let Range { start, end } = lower.span(step as usize);
                self.path.push((row, start..self.pruned_ends[step as usize].unwrap_or(end)));
            }
        }
    }

    /// Ends a step. An earlier column that changed this one, and has its pivot's row, now leads to its own free rows
    /// by way of this one. So those move to its end, where no search looks.
    fn take(&mut self, lower: &mut Columns, pivot_row: u32) {
        self.steps[pivot_row as usize] = self.pruned_ends.len() as u32;
        self.pruned_ends.push(None);
        for step in self.taken.iter().map(|&row| self.steps[row as usize] as usize) {
            let span = lower.span(step);
            let entries = &mut lower.entries[span.clone()];
            if self.pruned_ends[step].is_none() && entries.iter().any(|entry| entry.0 == pivot_row) {
                let mut kept = 0;
                for at in 0..entries.len() {
                    if self.steps[entries[at].0 as usize] != NONE {
                        entries.swap(kept, at);
                        kept += 1;
                    }
                }
                self.pruned_ends[step] = Some(span.start + kept);
            }
        }
    }
}
