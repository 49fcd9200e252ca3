//! A sparse matrix in compressed rows, and its arithmetic.
//!
//! An entry whose value is zero stays, so that a pattern does not change from one step of a simulation to the next.

use std::ops::Range;
use std::sync::Arc;

use fajin_script::{Interp, Result, bail};
use fajin_vm::ScalarType;

use crate::memory::{collected, filled, reserve, with_room};

/// The most rows, columns or entries: kernels index with `i32`, and so does faer.
pub const LIMIT: usize = i32::MAX as usize;

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Single,
    Double,
}

impl Precision {
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::Single => f64::from(value as f32),
            Self::Double => value,
        }
    }

    pub fn epsilon(self) -> f64 {
        match self {
            Self::Single => f32::EPSILON.into(),
            Self::Double => f64::EPSILON,
        }
    }

    pub fn scalar_type(self) -> ScalarType {
        match self {
            Self::Single => ScalarType::F32,
            Self::Double => ScalarType::F64,
        }
    }

    fn wider(self, other: Self) -> Self {
        if self == other { self } else { Self::Double }
    }
}

/// Where the entries are.
#[derive(Clone, PartialEq, Eq)]
pub struct Pattern {
    pub width: usize,
    /// The position of each row's first entry, and then the count of all.
    pub starts: Vec<u32>,
    /// They ascend within a row.
    pub columns: Vec<u32>,
}

impl Pattern {
    pub fn height(&self) -> usize {
        self.starts.len() - 1
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    /// The row and the column of each entry, in order.
    pub fn positions(&self) -> impl Iterator<Item = [usize; 2]> + Clone {
        (0..self.height()).flat_map(|row| self.row(row).iter().map(move |&column| [row, column as usize]))
    }

    pub fn row(&self, row: usize) -> &[u32] {
        &self.columns[self.span(row)]
    }
}

#[derive(Clone)]
pub struct Matrix {
    pub pattern: Arc<Pattern>,
    /// Each has been rounded to the precision.
    pub values: Vec<f64>,
    pub precision: Precision,
}

/// A matrix that is being made, one row after another.
struct Rows {
    pattern: Pattern,
    values: Vec<f64>,
    precision: Precision,
}

impl Rows {
    fn new(interp: &Interp, [height, width]: [usize; 2], precision: Precision, expected: usize) -> Result<Self> {
        let pattern = Pattern { width, starts: with_room(interp, height + 1)?, columns: with_room(interp, expected)? };
        let mut rows = Self { pattern, values: with_room(interp, expected)?, precision };
        rows.pattern.starts.push(0);
        Ok(rows)
    }

    /// The entries come in ascending order, and there are no more than `most`.
    fn push(&mut self, interp: &Interp, most: usize, entries: impl Iterator<Item = (u32, f64)>) -> Result<()> {
        interp.poll_stop()?;
        reserve(interp, &mut self.pattern.columns, most)?;
        reserve(interp, &mut self.values, most)?;
        for (column, value) in entries {
            self.pattern.columns.push(column);
            self.values.push(self.precision.round(value));
        }
        self.pattern.starts.push(check_count(self.values.len())?);
        Ok(())
    }

    fn finish(mut self) -> Matrix {
        self.pattern.columns.shrink_to_fit();
        self.values.shrink_to_fit();
        Matrix { pattern: Arc::new(self.pattern), values: self.values, precision: self.precision }
    }
}

fn check_count(entries: usize) -> Result<u32> {
    if entries > LIMIT {
        bail!(ValueError, "a sparse matrix may have at most {LIMIT} entries");
    }
    Ok(entries as u32)
}

/// A stable counting sort. Gives `place` each item with its position among all, and returns where each row starts.
fn sort_by_row<T>(
    interp: &Interp,
    height: usize,
    items: impl Iterator<Item = (usize, T)> + Clone,
    mut place: impl FnMut(usize, T),
) -> Result<Vec<u32>> {
    let mut starts = filled(interp, height + 1, 0)?;
    items.clone().for_each(|(row, _)| starts[row + 1] += 1);
    let mut count = 0;
    // Each row's start is kept one place late, where it then grows into the start of the next.
    for start in &mut starts[1..] {
        count += std::mem::replace(start, count);
    }
    interp.poll_stop()?;
    items.for_each(|(row, item)| {
        place(starts[row + 1] as usize, item);
        starts[row + 1] += 1;
    });
    Ok(starts)
}

impl Matrix {
    /// The positions must be within the shape. Entries at one position are summed in the order in which they come.
    pub fn from_entries(
        interp: &Interp,
        shape: [usize; 2],
        precision: Precision,
        entries: impl Iterator<Item = ([usize; 2], f64)> + Clone,
    ) -> Result<Self> {
        let count = check_count(entries.clone().count())? as usize;
        let mut by_row = filled(interp, count, (0, 0.0))?;
        let items = entries.map(|([row, column], value)| (row, (column as u32, value)));
        let starts = sort_by_row(interp, shape[0], items, |at, entry| by_row[at] = entry)?;
        let mut rows = Rows::new(interp, shape, precision, count)?;
        for ends in starts.windows(2) {
            let row = &mut by_row[ends[0] as usize..ends[1] as usize];
            row.sort_by_key(|entry| entry.0);
            let sums = row.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum()));
            rows.push(interp, row.len(), sums)?;
        }
        Ok(rows.finish())
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.pattern.height(), self.pattern.width]
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let values = &self.values[self.pattern.span(row)];
        self.pattern.row(row).iter().zip(values).map(|(&column, &value)| (column as usize, value))
    }

    pub fn entries(&self) -> impl Iterator<Item = ([usize; 2], f64)> + Clone {
        (0..self.shape()[0]).flat_map(|row| self.row(row).map(move |(column, value)| ([row, column], value)))
    }

    /// Where the entry is among the values, or else where it would go.
    fn find(&self, [row, column]: [usize; 2]) -> Result<usize, usize> {
        let start = self.pattern.starts[row] as usize;
        self.pattern.row(row).binary_search(&(column as u32)).map(|at| start + at).map_err(|at| start + at)
    }

    pub fn get(&self, position: [usize; 2]) -> f64 {
        self.find(position).map_or(0.0, |at| self.values[at])
    }

    pub fn set(&mut self, interp: &Interp, position @ [row, column]: [usize; 2], value: f64) -> Result<()> {
        let value = self.precision.round(value);
        match self.find(position) {
            Ok(at) => self.values[at] = value,
            Err(at) => {
                check_count(self.values.len() + 1)?;
                let pattern = Arc::make_mut(&mut self.pattern);
                reserve(interp, &mut pattern.columns, 1)?;
                reserve(interp, &mut self.values, 1)?;
                pattern.columns.insert(at, column as u32);
                pattern.starts[row + 1..].iter_mut().for_each(|start| *start += 1);
                self.values.insert(at, value);
            }
        }
        Ok(())
    }

    pub fn transposed(&self, interp: &Interp) -> Result<Self> {
        let ([width, height], count) = (self.shape(), self.values.len());
        let (mut columns, mut values) = (filled(interp, count, 0)?, filled(interp, count, 0.0)?);
        let items = self.entries().map(|([row, column], value)| (column, (row as u32, value)));
        let starts = sort_by_row(interp, height, items, |at, entry| (columns[at], values[at]) = entry)?;
        Ok(Self { pattern: Arc::new(Pattern { width, starts, columns }), values, precision: self.precision })
    }

    pub fn mapped(&self, interp: &Interp, change: impl Fn(f64) -> f64) -> Result<Self> {
        let values = collected(interp, self.values.iter().map(|&value| self.precision.round(change(value))))?;
        Ok(Self { pattern: self.pattern.clone(), values, precision: self.precision })
    }

    /// Goes through the positions at which either of two matrices of one shape has an entry. `combine` gives the entry
    /// of the result there, if it is to have one, as it must where both do.
    pub fn merged(
        &self,
        interp: &Interp,
        other: &Self,
        mut combine: impl FnMut([usize; 2], [Option<f64>; 2]) -> Option<f64>,
    ) -> Result<Self> {
        let precision = self.precision.wider(other.precision);
        if self.pattern == other.pattern {
            let mut values = collected(interp, other.values.iter().copied())?;
            self.entries().enumerate().for_each(|(at, (position, own))| {
                values[at] = precision.round(combine(position, [own, values[at]].map(Some)).unwrap_or(0.0));
            });
            return Ok(Self { pattern: self.pattern.clone(), values, precision });
        }
        let mut rows = Rows::new(interp, self.shape(), precision, self.values.len().max(other.values.len()))?;
        for row in 0..self.shape()[0] {
            let mut sides = [self, other].map(|side| side.row(row).peekable());
            let pairs = std::iter::from_fn(|| {
                let column = sides.iter_mut().filter_map(|side| Some(side.peek()?.0)).min()?;
                Some((column, sides.each_mut().map(|side| Some(side.next_if(|entry| entry.0 == column)?.1))))
            });
            let entries = pairs.filter_map(|(column, pair)| Some((column as u32, combine([row, column], pair)?)));
            rows.push(interp, self.pattern.span(row).len() + other.pattern.span(row).len(), entries)?;
        }
        Ok(rows.finish())
    }

    /// `other` has a row for each column of this.
    pub fn product(&self, interp: &Interp, other: &Self) -> Result<Self> {
        let shape @ [height, width] = [self.shape()[0], other.shape()[1]];
        let mut rows = Rows::new(interp, shape, self.precision.wider(other.precision), self.values.len())?;
        let (mut sums, mut reached) = (filled(interp, width, None)?, with_room(interp, width)?);
        for row in 0..height {
            for (middle, factor) in self.row(row) {
                interp.poll_stop()?;
                for (column, value) in other.row(middle) {
                    let sum = sums[column].get_or_insert_with(|| {
                        reached.push(column as u32);
                        0.0
                    });
                    *sum += factor * value;
                }
            }
            reached.sort_unstable();
            let count = reached.len();
            let entries = reached.drain(..).filter_map(|column| Some((column, sums[column as usize].take()?)));
            rows.push(interp, count, entries)?;
        }
        Ok(rows.finish())
    }

    /// The components of the product with a vector, not rounded.
    pub fn times(&self, vector: &[f64]) -> impl ExactSizeIterator<Item = f64> {
        let Pattern { starts, columns, .. } = &*self.pattern;
        starts.windows(2).map(move |ends| {
            let row = ends[0] as usize..ends[1] as usize;
            let entries = columns[row.clone()].iter().zip(&self.values[row]);
            entries.fold(0.0, |sum, (&column, value)| sum + value * vector[column as usize])
        })
    }

    /// `right - self @ solution`
    pub fn residual(&self, interp: &Interp, solution: &[f64], right: &[f64]) -> Result<Vec<f64>> {
        collected(interp, self.times(solution).zip(right).map(|(found, wanted)| wanted - found))
    }
}
