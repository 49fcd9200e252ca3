//! The product of dense blocks in which a factorisation spends its time.
//!
//! Each cell's terms are summed in one order, whatever the width of the CPU's vectors.

use fajin_script::{Interp, Result};
use pulp::{Arch, Simd, WithSimd};

use crate::memory::filled;

/// A tile's sums stay in vector registers.
const TILE_ROWS: usize = 8;
const TILE_COLUMNS: usize = 4;
/// How many terms of each sum are taken in one pass, so that a tile's operands stay in the L1 cache.
const DEPTH: usize = 128;

/// `target -= left × diag(pivots) × rightᵀ`, on and under the diagonal. Some cells just above it change too.
///
/// All three blocks lie in one array, column after column. The first two fields say where they start.
pub struct Update<'a> {
    pub sources: [usize; 2],
    pub target: usize,
    /// Between the columns of a source, and those of the target.
    pub strides: [usize; 2],
    /// One for each column of the sources.
    pub pivots: &'a [f64],
    /// The row of the target for each row of `left`.
    pub rows: &'a [u32],
    /// How many rows `right` has. The first of `rows` are also the target's columns for those.
    pub width: usize,
}

/// Has the operands of a tile, packed.
pub struct Multiplier {
    arch: Arch,
    left: Vec<[f64; TILE_ROWS]>,
    right: Vec<[f64; TILE_COLUMNS]>,
}

impl Multiplier {
    pub fn new(interp: &Interp, widest: usize) -> Result<Self> {
        let depth = DEPTH.min(widest);
        let right = filled(interp, depth * widest.div_ceil(TILE_COLUMNS), [0.0; _])?;
        Ok(Self { arch: Arch::new(), left: vec![[0.0; _]; depth], right })
    }

    pub fn apply(&mut self, interp: &Interp, values: &mut [f64], update: &Update) -> Result<()> {
        self.arch.dispatch(Job { multiplier: self, interp, values, update })
    }
}

/// pulp compiles it once for each instruction set.
struct Job<'a> {
    multiplier: &'a mut Multiplier,
    interp: &'a Interp,
    values: &'a mut [f64],
    update: &'a Update<'a>,
}

impl WithSimd for Job<'_> {
    type Output = Result<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Result<()> {
        let Self { multiplier: Multiplier { left, right, .. }, interp, values, update } = self;
        let Update { sources, target, strides: [stride, target_stride], pivots, rows, width } = *update;
        for (pass, pivots) in pivots.chunks(DEPTH).enumerate() {
            let (depth, sources) = (pivots.len(), sources.map(|source| source + pass * DEPTH * stride));
            for (first, packed) in (0..width).step_by(TILE_COLUMNS).zip(right.chunks_exact_mut(depth)) {
                pack(packed, &values[sources[1] + first..], stride);
                for (terms, pivot) in packed.iter_mut().zip(pivots) {
                    terms.iter_mut().for_each(|term| *term *= pivot);
                }
            }
            for (band, own_rows) in rows.chunks(TILE_ROWS).enumerate() {
                interp.poll_stop()?;
                pack(&mut left[..depth], &values[sources[0] + band * TILE_ROWS..], stride);
                let columns = rows[..width.min((band + 1) * TILE_ROWS)].chunks(TILE_COLUMNS);
                for (own_columns, right) in columns.zip(right.chunks_exact(depth)) {
                    for (&column, sums) in own_columns.iter().zip(&tile(&left[..depth], right)) {
                        subtract(&mut values[target + column as usize * target_stride..], own_rows, sums);
                    }
                }
            }
        }
        Ok(())
    }
}

/// Takes `N` cells from each column. At the edge of a block some belong to another, and their sums go unused.
#[inline(always)]
fn pack<const N: usize>(packed: &mut [[f64; N]], cells: &[f64], stride: usize) {
    for (column, terms) in packed.iter_mut().enumerate() {
        let cells = &cells[column * stride..];
        match cells.first_chunk() {
            Some(whole) => *terms = *whole,
            None => terms[..cells.len()].copy_from_slice(cells),
        }
    }
}

#[inline(always)]
fn tile(left: &[[f64; TILE_ROWS]], right: &[[f64; TILE_COLUMNS]]) -> [[f64; TILE_ROWS]; TILE_COLUMNS] {
    let mut sums = [[0.0; TILE_ROWS]; TILE_COLUMNS];
    for (left, right) in left.iter().zip(right) {
        for column in 0..TILE_COLUMNS {
            for row in 0..TILE_ROWS {
                sums[column][row] += left[row] * right[column];
            }
        }
    }
    sums
}

#[inline(always)]
fn subtract(column: &mut [f64], rows: &[u32], sums: &[f64; TILE_ROWS]) {
    match *rows {
        [first, .., last] if rows.len() == TILE_ROWS && (last - first) as usize == TILE_ROWS - 1 => {
            column[first as usize..][..TILE_ROWS].iter_mut().zip(sums).for_each(|(cell, sum)| *cell -= sum)
        }
        _ => rows.iter().zip(sums).for_each(|(&row, sum)| column[row as usize] -= sum),
    }
}
