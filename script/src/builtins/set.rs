//! Sets. They iterate in the order of insertion.

use parking_lot::MutexGuard;

use super::list::construct;
use crate::syntax::{Collection, Comparison, Operator};
use crate::value::{Args, Key, Native, Set, Value};
use crate::{Interp, Result, error};

pub const TYPE: &[Native] =
    &[Native::new("set", |i, args| construct(i, args, Collection::Set)).with_members(&[METHODS])];

pub const METHODS: &[Native] = &[
    Native::new("add", |interp, args| with_item(interp, args, Set::insert).map(|_| Value::None)),
    Native::new("discard", |interp, args| {
        with_item(interp, args, |set, key| set.shift_remove(&key)).map(|_| Value::None)
    }),
    Native::new("remove", |interp, args| match with_item(interp, args, |set, key| set.shift_remove(&key))? {
        true => Ok(Value::None),
        false => Err(interp.key_error(&args.positional[1])),
    }),
    Native::new("pop", |interp, args| {
        let last = to_change(interp, &args.exactly::<1>()?[0])?.pop();
        last.map(|key| key.value().clone()).ok_or_else(|| error!(KeyError, "pop from an empty set"))
    }),
    Native::new("clear", |interp, args| {
        to_change(interp, &args.exactly::<1>()?[0]).map(|mut set| set.clear()).map(Value::from)
    }),
    Native::new("copy", |interp, args| construct(interp, args, Collection::Set)),
    Native::new("update", |interp, args| {
        let union = combine(interp, args, Operator::Or)?;
        interp.cycles().suspect(&args.positional[0]);
        std::mem::swap(&mut *to_change(interp, &args.positional[0])?, &mut *members(&union)?);
        Ok(Value::None)
    }),
    Native::new("union", |interp, args| combine(interp, args, Operator::Or)),
    Native::new("intersection", |interp, args| combine(interp, args, Operator::And)),
    Native::new("difference", |interp, args| combine(interp, args, Operator::Sub)),
    Native::new("symmetric_difference", |interp, args| combine(interp, args, Operator::Xor)),
    Native::new("issubset", |interp, args| compare(interp, args, Comparison::Le)),
    Native::new("issuperset", |interp, args| compare(interp, args, Comparison::Ge)),
    Native::new("isdisjoint", |interp, args| Ok(members(&combine(interp, args, Operator::And)?)?.is_empty().into())),
];

fn members(set: &Value) -> Result<MutexGuard<'_, Set>> {
    if let Value::Set(members) = set { Ok(members.lock()) } else { Err(set.expected("a set")) }
}

fn to_change<'v>(interp: &Interp, set: &'v Value) -> Result<MutexGuard<'v, Set>> {
    interp.check_change(set).and_then(|()| members(set))
}

fn with_item(interp: &mut Interp, args: Args, edit: impl FnOnce(&mut Set, Key) -> bool) -> Result<bool> {
    let [set, item] = args.exactly()?;
    let key = interp.key(item)?;
    interp.cycles().link(set, item);
    Ok(edit(&mut *to_change(interp, set)?, key))
}

fn set_of(interp: &mut Interp, iterable: &Value) -> Result<Value> {
    let items = interp.collect(iterable)?;
    interp.make_collection(Collection::Set, items)
}

/// A new set: the receiver combined with each of the other arguments.
fn combine(interp: &mut Interp, args: Args, op: Operator) -> Result<Value> {
    let (set, others) = args.first()?;
    others.variadic()?.iter().try_fold(set_of(interp, set)?, |result, other| {
        let other = set_of(interp, other)?;
        interp.binary(op, &result, &other)
    })
}

fn compare(interp: &mut Interp, args: Args, op: Comparison) -> Result<Value> {
    let [set, other] = args.exactly()?;
    let other = set_of(interp, other)?;
    interp.compare(op, set, &other)
}
