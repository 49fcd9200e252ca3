//! Sorting, searching and counting.

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{PIECE, promote, to_view};
use fajin_script::{Interp, Result, bail};
use fajin_vm::ScalarType::{F64, I64, U1, U64};
use fajin_vm::storage::View;

use super::array::{array, nonzero, to_array, to_real_view};

pub const FUNCTIONS: &[Native] = &[
    Native::new("nonzero", |interp, args| {
        let mask = to_array(interp, &args.exactly::<1>()?[0], Some(U1.into()))?;
        if mask.shape().is_empty() {
            bail!(ValueError, "an array with no axes has no indices");
        }
        Ok(Value::tuple(nonzero(interp, &mask.view)?.into_iter().map(array)))
    }),
    Native::new("_sorted", sorted),
    Native::new("_search", search),
    Native::new("_count_into", count_into),
];

/// Sorts along the last axis. Gives a new array of the keys or, if the second argument is true, of their positions.
fn sorted(interp: &mut Interp, args: Args) -> Result<Value> {
    let [data, wants_positions] = args.exactly()?;
    let source = to_real_view(interp, data, "sort")?;
    let (keys, length) = (interp.packed_copy(&source, source.ty())?, source.shape().last().copied().unwrap_or(1));
    let positions = interp.truth(wants_positions)?.then(|| interp.unset(I64, source.shape())).transpose()?;
    let as_rows = |view: &View| view.reshaped(&[view.len() / length.max(1), length]).expect("it is packed");
    interp.bulk(|runtime| runtime.sort_rows(&as_rows(&keys), positions.as_ref().map(as_rows).as_ref()))?;
    Ok(array(positions.unwrap_or(keys)))
}

/// Some cells of a line of `i64`, `u64` or `f64`, as integers in the same order. NaN is the greatest.
fn ranks(line: &View, first: usize, ranks: &mut [i64]) -> Result<()> {
    line.read_bytes(first, bytemuck::cast_slice_mut(ranks))?;
    for rank in ranks {
        *rank = match (line.ty(), f64::from_bits(*rank as u64)) {
            (F64, float) if float.is_nan() => i64::MAX,
            (F64, _) if *rank < 0 => i64::MIN - *rank,
            (U64, _) => *rank ^ i64::MIN,
            _ => *rank,
        };
    }
    Ok(())
}

/// Takes a sorted line, a line of values, and whether a value goes after its equals. Gives where each would go.
fn search(interp: &mut Interp, args: Args) -> Result<Value> {
    let [line, values, goes_after] = args.exactly()?;
    let [line, values] = [to_real_view(interp, line, "searchsorted")?, to_real_view(interp, values, "searchsorted")?];
    let (&[length], &[count]) = (line.shape(), values.shape()) else {
        bail!(ValueError, "the sorted array must have one axis")
    };
    let ty = match promote(line.ty(), values.ty()) {
        ty if ty.is_float() => F64,
        U64 => U64,
        _ => I64,
    };
    let [line, values] = [to_view(interp, &array(line), Some(ty))?, to_view(interp, &array(values), Some(ty))?];
    // A few searches read less than the whole line.
    let mut known = vec![0; if count.saturating_mul(256) >= length { interp.reserve::<i64>(length)? } else { 0 }];
    ranks(&line, 0, &mut known)?;
    let (positions, goes_after) = (interp.unset(I64, &[count])?, interp.truth(goes_after)?);
    for first in (0..count).step_by(PIECE) {
        let mut piece = vec![0; PIECE.min(count - first)];
        ranks(&values, first, &mut piece)?;
        for value in &mut piece {
            let is_passed = |rank: i64| (rank < *value) | goes_after & (rank == *value);
            let mut range = known.partition_point(|&rank| is_passed(rank))..length;
            while known.is_empty() && !range.is_empty() {
                let (middle, rank) = (range.start.midpoint(range.end), &mut [0]);
                ranks(&line, middle, rank)?;
                range = if is_passed(rank[0]) { middle + 1..range.end } else { range.start..middle };
            }
            *value = range.start as i64;
        }
        positions.write_bytes(first, bytemuck::cast_slice(&piece))?;
        interp.poll_stop()?;
    }
    Ok(array(positions))
}

/// Takes lines of `int64` bins and of `float64` weights, and the count of bins. Gives the total weight in each.
fn count_into(interp: &mut Interp, args: Args) -> Result<Value> {
    let [bins, weights, count] = args.exactly()?;
    let (bins, weights) = (to_array(interp, bins, Some(I64.into()))?, to_array(interp, weights, Some(F64.into()))?);
    if bins.shape().len() != 1 || bins.shape() != weights.shape() {
        bail!(ValueError, "the bins and the weights must be lines of one length");
    }
    let mut totals = vec![0f64; interp.reserve::<f64>(count.as_size()?)?];
    for first in (0..bins.view.len()).step_by(PIECE) {
        let length = PIECE.min(bins.view.len() - first);
        let (mut some_bins, mut some_weights) = (vec![0u64; length], vec![0f64; length]);
        bins.view.read_bytes(first, bytemuck::cast_slice_mut(&mut some_bins))?;
        weights.view.read_bytes(first, bytemuck::cast_slice_mut(&mut some_weights))?;
        for (bin, weight) in some_bins.into_iter().zip(some_weights) {
            let Some(total) = totals.get_mut(bin as usize) else { bail!(ValueError, "there is no bin {}", bin as i64) };
            *total += weight;
        }
        interp.poll_stop()?;
    }
    let result = interp.unset(F64, &[totals.len()])?;
    Ok(result.write_bytes(0, bytemuck::cast_slice(&totals)).map(|()| array(result))?)
}
