//! Dicts.

use parking_lot::{Mutex, MutexGuard};

use super::list;
use super::views::{DictView, Part};
use crate::python::seam::Changes;
use crate::python::value::{Args, BuiltinType, Dict, Key, Native, Value, quick_hash};
use crate::syntax::Collection;
use crate::{Interp, Result, error};

pub static DICT: BuiltinType = BuiltinType::new("dict", "A mapping of keys to values, in the order of insertion.")
    .with_protocols(BuiltinType::MUTABLE)
    .made_by(|interp, args| gather(interp, args).map(Value::from))
    .with_methods(METHODS)
    .with_functions(&[CONSTRUCTORS]);

const CONSTRUCTORS: &[Native] = &[Native::new("fromkeys", |interp, args| {
    let ([keys], value) = args.with_default()?;
    let keys = interp.collect(keys)?;
    let entry = |key| Ok((interp.key(&key)?, value.cloned().unwrap_or_default()));
    keys.into_iter().map(entry).collect::<Result<Dict>>().map(Value::from)
})];

const METHODS: &[Native] = &[
    Native::new("get", |interp, args| {
        let ([dict, key], default) = args.with_default()?;
        if let Some(hash) = quick_hash(key) {
            return Ok(entries(dict)?
                .lock()
                .find(hash, key)
                .map(|found| &*found)
                .or(default)
                .map_or(Value::None, Value::clone));
        }
        let key = interp.key(key)?;
        Ok(entries(dict)?.lock().get(&key).or(default).cloned().unwrap_or_default())
    }),
    Native::new("setdefault", |interp, args| {
        let ([dict, key], default) = args.with_default()?;
        let key = interp.key(key)?;
        if let Some(found) = entries(dict)?.lock().get(&key) {
            return Ok(found.clone());
        }
        let value = default.cloned().unwrap_or_default();
        [key.value(), &value].into_iter().for_each(|part| interp.cycles().link(dict, part));
        to_change(interp, dict)?.insert(key, value.clone());
        Ok(value)
    })
    .taking_places(),
    Native::new("pop", |interp, args| {
        let ([dict, key], default) = args.with_default()?;
        let wanted = interp.key(key)?;
        let removed = to_change(interp, dict)?.remove(&wanted).map(|(_, value)| value);
        removed.or(default.cloned()).ok_or_else(|| interp.key_error(key))
    })
    .taking_places(),
    Native::new("popitem", |interp, args| {
        let (key, value) = to_change(interp, &args.exactly::<1>()?[0])?
            .pop()
            .ok_or_else(|| error!(KeyError, "popitem(): dictionary is empty"))?;
        Ok(Value::tuple([key.value().clone(), value]))
    })
    .taking_places(),
    Native::new("update", |interp, args| {
        let (dict, rest) = args.first()?;
        let more = gather(interp, rest)?;
        interp.cycles().suspect(dict);
        to_change(interp, dict)?.extend(more);
        Ok(Value::None)
    })
    .taking_places(),
    Native::new("keys", |interp, args| view(interp, args, Part::Keys)),
    Native::new("values", |interp, args| view(interp, args, Part::Values)),
    Native::new("items", |interp, args| view(interp, args, Part::Items)),
    Native::new("copy", |_, args| Ok(only(args)?.clone().into())),
    Native::new("clear", |interp, args| {
        to_change(interp, &args.exactly::<1>()?[0])?.clear();
        Ok(Value::None)
    })
    .taking_places(),
];

/// A kernel gets a list, as it may hand that to whatever takes one.
fn view(interp: &Interp, args: Args, part: Part) -> Result<Value> {
    match args.exactly()? {
        [Value::Dict(dict)] if !interp.is_staging() => Ok(Value::object(DictView { dict: dict.clone(), part })),
        _ => Ok(Value::list(only(args)?.iter().map(|(key, value)| part.of(key, value)))),
    }
}

#[inline]
fn entries(dict: &Value) -> Result<&Mutex<Dict>> {
    if let Value::Dict(entries) = dict { Ok(entries) } else { Err(dict.expected("a dict")) }
}

fn to_change<'v>(interp: &Interp, dict: &'v Value) -> Result<MutexGuard<'v, Dict>> {
    interp.check_change(dict)?;
    Ok(entries(dict)?.lock())
}

/// The receiver of a method that takes nothing else.
fn only(args: Args<'_>) -> Result<MutexGuard<'_, Dict>> {
    Ok(entries(&args.exactly::<1>()?[0])?.lock())
}

/// The entries of a dict or of an iterable of pairs, then those given by keyword.
fn gather(interp: &mut Interp, args: Args) -> Result<Dict> {
    let source = match args.positional {
        [source] if let Some(dict) = interp.mapping(source)? => dict.into(),
        _ => list::construct(interp, Args { keywords: &[], ..args }, Collection::Dict)?,
    };
    let mut dict = entries(&source)?.lock().clone();
    dict.extend(args.keywords.iter().map(|(name, value)| (Key::from(&**name), value.clone())));
    Ok(dict)
}
