//! Factors `L D U` with the pivots on the diagonal, by the left-looking supernodal method of Ng and Peyton (1993).
//!
//! For a symmetric matrix `U` is `Lᵀ`, and is not kept. Nothing here bounds the growth of the entries: unless the matrix
//! turns out to be definite, the caller must test the factors.

use std::ops::Range;
use std::sync::Arc;

use fajin_script::{Interp, Result};

use super::NONE;
use super::analysis::{Analysis, Panel};
use super::update::{Multiplier, Update};
use super::vector::{add_scaled, largest};
use crate::matrix::Matrix;
use crate::memory::{collected, filled};

/// Up to this many columns of a panel are eliminated one by one. More are halved.
const NARROW: usize = 4;

pub struct Panels {
    pub analysis: Arc<Analysis>,
    /// Those of `L`, and perhaps of `Uᵀ`. Only those under the diagonal mean anything.
    values: Vec<f64>,
    /// Where `Uᵀ` starts.
    upper: usize,
    /// One that could not be told from zero is zero, and so is its unknown in every solution.
    pub pivots: Vec<f64>,
}

impl Panels {
    /// `null` has the pivots that count as zero, as shares of the entries that they started as.
    pub fn of(interp: &Interp, analysis: &Arc<Analysis>, matrix: &Matrix, null: Range<f64>) -> Result<Self> {
        let upper = if analysis.is_symmetric { 0 } else { analysis.value_count() };
        let mut values = filled(interp, upper + analysis.value_count(), 0.0)?;
        for (&place, &value) in analysis.places.iter().zip(&matrix.values).filter(|entry| *entry.0 != NONE) {
            values[place as usize] = value;
        }
        let scale = |&unknown: &u32| match matrix.get([unknown as usize; 2]).abs() {
            0.0 => largest(matrix.row(unknown as usize).map(|entry| entry.1)),
            diagonal => diagonal,
        };
        let scales = collected(interp, analysis.order.unknowns.iter().map(scale))?;
        let mut panels = Self { analysis: analysis.clone(), values, upper, pivots: filled(interp, scales.len(), 0.0)? };
        let multiplier = Multiplier::new(interp, analysis.panels().map(|panel| panel.width).max().unwrap_or(0))?;
        let in_order = collected(interp, 0..analysis.tallest as u32)?;
        Elimination { interp, panels: &mut panels, multiplier, scales, null, in_order }.run(analysis)?;
        Ok(panels)
    }

    /// Where each factor that is kept starts, and where its partner does.
    fn sides(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        [[0, self.upper], [self.upper, 0]].into_iter().take(if self.upper == 0 { 1 } else { 2 })
    }

    /// The values of `L` and of `Uᵀ`.
    pub fn factors(&self) -> [&[f64]; 2] {
        [&self.values, &self.values[self.upper..]]
    }
}

struct Elimination<'a> {
    interp: &'a Interp,
    panels: &'a mut Panels,
    multiplier: Multiplier,
    /// What each pivot is measured against.
    scales: Vec<f64>,
    null: Range<f64>,
    /// 0, 1, 2 and so on.
    in_order: Vec<u32>,
}

/// Each finished panel waits in the list of the next one that it changes.
struct Waiting {
    firsts: Vec<u32>,
    nexts: Vec<u32>,
    /// How many of each panel's rows below it have had their turn as columns.
    passed: Vec<u32>,
}

impl Waiting {
    fn enter(&mut self, analysis: &Analysis, number: usize, passed: usize) {
        self.passed[number] = passed as u32;
        if let Some(&row) = analysis.panel(number).below.get(passed) {
            let target = analysis.owners[row as usize] as usize;
            self.nexts[number] = std::mem::replace(&mut self.firsts[target], number as u32);
        }
    }

    fn take(&mut self, target: usize) -> Option<usize> {
        let number = Some(self.firsts[target]).filter(|&number| number != NONE)? as usize;
        self.firsts[target] = self.nexts[number];
        Some(number)
    }
}

impl Elimination<'_> {
    fn run(&mut self, analysis: &Analysis) -> Result<()> {
        let (interp, list) = (self.interp, || filled(self.interp, analysis.panel_count(), NONE));
        let mut waiting = Waiting { firsts: list()?, nexts: list()?, passed: list()? };
        let (mut own_rows, mut rows) = (filled(interp, self.scales.len(), 0)?, Vec::new());
        for (number, target) in analysis.panels().enumerate() {
            let all_rows = target.columns().chain(target.below.iter().map(|&row| row as usize));
            all_rows.enumerate().for_each(|(own, row)| own_rows[row] = own as u32);
            while let Some(earlier) = waiting.take(number) {
                let (source, passed) = (analysis.panel(earlier), waiting.passed[earlier] as usize);
                rows.clear();
                rows.extend(source.below[passed..].iter().map(|&row| own_rows[row as usize]));
                let width = rows.partition_point(|&row| (row as usize) < target.width);
                let first = source.place(source.width + passed, 0);
                for [own, partner] in self.panels.sides() {
                    let update = Update {
                        sources: [own + first, partner + first],
                        target: own + target.first_value,
                        strides: [source.height(), target.height()],
                        pivots: &self.panels.pivots[source.columns()],
                        rows: &rows,
                        width,
                    };
                    self.multiplier.apply(interp, &mut self.panels.values, &update)?;
                }
                waiting.enter(analysis, earlier, passed + width);
            }
            self.eliminate(&target, 0..target.width)?;
            waiting.enter(analysis, number, 0);
        }
        Ok(())
    }

    /// All earlier columns have been applied to these.
    fn eliminate(&mut self, panel: &Panel, columns: Range<usize>) -> Result<()> {
        if columns.len() <= NARROW {
            columns.clone().for_each(|column| self.eliminate_one(panel, column, columns.end));
            return self.interp.poll_stop();
        }
        let middle = columns.start + (columns.len() / 2).next_multiple_of(NARROW);
        self.eliminate(panel, columns.start..middle)?;
        let first = panel.place(middle, columns.start);
        for [own, partner] in self.panels.sides() {
            let update = Update {
                sources: [own + first, partner + first],
                target: own + panel.first_value,
                strides: [panel.height(); 2],
                pivots: &self.panels.pivots[panel.columns()][columns.start..middle],
                rows: &self.in_order[middle..panel.height()],
                width: columns.end - middle,
            };
            self.multiplier.apply(self.interp, &mut self.panels.values, &update)?;
        }
        self.eliminate(panel, middle..columns.end)
    }

    /// Finishes a column, and applies it to those up to `end`.
    fn eliminate_one(&mut self, panel: &Panel, column: usize, end: usize) {
        let (step, pivot) = (panel.first_column + column, self.panels.values[panel.place(column, column)]);
        let is_null = pivot == 0.0 || self.null.contains(&(pivot / self.scales[step]));
        let (pivot, inverse) = if is_null { (0.0, 0.0) } else { (pivot, pivot.recip()) };
        self.panels.pivots[step] = pivot;
        for [own, _] in self.panels.sides() {
            self.panels.values[own..][panel.under_diagonal(column)].iter_mut().for_each(|value| *value *= inverse);
        }
        for later in column + 1..end {
            for [own, partner] in self.panels.sides() {
                let factor = pivot * self.panels.values[partner + panel.place(later, column)];
                let (before, target) = self.panels.values[own..].split_at_mut(panel.place(later, later));
                add_scaled(target, -factor, &before[panel.place(later, column)..panel.place(0, column + 1)]);
            }
        }
    }
}
