//! The builtins that make or consume iterables.

use std::slice;

use super::sorting::sorted;
use crate::python::eval::is_iterator;
use crate::python::seam::Staging;
use crate::python::value::{Args, BuiltinType, Iter, Native, Range, Scratch, SharedIter, Small, Value};
use crate::syntax::Operator;
use crate::{ErrorKind, Interp, Result, bail, error};

pub static ITERATOR: BuiltinType =
    BuiltinType::new("iterator", "Gives the items of an iterable, once.").with_protocols(BuiltinType::ITERATOR);
pub static ENUMERATE: BuiltinType = BuiltinType::new("enumerate", "Gives each item with its number.")
    .with_protocols(BuiltinType::ITERATOR)
    .made_by(enumerate);
pub static ZIP: BuiltinType = BuiltinType::new("zip", "Gives tuples of an item from each iterable.")
    .with_protocols(BuiltinType::ITERATOR)
    .made_by(zip);
pub static MAP: BuiltinType = BuiltinType::new("map", "Gives what a function makes of each item.")
    .with_protocols(BuiltinType::ITERATOR)
    .made_by(map);
pub static FILTER: BuiltinType = BuiltinType::new("filter", "Gives the items that pass a test.")
    .with_protocols(BuiltinType::ITERATOR)
    .made_by(filter);
pub static REVERSED: BuiltinType = BuiltinType::new("reversed", "Gives the items from last to first.")
    .with_protocols(BuiltinType::ITERATOR)
    .made_by(reversed);

pub const FUNCTIONS: &[Native] = &[
    Native::new("len", |interp, args| {
        let [value] = args.exactly()?;
        let length = interp.length(value)?.map(Value::from);
        length.ok_or_else(|| error!(TypeError, "object of type '{}' has no len()", value.type_name()))
    }),
    Native::new("iter", iter),
    Native::new("next", next),
    Native::new("sorted", |interp, args| {
        let (iterable, options) = args.first()?;
        sorted(interp, iterable, options).map(Value::list)
    }),
    Native::new("sum", sum),
    Native::new("any", |interp, args| search(interp, args, true)),
    Native::new("all", |interp, args| search(interp, args, false)),
];

pub fn range(interp: &mut Interp, args: Args) -> Result<Value> {
    let (start, stop, step) = match args.variadic()? {
        [stop] => (&Value::Int(0), stop, &Value::Int(1)),
        [start, stop] => (start, stop, &Value::Int(1)),
        [start, stop, step] => (start, stop, step),
        _ => return Err(args.wrong_count("1 to 3")),
    };
    if matches!(step, Value::Int(0)) {
        bail!(ValueError, "the step of a range must not be zero");
    }
    if interp.is_staging() && args.positional.iter().any(|bound| bound.as_int().is_err()) {
        return Ok(Interp::range_in_kernel([start, stop, step]));
    }
    match step.as_int()? {
        0 => Err(step.expected("a step")),
        step => Ok(Value::object(Range { start: start.as_int()?, stop: stop.as_int()?, step })),
    }
}

pub(super) fn iter(interp: &mut Interp, args: Args) -> Result<Value> {
    let items = match args.with_default()? {
        ([iterator], None) if is_iterator(iterator) => return Ok(iterator.clone()),
        ([iterable @ Value::Instance(_)], None)
            if let Some(own) = interp.call_special(iterable, "__iter__", &[])? =>
        {
            return Ok(own);
        }
        ([iterable], None) => interp.iterate(iterable)?,
        ([source], Some(end)) => Iter::holding(Some((source.clone(), end.clone())), |interp, state| {
            let Some((source, end)) = state else { return Ok(None) };
            let item = interp.call_with(source, &[])?;
            Ok(if interp.equals(&item, end)? { state.take().and(None) } else { Some(item) })
        }),
    };
    Ok(items.into_value(&ITERATOR))
}

fn reversed(interp: &mut Interp, args: Args) -> Result<Value> {
    let items = match &args.exactly::<1>()?[0] {
        Value::List(items) => {
            let mut positions = (0..items.lock().len()).rev();
            Iter::holding(items.clone(), move |_, items| {
                Ok(positions.next().and_then(|at| items.lock().get(at).cloned()))
            })
        }
        range if let Some(range) = range.downcast::<Range>() => Iter::over(range.values().rev().map(Value::Int)),
        other if is_iterator(other) || matches!(other, Value::Set(_)) => {
            bail!(TypeError, "'{}' object is not reversible", other.type_name())
        }
        other if let Some(own) = interp.call_special(other, "__reversed__", &[])? => return Ok(own),
        other => Iter::backwards(interp.collect(other)?),
    };
    Ok(items.into_value(&REVERSED))
}

pub(super) fn next(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([iterator], default) = args.with_default()?;
    let item = match iterator.downcast::<SharedIter>() {
        Some(iterator) => iterator.next(interp)?,
        None => match interp.call_method(iterator, "__next__", &[]) {
            Err(error) if error.kind() == ErrorKind::StopIteration && default.is_some() => None,
            item => Some(item?),
        },
    };
    item.or(default.cloned()).ok_or_else(|| interp.raise_builtin(ErrorKind::StopIteration, &[]))
}

fn enumerate(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([iterable], [start]) = args.bind(["iterable"], ["start"])?;
    let counts = match start.map_or(Ok(0), Value::as_int)? {
        start @ -1000..1000 => Iter::of_range(Range { start, stop: i64::MAX - 1000, step: 1 }),
        start => Iter::over((i128::from(start)..).map(Value::from)),
    };
    Ok(Iter::zip(vec![counts, interp.iterate(iterable)?]).into_value(&ENUMERATE))
}

fn zip(interp: &mut Interp, args: Args) -> Result<Value> {
    let [strict] = args.options(["strict"])?;
    let is_strict = interp.truth_or(strict, false)?;
    if !is_strict {
        return Ok(zipped(interp, args.positional)?.into_value(&ZIP));
    }
    let iters = args.positional.iter().map(|iterable| interp.iterate(iterable)).collect::<Result<Vec<_>>>()?;
    let step = |interp: &mut Interp, iters: &mut Vec<Iter>| {
        let row = iters.iter_mut().filter_map(|iter| iter.next(interp).transpose()).collect::<Result<Vec<_>>>()?;
        if !row.is_empty() && row.len() < iters.len() {
            bail!(ValueError, "zip() arguments differ in length");
        }
        Ok((!row.is_empty()).then(|| Value::tuple(row)))
    };
    Ok(Iter::holding(iters, step).into_value(&ZIP))
}

fn zipped(interp: &mut Interp, iterables: &[Value]) -> Result<Iter> {
    iterables.iter().map(|iterable| interp.iterate(iterable)).collect::<Result<_>>().map(Iter::zip)
}

fn map(interp: &mut Interp, args: Args) -> Result<Value> {
    let (function, iterables) = args.first()?;
    let state = (function.clone(), zipped(interp, iterables.variadic()?)?);
    let step = |interp: &mut Interp, (function, rows): &mut (Value, Iter)| {
        let row = rows.next(interp)?.and_then(|row| row.as_sequence());
        row.map(|row| interp.call_with(function, &row)).transpose()
    };
    Ok(Iter::holding(state, step).into_value(&MAP))
}

fn filter(interp: &mut Interp, args: Args) -> Result<Value> {
    let [test, iterable] = args.exactly()?;
    let state = (test.clone(), interp.iterate(iterable)?);
    let step = |interp: &mut Interp, (test, items): &mut (Value, Iter)| {
        while let Some(item) = items.next(interp)? {
            let verdict = if test.is_none() { item.clone() } else { interp.call_with(test, slice::from_ref(&item))? };
            if interp.truth(&verdict)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    };
    Ok(Iter::holding(state, step).into_value(&FILTER))
}

fn sum(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([iterable], [start]) = args.bind(["iterable"], ["start"])?;
    let (mut items, mut total) = (interp.consume(iterable)?, start.cloned().unwrap_or(Value::Int(0)));
    let mut item = Scratch::default();
    while items.next_to(interp, &mut item)? {
        let term = if let Value::Bool(flag) = *item { Some(Small::int(flag.into())) } else { Small::of(&item) };
        match Small::of(&total).zip(term).and_then(|(sum, term)| sum.apply(Operator::Add, term)) {
            Some(sum) => sum.put_in(&mut total),
            None => total = interp.binary(Operator::Add, &total, &item)?,
        }
        item.release();
    }
    Ok(total)
}

/// `any`, which looks for a true item, or `all`, which looks for a false one.
fn search(interp: &mut Interp, args: Args, wanted: bool) -> Result<Value> {
    let [iterable] = args.exactly()?;
    let mut items = match iterable {
        _ if iterable.has_kernel_scalars() => Iter::forwards(iterable.kernel_scalars()),
        _ => interp.iterate(iterable)?,
    };
    let mut undecided = Vec::new();
    while let Some(item) = items.next(interp)? {
        if let Value::Staged(_) = item {
            undecided.push(item);
        } else if interp.truth(&item)? == wanted {
            return Ok(wanted.into());
        }
    }
    interp.combine_truths(if wanted { Operator::Or } else { Operator::And }, &undecided)
}
