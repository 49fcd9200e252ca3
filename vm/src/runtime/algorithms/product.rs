//! Products of matrices.

use std::num::Wrapping;
use std::ops::{Add, Mul};

use super::{Outcome, stretches};
use crate::ScalarType;
use crate::bulk::{Cells, Direction};
use crate::runtime::Runtime;
use crate::storage::View;

/// The library packs the right factor for each call, which so many rows repay.
const ROWS_AT_ONCE: usize = 128;
/// The library cannot be interrupted, so it gets no more of the other two extents.
const LONGEST_AT_ONCE: usize = 2048;
/// Below this extent, packing takes longer than multiplying.
const LEAST_PACKED: usize = 6;

/// A first cell, and the strides of rows and columns in cells.
type Matrix = (*mut u8, [isize; 2]);

impl Runtime {
    /// Multiplies the last two axes. All three have the same axes before those, and one type: `f32`, `f64` or `i64`.
    pub fn multiply_matrices(&mut self, target: &View, left: &View, right: &View) -> Outcome {
        let (views, ty) = ([target, left, right], target.ty());
        let (batch, &[rows, columns]) = target.shape().split_last_chunk().expect("the target has matrices");
        let inner = left.shape()[batch.len() + 1];
        let has =
            |view: &View, last: [usize; 2]| view.ty() == ty && view.shape().split_last_chunk() == Some((batch, &last));
        assert!(has(left, [rows, inner]) && has(right, [inner, columns]));
        assert!(!target.may_share_cells(left) && !target.may_share_cells(right));
        let along = |view, direction| Cells::along(view, 0..batch.len(), direction);
        let starts = [along(target, Direction::Write)?, along(left, Direction::Read)?, along(right, Direction::Read)?];
        let strides = views.map(|view| [0, 1].map(|axis| view.strides()[batch.len() + axis] as isize));
        let is_large = ty.is_float() && rows.min(columns) >= LEAST_PACKED && inner > 0;
        let height = if is_large { ROWS_AT_ONCE } else { rows.clamp(1, 8) };
        let (bands, stop) = (rows.div_ceil(height), self.stop.interrupter());
        let cost = (height * columns).saturating_mul(inner) / if is_large { 8 } else { 1 };
        self.share_items(if target.is_empty() { 0 } else { starts[0].count() * bands }, cost, &|items| {
            for item in items {
                let (number, first) = (item / bands, item % bands * height);
                let [c, a, b] = [0, 1, 2].map(|which| {
                    let shift = if which < 2 { first as isize * strides[which][0] } else { 0 };
                    (starts[which].address(shift, number), strides[which].map(|stride| stride / ty.size() as isize))
                });
                let (extents, is_stopped) = ([height.min(rows - first), inner, columns], &|| stop.is_set());
                // SAFETY: these are matrices of the three views, of their type.
                unsafe {
                    match ty {
                        ScalarType::F32 if is_large => packed(matrixmultiply::sgemm, [c, a, b], extents, is_stopped),
                        ScalarType::F64 if is_large => packed(matrixmultiply::dgemm, [c, a, b], extents, is_stopped),
                        ScalarType::F32 => {
                            plain::<f32, f64>([c, a, b], extents, f64::from, |sum| sum as f32, is_stopped)
                        }
                        ScalarType::F64 => plain::<f64, f64>([c, a, b], extents, |cell| cell, |sum| sum, is_stopped),
                        ScalarType::I64 => plain::<i64, _>([c, a, b], extents, Wrapping, |sum| sum.0, is_stopped),
                        _ => unreachable!("no product is taken in {ty}"),
                    }
                }
            }
        })?;
        self.check_stop()
    }
}

type Gemm<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

unsafe fn packed<T: From<u8>>(
    gemm: Gemm<T>,
    [c, a, b]: [Matrix; 3],
    [rows, inner, columns]: [usize; 3],
    is_stopped: &dyn Fn() -> bool,
) {
    for across in stretches(columns, LONGEST_AT_ONCE) {
        for along in stretches(inner, LONGEST_AT_ONCE) {
            if is_stopped() {
                return;
            }
            let (to, left, right) =
                (at::<T>(c, 0, across.start), at(a, 0, along.start), at(b, along.start, across.start));
            let ([c, a, b], kept) = ([c.1, a.1, b.1], u8::from(along.start > 0).into());
            // SAFETY: the caller vouches for the matrices.
            unsafe {
                gemm(
                    rows,
                    along.len(),
                    across.len(),
                    1.into(),
                    left,
                    a[0],
                    a[1],
                    right,
                    b[0],
                    b[1],
                    kept,
                    to,
                    c[0],
                    c[1],
                )
            }
        }
    }
}

#[inline(always)]
fn at<T>((first, strides): Matrix, row: usize, column: usize) -> *mut T {
    first.cast::<T>().wrapping_offset(row as isize * strides[0] + column as isize * strides[1])
}

unsafe fn plain<T: Copy, Sum: Copy + Default + Add<Output = Sum> + Mul<Output = Sum>>(
    [c, a, b]: [Matrix; 3],
    [rows, inner, columns]: [usize; 3],
    widen: impl Fn(T) -> Sum,
    narrow: impl Fn(Sum) -> T,
    is_stopped: &dyn Fn() -> bool,
) {
    let at = at::<T>;
    for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column))) {
        if inner > 64 && is_stopped() {
            return;
        }
        // SAFETY: the caller vouches for the matrices.
        unsafe {
            let term = |k: usize| widen(at(a, row, k).read()) * widen(at(b, k, column).read());
            let (mut sums, whole) = ([Sum::default(); 4], inner / 4 * 4);
            for first in (0..whole).step_by(4) {
                sums = std::array::from_fn(|lane| sums[lane] + term(first + lane));
            }
            let sum = (whole..inner).fold((sums[0] + sums[1]) + (sums[2] + sums[3]), |sum, k| sum + term(k));
            at(c, row, column).write(narrow(sum));
        }
    }
}
