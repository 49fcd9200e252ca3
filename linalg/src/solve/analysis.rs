//! The structure of the factors `L D U` of a matrix whose pivots lie on its diagonal.
//!
//! It is that of the Cholesky factor of `A + Aᵀ`, for both `L` and `Uᵀ`. Neighbouring columns with the same rows form a
//! *supernode*, whose values are one dense *panel*, column after column. A panel's first rows are its own columns.

use std::ops::Range;
use std::sync::Arc;

use faer::sparse::linalg::SymbolicSupernodalParams;
use faer::sparse::linalg::cholesky::simplicial::{
    prefactorize_symbolic_cholesky, prefactorize_symbolic_cholesky_scratch,
};
use faer::sparse::linalg::cholesky::supernodal::{
    SymbolicSupernodalCholesky, factorize_supernodal_symbolic_cholesky, factorize_supernodal_symbolic_cholesky_scratch,
};
use fajin_script::{Interp, Result};

use super::NONE;
use super::ordering::{Ordering, Permutation, as_columns, too_much_fill, with_scratch};
use super::schedule::Schedule;
use crate::matrix::{LIMIT, Matrix, Pattern, Precision};
use crate::memory::{filled, with_room};

/// For panels up to each width, the share of zeros at which they are still joined. Every solve reads those zeros.
const PADDING: &[(usize, f64)] = &[(4, 0.5), (16, 0.1), (usize::MAX, 0.03)];

pub struct Analysis {
    pub pattern: Arc<Pattern>,
    pub order: Permutation,
    supernodes: SymbolicSupernodalCholesky<u32>,
    /// The supernode of each column.
    pub owners: Vec<u32>,
    /// Where each entry of the matrix starts out: among the values of `L`, or of `Uᵀ`, which follow them.
    pub places: Vec<u32>,
    /// If so, `U` is `Lᵀ`, and the entries of the upper triangle have no place.
    pub is_symmetric: bool,
    /// The most rows of a panel.
    pub tallest: usize,
    pub schedule: Schedule,
}

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    pub first_column: usize,
    pub width: usize,
    /// Its rows under its own columns, in ascending order.
    pub below: &'a [u32],
    pub first_value: usize,
}

impl Panel<'_> {
    pub fn height(&self) -> usize {
        self.width + self.below.len()
    }

    pub fn columns(&self) -> Range<usize> {
        self.first_column..self.first_column + self.width
    }

    /// Where a value is. Both are counted within the panel.
    pub fn place(&self, row: usize, column: usize) -> usize {
        self.first_value + column * self.height() + row
    }

    pub fn under_diagonal(&self, column: usize) -> Range<usize> {
        self.place(column + 1, column)..self.place(0, column + 1)
    }
}

impl Analysis {
    pub fn of(interp: &Interp, pattern: &Arc<Pattern>, ordering: Ordering, is_symmetric: bool) -> Result<Self> {
        let (size, order) = (pattern.width, ordering.apply(interp, pattern)?);
        let reordered = || pattern.positions().map(|position| position.map(|index| order.steps[index] as usize));
        let is_kept = |&[row, column]: &[usize; 2]| row >= column || !is_symmetric;
        let folded = reordered().filter(is_kept).map(|[row, column]| ([row.max(column), row.min(column)], 0.0));
        let lower = Matrix::from_entries(interp, [size; 2], Precision::Double, folded)?.pattern;
        if !order.fill.is_some_and(|fill| fill <= LIMIT && interp.budget.has_room_for(fill * size_of::<f64>())) {
            check_fill(interp, &lower)?;
        }
        let supernodes = find_supernodes(interp, &lower)?;
        let (mut owners, mut places) = (with_room(interp, size)?, with_room(interp, pattern.columns.len())?);
        for (number, &end) in supernodes.supernode_end().iter().enumerate() {
            owners.resize(end as usize, number as u32);
        }
        reordered().for_each(|position @ [row, column]| {
            if !is_kept(&position) {
                return places.push(NONE);
            }
            let (lower, upper) = (row.max(column), row.min(column));
            let panel = panel(&supernodes, owners[upper] as usize);
            let own_row = (lower - panel.first_column).min(panel.width)
                + panel.below.partition_point(|&below| (below as usize) < lower);
            let factor = if row < column { supernodes.len_val() } else { 0 };
            places.push((factor + panel.place(own_row, upper - panel.first_column)) as u32);
        });
        let heights = (0..supernodes.n_supernodes()).map(|number| panel(&supernodes, number).height());
        let tallest = heights.max().unwrap_or(0);
        let (pattern, schedule) = (pattern.clone(), Schedule::default());
        let unscheduled = Self { pattern, order, supernodes, owners, places, is_symmetric, tallest, schedule };
        Ok(Self { schedule: Schedule::of(interp, &unscheduled)?, ..unscheduled })
    }

    /// In one factor.
    pub fn value_count(&self) -> usize {
        self.supernodes.len_val()
    }

    pub fn panel_count(&self) -> usize {
        self.supernodes.n_supernodes()
    }

    #[inline(always)]
    pub fn panel(&self, number: usize) -> Panel<'_> {
        panel(&self.supernodes, number)
    }

    pub fn columns_of(&self, panels: &Range<usize>) -> Range<usize> {
        let start = |number: usize| self.supernodes.supernode_end()[..number].last().map_or(0, |&end| end as usize);
        start(panels.start)..start(panels.end)
    }

    pub fn panels(&self) -> impl Iterator<Item = Panel<'_>> {
        (0..self.panel_count()).map(|number| self.panel(number))
    }
}

#[inline(always)]
fn panel(supernodes: &SymbolicSupernodalCholesky<u32>, number: usize) -> Panel<'_> {
    let supernode = supernodes.supernode(number);
    Panel {
        first_column: supernode.start(),
        width: supernodes.supernode_end()[number] as usize - supernode.start(),
        below: supernode.pattern(),
        first_value: supernodes.col_ptr_for_val()[number] as usize,
    }
}

/// Refuses factors that would be too large. faer would find that only after a step for each of their entries, and
/// could not be stopped meanwhile. The entries of a row of `L` lie on the paths up the elimination tree from those of `A`.
fn check_fill(interp: &Interp, lower: &Pattern) -> Result<()> {
    let (mut parents, mut visitors) = (filled(interp, lower.width, NONE)?, filled(interp, lower.width, NONE)?);
    let mut count = 0;
    for row in 0..lower.width as u32 {
        visitors[row as usize] = row;
        for &column in lower.row(row as usize) {
            let mut column = column as usize;
            while std::mem::replace(&mut visitors[column], row) != row {
                parents[column] = parents[column].min(row);
                column = parents[column] as usize;
                count += 1;
            }
        }
        if count > LIMIT {
            return Err(too_much_fill());
        }
        interp.poll_stop().and_then(|()| interp.reserve_bytes(count * size_of::<f64>()))?;
    }
    Ok(())
}

fn find_supernodes(interp: &Interp, lower: &Pattern) -> Result<SymbolicSupernodalCholesky<u32>> {
    let (size, upper) = (lower.width, as_columns(lower));
    let (mut parents, mut counts) = (filled(interp, size, 0)?, filled(interp, size, 0)?);
    let needed = prefactorize_symbolic_cholesky_scratch::<u32>(size, lower.columns.len())
        .or(factorize_supernodal_symbolic_cholesky_scratch::<u32>(size));
    with_scratch(interp, needed, |stack| {
        let tree = prefactorize_symbolic_cholesky(&mut parents, &mut counts, upper, stack);
        factorize_supernodal_symbolic_cholesky(
            upper,
            tree,
            &counts,
            stack,
            SymbolicSupernodalParams { relax: Some(PADDING) },
        )
    })
}
