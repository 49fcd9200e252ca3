//! Strings.

use crate::python::text::{as_ascii, brace_format};
use crate::python::value::{Args, BuiltinType, Native, Slice, Value};
use crate::{Interp, Result, bail, error};

pub static STR: BuiltinType = BuiltinType::new("str", "Text, as a sequence of characters that cannot change.")
    .with_protocols(BuiltinType::SEQUENCE)
    .made_by(|interp, args| match args.positional.first() {
        Some(_) if args.positional.len() + args.keywords.len() > 1 => {
            let (bytes, rest) = args.first()?;
            interp.attribute(bytes, "decode").and_then(|decode| interp.call(&decode, rest))
        }
        Some(text @ Value::Str(_)) => Ok(text.clone()),
        Some(value) if interp.is_run_time(value) => {
            let mut text = crate::python::text::Text::default();
            text.push_field(interp, value.clone(), None, "").map(|()| text.into_value())
        }
        value => Ok(value.map_or(Ok(String::new()), |value| interp.str(value))?.into()),
    })
    .with_methods(METHODS);

pub const FUNCTIONS: &[Native] = &[
    Native::new("ascii", |interp, args| Ok(as_ascii(&interp.repr(&args.exactly::<1>()?[0])?).into())),
    Native::new("repr", |interp, args| Ok(interp.repr(&args.exactly::<1>()?[0])?.into())),
    Native::new("format", |interp, args| {
        let ([value], spec) = args.with_default()?;
        Ok(interp.format(value, spec.map_or(Ok(""), Value::as_str)?)?.into())
    }),
    Native::new("chr", |_, args| {
        let c = u32::try_from(args.exactly::<1>()?[0].as_int()?).ok().and_then(char::from_u32);
        c.map(|c| c.to_string().into()).ok_or_else(|| error!(ValueError, "chr() of a number that is no character"))
    }),
    Native::new("ord", |_, args| Ok(i64::from(u32::from(single_char(&args.exactly::<1>()?[0])?)).into())),
];

const METHODS: &[Native] = &[
    Native::new("format", |interp, args| {
        args.first().and_then(|(text, rest)| brace_format(interp, text.as_str()?, rest))
    }),
    Native::new("join", join),
    Native::new("split", |interp, args| split(interp, args, false)),
    Native::new("rsplit", |interp, args| split(interp, args, true)),
    Native::new("splitlines", split_lines),
    Native::new("encode", super::bytes::encode),
    Native::new("partition", |_, args| {
        let [text, mark] = with_separator(args)?;
        let parts = text.split_once(mark).map_or([text, "", ""], |(before, after)| [before, mark, after]);
        Ok(Value::tuple(parts.map(Value::from)))
    }),
    Native::new("rpartition", |_, args| {
        let [text, mark] = with_separator(args)?;
        let parts = text.rsplit_once(mark).map_or(["", "", text], |(before, after)| [before, mark, after]);
        Ok(Value::tuple(parts.map(Value::from)))
    }),
    Native::new("strip", |_, args| strip(args, |text, unwanted| text.trim_matches(unwanted))),
    Native::new("lstrip", |_, args| strip(args, |text, unwanted| text.trim_start_matches(unwanted))),
    Native::new("rstrip", |_, args| strip(args, |text, unwanted| text.trim_end_matches(unwanted))),
    Native::new("removeprefix", |_, args| strings(args).map(|[text, p]| text.strip_prefix(p).unwrap_or(text).into())),
    Native::new("removesuffix", |_, args| strings(args).map(|[text, s]| text.strip_suffix(s).unwrap_or(text).into())),
    Native::new("replace", replace),
    Native::new("startswith", |interp, args| has_affix(interp, args, |text, prefix| text.starts_with(prefix))),
    Native::new("endswith", |interp, args| has_affix(interp, args, |text, suffix| text.ends_with(suffix))),
    Native::new("count", |_, args| {
        let ([text, part], bounds) = args.bind(["self", "sub"], ["start", "end"])?;
        Ok(between(text, bounds)?.matches(part.as_str()?).count().into())
    }),
    Native::new("find", |_, args| Ok(find(args, |text, part| text.find(part))?.unwrap_or(Value::Int(-1)))),
    Native::new("rfind", |_, args| Ok(find(args, |text, part| text.rfind(part))?.unwrap_or(Value::Int(-1)))),
    Native::new("index", |_, args| find(args, |text, part| text.find(part))?.ok_or_else(not_found)),
    Native::new("rindex", |_, args| find(args, |text, part| text.rfind(part))?.ok_or_else(not_found)),
    Native::new("lower", |_, args| strings(args).map(|[text]| text.to_lowercase().into())),
    Native::new("upper", |_, args| strings(args).map(|[text]| text.to_uppercase().into())),
    Native::new("capitalize", |_, args| recase(args, |previous, _| previous.is_none())),
    Native::new("title", |_, args| recase(args, |previous, _| !previous.is_some_and(char::is_alphabetic))),
    Native::new("swapcase", |_, args| recase(args, |_, c| c.is_lowercase())),
    Native::new("isdigit", |_, args| consists_of(args, |c| c.is_ascii_digit())),
    Native::new("isascii", |_, args| strings(args).map(|[text]| text.is_ascii().into())),
    Native::new("isnumeric", |_, args| consists_of(args, char::is_numeric)),
    Native::new("isalpha", |_, args| consists_of(args, char::is_alphabetic)),
    Native::new("isalnum", |_, args| consists_of(args, char::is_alphanumeric)),
    Native::new("isspace", |_, args| consists_of(args, is_space)),
    Native::new("islower", |_, args| {
        strings(args).map(|[text]| (text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)).into())
    }),
    Native::new("isupper", |_, args| {
        strings(args).map(|[text]| (text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)).into())
    }),
    Native::new("ljust", |interp, args| justify(interp, args, |_, _| 0)),
    Native::new("rjust", |interp, args| justify(interp, args, |missing, _| missing)),
    Native::new("center", |interp, args| justify(interp, args, |missing, width| missing / 2 + (missing & width & 1))),
    Native::new("zfill", |interp, args| {
        let [text, width] = args.exactly()?;
        let (text, missing) = (text.as_str()?, missing_width(interp, text.as_str()?, width)?);
        let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
        Ok([sign, &"0".repeat(missing), digits].concat().into())
    }),
];

/// The arguments of a method that takes only strings, the receiver first.
fn strings<const N: usize>(args: Args<'_>) -> Result<[&str; N]> {
    let mut strings = [""; N];
    for (string, value) in strings.iter_mut().zip(args.exactly::<N>()?) {
        *string = value.as_str()?;
    }
    Ok(strings)
}

fn with_separator(args: Args<'_>) -> Result<[&str; 2]> {
    match strings(args)? {
        [_, ""] => bail!(ValueError, "empty separator"),
        both => Ok(both),
    }
}

#[inline]
fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1C'..='\x1F').contains(&c)
}

fn split_lines(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([text], [keeps_ends]) = args.bind(["self"], ["keepends"])?;
    let (mut rest, keeps_ends) = (text.as_str()?, interp.truth_or(keeps_ends, false)?);
    interp.list_of(std::iter::from_fn(|| {
        let is_end = |c| matches!(c, '\n'..='\r' | '\x1C'..='\x1E' | '\u{85}' | '\u{2028}' | '\u{2029}');
        let (length, end) = rest.match_indices(is_end).next().unwrap_or((rest.len(), ""));
        let (line, after) = rest.split_at(length + if rest[length..].starts_with("\r\n") { 2 } else { end.len() });
        rest = after;
        (!line.is_empty()).then(|| if keeps_ends { line } else { &line[..length] })
    }))
}

fn single_char(value: &Value) -> Result<char> {
    value.as_str()?.parse().map_err(|_| error!(TypeError, "expected a string of one character"))
}

fn join(interp: &mut Interp, args: Args) -> Result<Value> {
    let [separator, items] = args.exactly()?;
    let (separator, items) = (separator.as_str()?, interp.collect(items)?);
    let parts = items.iter().map(Value::as_str).collect::<Result<Vec<_>>>()?;
    interp.reserve::<u8>(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

fn split(interp: &Interp, args: Args, from_right: bool) -> Result<Value> {
    let ([text], [separator, limit]) = args.bind(["self"], ["sep", "maxsplit"])?;
    let text = text.as_str()?;
    let most = usize::try_from(limit.map_or(Ok(-1), Value::as_int)?).map_or(usize::MAX, |limit| limit + 1);
    let parts = match separator.map(Value::as_str).transpose()? {
        Some("") => bail!(ValueError, "empty separator"),
        Some(separator) if from_right => interp.list_of(text.rsplitn(most, separator)),
        Some(separator) => interp.list_of(text.splitn(most, separator)),
        None if most == usize::MAX && !from_right => {
            interp.list_of(text.split(is_space).filter(|word| !word.is_empty()))
        }
        None => interp.list_of(words(text, most, from_right)),
    }?;
    if let (true, Value::List(parts)) = (from_right, &parts) {
        parts.lock().reverse();
    }
    Ok(parts)
}

/// Splits at runs of white space into at most `most` parts, in the order in which they are found.
fn words(mut rest: &str, most: usize, from_right: bool) -> impl Iterator<Item = &str> {
    (1..=most).map_while(move |number| {
        let trimmed = if from_right { rest.trim_end_matches(is_space) } else { rest.trim_start_matches(is_space) };
        let next = match from_right {
            true => trimmed.rsplit_once(is_space).map(|(rest, word)| (word, rest)),
            false => trimmed.split_once(is_space),
        };
        let word;
        (word, rest) = next.filter(|_| number < most).unwrap_or((trimmed, ""));
        Some(word).filter(|word| !word.is_empty())
    })
}

fn strip(args: Args, trim: for<'t> fn(&'t str, &dyn Fn(char) -> bool) -> &'t str) -> Result<Value> {
    let ([text], [set]) = args.bind(["self"], ["chars"])?;
    let set = set.map(Value::as_str).transpose()?;
    let mut unwanted = Vec::from_iter(set.unwrap_or_default().chars());
    fajin_vm::sorting::sort(&mut unwanted);
    Ok(trim(text.as_str()?, &|c| set.map_or(is_space(c), |_| unwanted.binary_search(&c).is_ok())).into())
}

fn replace(interp: &mut Interp, args: Args) -> Result<Value> {
    let ([text, old, new], count) = args.with_default()?;
    let (text, old, new) = (text.as_str()?, old.as_str()?, new.as_str()?);
    let count = usize::try_from(count.map_or(Ok(-1), Value::as_int)?).unwrap_or(usize::MAX);
    interp.reserve::<u8>(text.len() + text.matches(old).take(count).count() * new.len())?;
    Ok(text.replacen(old, new, count).into())
}

fn has_affix(interp: &Interp, args: Args, test: fn(&str, &str) -> bool) -> Result<Value> {
    let ([text, affixes], bounds) = args.bind(["self", "affix"], ["start", "end"])?;
    let text = between(text, bounds)?;
    let affixes = affixes.as_sequence().unwrap_or_else(|| [affixes.clone()].into());
    let check = |found, affix: &Value| interp.poll().and_then(|()| Ok(found || test(text, affix.as_str()?)));
    affixes.iter().try_fold(false, check).map(Value::from)
}

fn between<'t>(text: &'t Value, bounds: [Option<&Value>; 2]) -> Result<&'t str> {
    let Value::Str(whole) = text else { return Err(text.expected("a string")) };
    let range = Slice::between(bounds).select(whole.characters())?;
    Ok(whole.part(range.start as usize..range.stop as usize))
}

/// Positions count characters, where Rust's count bytes.
fn find(args: Args, search: fn(&str, &str) -> Option<usize>) -> Result<Option<Value>> {
    let ([text, part], bounds) = args.bind(["self", "sub"], ["start", "end"])?;

    let Value::Str(text) = text else { return Err(text.expected("a string")) };
    let is_past_the_end = matches!(bounds[0], Some(&Value::Int(start)) if start > text.characters() as i64);
    let range = Slice::between(bounds).select(text.characters())?;
    let window = text.part(range.start as usize..range.stop as usize);
    let found = search(window, part.as_str()?).filter(|_| !is_past_the_end && range.start <= range.stop);
    Ok(found.map(|byte| (range.start as usize + window[..byte].chars().count()).into()))
}

fn not_found() -> crate::Error {
    error!(ValueError, "substring not found")
}

/// `is_upper` decides a character's case, given the one before it.
fn recase(args: Args, is_upper: fn(Option<char>, char) -> bool) -> Result<Value> {
    let [text] = strings(args)?;
    let (mut recased, mut previous) = (String::new(), None);
    for c in text.chars() {
        if is_upper(previous.replace(c), c) {
            recased.extend(c.to_uppercase())
        } else {
            recased.extend(c.to_lowercase())
        }
    }
    Ok(recased.into())
}

fn consists_of(args: Args, test: fn(char) -> bool) -> Result<Value> {
    strings(args).map(|[text]| (!text.is_empty() && text.chars().all(test)).into())
}

fn missing_width(interp: &Interp, text: &str, width: &Value) -> Result<usize> {
    interp.reserve::<u8>((width.as_int()?.max(0) as usize).saturating_sub(text.chars().count()))
}

/// `on_left` says how much of the missing width goes before the text.
fn justify(interp: &Interp, args: Args, on_left: fn(usize, usize) -> usize) -> Result<Value> {
    let ([text, width], fill) = args.with_default()?;
    let (text, fill) = (text.as_str()?, fill.map_or(Ok(' '), single_char)?.to_string());
    let missing = missing_width(interp, text, width)?;
    let left = on_left(missing, width.as_int()? as usize);
    Ok([&fill.repeat(left), text, &fill.repeat(missing - left)].concat().into())
}
