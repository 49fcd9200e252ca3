//! Sets and frozen sets.

use parking_lot::MutexGuard;

use crate::python::seam::Changes;
use crate::python::value::{Args, BuiltinType, Graph, Iter, Key, Native, Object, Set, Value};
use crate::syntax::{Comparison, Operator};
use crate::{Interp, Result, error};

pub static SET: BuiltinType = BuiltinType::new("set", "A collection of distinct values.")
    .with_protocols(BuiltinType::COLLECTION)
    .made_by(|interp, args| construct(interp, args).map(Value::from).inspect(|set| interp.note_if_new(set)))
    .with_methods(METHODS);

/// The methods up to `isdisjoint`, which change nothing. A frozen set has only these.
const READING_METHODS: &[Native] = METHODS.split_at(8).0;

const METHODS: &[Native] = &[
    Native::new("copy", |interp, args| combine(interp, Args::new(args.exactly::<1>()?), Operator::Or)),
    Native::new("union", |interp, args| combine(interp, args, Operator::Or)),
    Native::new("intersection", |interp, args| combine(interp, args, Operator::And)),
    Native::new("difference", |interp, args| combine(interp, args, Operator::Sub)),
    Native::new("symmetric_difference", |interp, args| combine(interp, args, Operator::Xor)),
    Native::new("issubset", |interp, args| compare(interp, args, Comparison::Le)),
    Native::new("issuperset", |interp, args| compare(interp, args, Comparison::Ge)),
    Native::new("isdisjoint", |interp, args| {
        let common = combine(interp, args, Operator::And)?;
        Ok((!interp.truth(&common)?).into())
    }),
    Native::new("add", |interp, args| with_item(interp, args, Set::insert).map(|_| Value::None)),
    Native::new("discard", |interp, args| with_item(interp, args, |set, key| set.remove(&key)).map(|_| Value::None)),
    Native::new("remove", |interp, args| match with_item(interp, args, |set, key| set.remove(&key))? {
        true => Ok(Value::None),
        false => Err(interp.key_error(&args.positional[1])),
    }),
    Native::new("pop", |interp, args| {
        let taken = to_change(interp, &args.exactly::<1>()?[0])?.pop();
        taken.map(|key| key.value().clone()).ok_or_else(|| interp.key_error(&"pop from an empty set".into()))
    }),
    Native::new("clear", |interp, args| {
        to_change(interp, &args.exactly::<1>()?[0]).map(|mut set| *set = Set::default()).map(Value::from)
    }),
    Native::new("update", |interp, args| update_by_all(interp, args, Operator::Or)),
    Native::new("intersection_update", |interp, args| update_by_all(interp, args, Operator::And)),
    Native::new("difference_update", |interp, args| update_by_all(interp, args, Operator::Sub)),
    Native::new("symmetric_difference_update", |interp, args| update_by_all(interp, args, Operator::Xor)),
];

pub struct FrozenSet(pub Set);

pub static FROZEN_SET: BuiltinType = BuiltinType::new("frozenset", "A set that cannot change.")
    .with_protocols(BuiltinType::COLLECTION)
    .with_methods(READING_METHODS)
    .made_by(|interp, args| construct(interp, args).map(FrozenSet).map(Value::object));

impl Object for FrozenSet {
    fn builtin_type(&self) -> &'static BuiltinType {
        &FROZEN_SET
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        Ok(format!(
            "frozenset({})",
            if self.0.is_empty() { String::new() } else { interp.repr(&self.0.clone().into())? }
        ))
    }

    fn show_parts(&self, graph: &mut Graph) {
        graph.show(self.0.iter());
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Ok(Iter::forwards(self.0.iter().map(|key| key.value().clone()).collect()))
    }

    fn length(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

/// Calls `read` with the members of a set or a frozen set. `None` for any other value.
fn with_members<T>(set: &Value, read: impl FnOnce(&Set) -> T) -> Option<T> {
    if let Value::Set(set) = set { Some(read(&set.lock())) } else { set.downcast().map(|FrozenSet(set)| read(set)) }
}

/// As [`with_members`], for two sets, which may be the same one.
pub fn with_both<T>(left: &Value, right: &Value, read: impl FnOnce(&Set, &Set) -> T) -> Option<T> {
    with_members(left, |a| if left.is(right) { Some(read(a, a)) } else { with_members(right, |b| read(a, b)) })?
}

/// Whether it is a set or a frozen set.
pub fn is_set(value: &Value) -> bool {
    with_members(value, |_| ()).is_some()
}

/// A set of the same kind as `model`.
pub fn like(model: &Value, members: Set) -> Value {
    if model.downcast::<FrozenSet>().is_some() { Value::object(FrozenSet(members)) } else { members.into() }
}

fn to_change<'v>(interp: &Interp, set: &'v Value) -> Result<MutexGuard<'v, Set>> {
    let Value::Set(members) = set else { return Err(set.expected("a set")) };
    interp.check_change(set).map(|()| members.lock())
}

fn with_item(interp: &mut Interp, args: Args, edit: impl FnOnce(&mut Set, Key) -> bool) -> Result<bool> {
    let [set, item] = args.exactly()?;
    let key = interp.key(item)?;
    interp.cycles().link(set, item);
    Ok(edit(&mut *to_change(interp, set)?, key))
}

pub fn of_items(interp: &mut Interp, iterable: &Value) -> Result<Set> {
    let set = Value::from(Set::default());
    update(interp, &set, Operator::Or, iterable)?;
    let Value::Set(members) = &set else { unreachable!("it was made a set") };
    Ok(std::mem::take(&mut members.lock()))
}

fn construct(interp: &mut Interp, args: Args) -> Result<Set> {
    args.with_default::<0>()?.1.map_or(Ok(Set::default()), |iterable| of_items(interp, iterable))
}

/// `set op= other`, for any iterable.
pub fn update(interp: &mut Interp, set: &Value, op: Operator, other: &Value) -> Result<()> {
    let Value::Set(members) = set else { return Err(set.expected("a set")) };
    interp.cycles().suspect(set);
    if let Some(other) = with_members(other, Set::clone) {
        members.lock().update(op, &other);
        return Ok(());
    }
    let keys = interp.collect(other)?.iter().map(|item| interp.key(item)).collect::<Result<Vec<_>>>()?;
    let members = &mut *members.lock();
    match op {
        Operator::Or => {
            members.reserve(if let Value::Dict(_) = other { keys.len() } else { 0 });
            members.extend(keys);
        }
        Operator::And => *members = keys.into_iter().filter(|key| members.contains(key)).collect(),
        Operator::Sub => members.subtract(&keys),
        _ => members.update(op, &keys.into_iter().collect()),
    }
    Ok(())
}

fn update_by_all(interp: &mut Interp, args: Args, op: Operator) -> Result<Value> {
    let (set, others) = args.first()?;
    interp.check_change(set)?;
    others.variadic()?.iter().try_for_each(|other| update(interp, set, op, other)).map(Value::from)
}

/// A new set: the receiver combined with each of the other arguments.
fn combine(interp: &mut Interp, args: Args, op: Operator) -> Result<Value> {
    let (set, others) = args.first()?;
    let mut others = others.variadic()?.iter().peekable();
    let first = others.peek().and_then(|other| with_both(set, other, |a, b| a.combined(op, b)));
    others.next_if(|_| first.is_some());
    let result = first.or_else(|| with_members(set, Set::copy)).ok_or_else(|| set.expected("a set"))?;
    let result = Value::from(result);
    others.try_for_each(|other| update(interp, &result, op, other))?;
    interp.note_if_new(&result);
    Ok(if let Value::Set(_) = set { result } else { like(set, of_items(interp, &result)?) })
}

fn compare(interp: &mut Interp, args: Args, op: Comparison) -> Result<Value> {
    let [set, other] = args.exactly()?;
    let other = of_items(interp, other)?.into();
    with_both(set, &other, Set::order)
        .map(|order| op.holds(order).into())
        .ok_or_else(|| error!(TypeError, "expected a set"))
}
