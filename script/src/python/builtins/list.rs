//! Lists and tuples.

use parking_lot::MutexGuard;

use super::sorting::sorted;
use crate::python::seam::Changes;
use crate::python::value::{Args, BuiltinType, Native, Slice, Value, wrap_index};
use crate::syntax::Collection;
use crate::{Interp, Result, error, limits};

pub static LIST: BuiltinType = BuiltinType::new("list", "A sequence that can change.")
    .with_protocols(BuiltinType::MUTABLE)
    .made_by(|interp, args| construct(interp, args, Collection::List))
    .with_methods(METHODS);

pub static TUPLE: BuiltinType = BuiltinType::new("tuple", "A sequence that cannot change.")
    .with_protocols(BuiltinType::SEQUENCE)
    .made_by(|interp, args| construct(interp, args, Collection::Tuple))
    .with_methods(&[INDEX, COUNT]);

const METHODS: &[Native] = &[
    Native::new("append", |interp, args| {
        let [list, item] = args.exactly()?;
        interp.cycles().link(list, item);
        let mut items = to_change(interp, list)?;
        limits::check_length(items.len())?;
        items.push(item.clone());
        Ok(Value::None)
    })
    .taking_places(),
    Native::new("extend", |interp, args| {
        let [list, more] = args.exactly()?;
        interp.extend_list(list, more).map(Value::from)
    })
    .taking_places(),
    Native::new("insert", |interp, args| {
        let [list, index, item] = args.exactly()?;
        let index = index.as_int()?;
        interp.cycles().link(list, item);
        change(interp, list, |items| {
            let length = items.len() as i64;
            items.insert(if index < 0 { index + length } else { index }.clamp(0, length) as usize, item.clone());
        })
    })
    .taking_places(),
    Native::new("pop", |interp, args| {
        let ([list], index) = args.with_default()?;
        let mut items = to_change(interp, list)?;
        let position = wrap_index(index.unwrap_or(&Value::Int(-1)), items.len(), "pop")?;
        Ok(items.remove(position))
    })
    .taking_places(),
    Native::new("remove", |interp, args| {
        let position = index(interp, args)?;
        interp.call_method(&args.positional[0], "pop", &[position]).map(|_| Value::None)
    })
    .taking_places(),
    Native::new("clear", |interp, args| change(interp, &args.exactly::<1>()?[0], Vec::clear)).taking_places(),
    Native::new("reverse", |interp, args| change(interp, &args.exactly::<1>()?[0], |items| items.reverse()))
        .taking_places(),
    Native::new("copy", |interp, args| construct(interp, args, Collection::List)),
    Native::new("sort", |interp, args| {
        let (list, options) = args.first()?;
        let sorted = sorted(interp, list, options)?;
        change(interp, list, |items| *items = sorted)
    })
    .taking_places(),
    INDEX,
    COUNT,
];

const INDEX: Native = Native::new("index", index);

const COUNT: Native = Native::new("count", |interp, args| {
    let [sequence, wanted] = args.exactly()?;
    let matches = interp.collect(sequence)?.into_iter().map(|item| interp.equals(&item, wanted).map(usize::from));
    matches.sum::<Result<usize>>().map(Value::from)
});

/// `list()`, `tuple()`, `set()` or `dict()` of an iterable or of nothing.
pub fn construct(interp: &mut Interp, args: Args, collection: Collection) -> Result<Value> {
    if let (Collection::Tuple, [sequence]) = (collection, args.variadic()?)
        && let Some(items) = sequence.as_sequence()
    {
        return Ok(Value::Tuple(items));
    }
    let items = args.with_default::<0>()?.1.map_or(Ok(Vec::new()), |iterable| interp.collect(iterable))?;
    interp.make_collection(collection, items)
}

fn to_change<'v>(interp: &Interp, list: &'v Value) -> Result<MutexGuard<'v, Vec<Value>>> {
    let Value::List(items) = list else { return Err(list.expected("a list")) };
    interp.check_change(list).map(|()| items.lock())
}

fn change(interp: &Interp, list: &Value, edit: impl FnOnce(&mut Vec<Value>)) -> Result<Value> {
    edit(&mut *to_change(interp, list)?);
    Ok(Value::None)
}

fn index(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([sequence, wanted], [start, stop]) = args.bind(["self", "value"], ["start", "stop"])?;
    let slice = Slice::between([start, stop]);
    let first = slice.select(interp.length(sequence)?.unwrap_or_default())?.start as usize;
    let part = if start.or(stop).is_some() { &interp.item(sequence, &Value::object(slice))? } else { sequence };
    match interp.position(part, wanted)? {
        Some(position) => Ok((first + position).into()),
        None => Err(error!(ValueError, "{} is not in the {}", interp.repr(wanted)?, sequence.type_name())),
    }
}
