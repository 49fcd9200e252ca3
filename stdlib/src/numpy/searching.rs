//! Sorting, searching and counting.

use std::cmp::Ordering;

use fajin_script::python::value::{Args, Native, Value};
use fajin_script::taichi::views::{PIECE, few_cells, from_cells, promote};
use fajin_script::{Interp, Result, bail};
use fajin_vm::Scalar;
use fajin_vm::ScalarType::{F64, I64, U1};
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

/// NaN is the greatest.
fn order(a: Scalar, b: Scalar) -> Ordering {
    if !a.ty().is_float() {
        return a.to_int().cmp(&b.to_int());
    }
    let (a, b) = (a.to_float(), b.to_float());
    a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

/// Takes a sorted line, a line of values, and whether a value goes after its equals. Gives where each would go.
fn search(interp: &mut Interp, args: Args) -> Result<Value> {
    let [line, values, goes_after] = args.exactly()?;
    let [line, values] = [to_real_view(interp, line, "searchsorted")?, to_real_view(interp, values, "searchsorted")?];
    let (&[length], &[count]) = (line.shape(), values.shape()) else {
        bail!(ValueError, "the sorted array must have one axis")
    };
    let (ty, passed) =
        (promote(line.ty(), values.ty()), if interp.truth(goes_after)? { Ordering::Equal } else { Ordering::Less });
    // Reading the whole line once pays when the searches would read about as many cells.
    let is_read = count.saturating_mul(16) >= length && interp.reserve::<Scalar>(length).is_ok();
    let cells: Vec<_> =
        if is_read { few_cells(&line)?.into_iter().map(|cell| cell.cast(ty)).collect() } else { Vec::new() };
    let position = |at: usize| {
        let (value, mut range) = (values.get(&[at]).ok()?.cast(ty), 0..length);
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let cell = if is_read { cells[middle] } else { line.get(&[middle]).ok()?.cast(ty) };
            range = if order(cell, value) <= passed { middle + 1..range.end } else { range.start..middle };
        }
        Some(range.start)
    };
    let positions = (0..count).map(|at| Scalar::from_word(I64, position(at).unwrap_or_default() as u64));
    from_cells(interp, I64, &[count], positions).map(array)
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
