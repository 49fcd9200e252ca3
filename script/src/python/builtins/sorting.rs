//! Stable sorts. The standard one serves only for plain numbers and strings: it may panic if a program's order is
//! inconsistent, as NaN makes it.

use crate::python::value::{Args, Value};
use crate::syntax::Comparison;
use crate::{Interp, Result, bail};

/// So few are inserted one by one, as in CPython, so an inconsistent order gives the same result.
const FEW: usize = 64;
/// Sorting so many takes a few tens of milliseconds, which no deadline interrupts.
const MOST_UNINTERRUPTED: usize = 1 << 18;

type Less<'a> = dyn FnMut(usize, usize) -> Result<bool> + 'a;

pub fn sorted(interp: &mut Interp, iterable: &Value, options: Args) -> Result<Vec<Value>> {
    let [key, reverse] = if options.keywords.is_empty() { [None; 2] } else { options.options(["key", "reverse"])? };
    if !options.positional.is_empty() {
        bail!(TypeError, "{}() takes `key` and `reverse` only by keyword", options.callee);
    }
    let mut items = interp.collect(iterable)?;
    let rank_all = |key| items.iter().map(|item| interp.call_with(key, std::slice::from_ref(item))).collect();
    let mut ranks: Option<Vec<Value>> = key.map(rank_all).transpose()?;
    // Reversing before and after keeps equal items in their order.
    let is_reversed = interp.truth_or(reverse, false)?;
    if is_reversed {
        ranks.iter_mut().chain([&mut items]).for_each(|values| values.reverse());
    }
    match ranks {
        None if items.len() <= MOST_UNINTERRUPTED && items.iter().all(|item| matches!(item, Value::Int(_))) => {
            items.sort_unstable_by_key(|item| if let Value::Int(int) = item { *int } else { 0 });
        }
        _ => {
            let order = order_of(interp, ranks.as_ref().unwrap_or(&items))?;
            items = order.into_iter().map(|position| std::mem::take(&mut items[position])).collect();
        }
    }
    if is_reversed {
        items.reverse();
    }
    Ok(items)
}

fn order_of(interp: &mut Interp, ranks: &[Value]) -> Result<Vec<usize>> {
    let plain = (ranks.len() <= MOST_UNINTERRUPTED)
        .then(|| by_plain(ranks, exact_bits).or_else(|| by_plain(ranks, short_text)));
    let less = &mut |a: usize, b: usize| interp.holds(Comparison::Lt, &ranks[a], &ranks[b]);
    plain.flatten().map_or_else(|| merge_sort(0..ranks.len(), less), Ok)
}

/// A string that is short enough to compare with no look at the deadline.
fn short_text(rank: &Value) -> Option<&str> {
    if let Value::Str(text) = rank { Some(&**text).filter(|text| text.len() <= 256) } else { None }
}

/// An integer that is ordered as the number is.
fn exact_bits(number: &Value) -> Option<i64> {
    let float = match *number.untyped() {
        Value::Float(float) if !float.is_nan() => float + 0.0,
        Value::Int(int) if int.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => int as f64,
        _ => return None,
    };
    Some(float.abs().to_bits() as i64 * float.signum() as i64)
}

fn by_plain<'v, T: Ord>(ranks: &'v [Value], plain: fn(&'v Value) -> Option<T>) -> Option<Vec<usize>> {
    let mut pairs = ranks.iter().zip(0..).map(|(rank, at)| Some((plain(rank)?, at))).collect::<Option<Vec<_>>>()?;
    pairs.sort_unstable();
    Some(pairs.into_iter().map(|(_, position)| position).collect())
}

fn merge_sort(range: std::ops::Range<usize>, less: &mut Less<'_>) -> Result<Vec<usize>> {
    if range.len() < FEW {
        return insertion_sort(range.collect(), less);
    }
    let middle = range.start.midpoint(range.end);
    let mut merged = Vec::with_capacity(range.len());
    let mut right = merge_sort(middle..range.end, less)?.into_iter().peekable();
    for left in merge_sort(range.start..middle, less)? {
        while let Some(&next) = right.peek()
            && less(next, left)?
        {
            merged.extend(right.next());
        }
        merged.push(left);
    }
    merged.extend(right);
    Ok(merged)
}

/// Keeps the first run that rises or falls, and finds the place of each other item by halving.
fn insertion_sort(mut order: Vec<usize>, less: &mut Less<'_>) -> Result<Vec<usize>> {
    let (mut run, falls) = (order.len().min(2), order.len() > 1 && less(order[1], order[0])?);
    while run < order.len() && less(order[run], order[run - 1])? == falls {
        run += 1;
    }
    if falls {
        order[..run].reverse();
    }
    for next in run..order.len() {
        let (mut low, mut high) = (0, next);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if less(order[next], order[middle])? { (low, middle) } else { (middle + 1, high) };
        }
        order[low..=next].rotate_right(1);
    }
    Ok(order)
}
