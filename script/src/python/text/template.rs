//! `str.format` and the `%` operator.

use super::Text;
use crate::python::builtins::{DICT, TUPLE};
use crate::python::eval::truncate;
use crate::python::value::{Args, Value};
use crate::{Error, Interp, Result, bail, error};

pub fn brace_format(interp: &mut Interp, template: &str, args: Args) -> Result<Value> {
    let mut taken = Taken { next: 0, unused: Vec::new() };
    if !interp.is_staging() {
        return expand_braces(interp, template, args, &mut taken);
    }
    // In a kernel, as in Taichi, a value that would never be printed is a mistake.
    let numbers = (0..args.positional.len()).map(|position| position.to_string());
    taken.unused = numbers.chain(args.keywords.iter().map(|(name, _)| name.to_string())).collect();
    let text = expand_braces(interp, template, args, &mut taken)?;
    if let Some(unused) = taken.unused.first() {
        bail!(SyntaxError, "the text has no place for the argument {unused} of format()");
    }
    Ok(text)
}

struct Taken {
    /// The position that `{}` stands for.
    next: usize,
    /// Positions and keywords. They are tracked only in a kernel.
    unused: Vec<String>,
}

fn expand_braces(interp: &mut Interp, mut rest: &str, args: Args, taken: &mut Taken) -> Result<Value> {
    let mut text = Text::default();
    while let Some(start) = rest.find(['{', '}']) {
        text.push_str(&rest[..start]);
        let (brace, after) = rest[start..].split_at(1);
        if let Some(after) = after.strip_prefix(brace) {
            text.push_str(brace);
            rest = after;
            continue;
        }
        let mut depth = 1;
        let closes = |c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            depth == 0
        };
        let Some(end) = after.find(closes).filter(|_| brace == "{") else {
            bail!(ValueError, "single '{brace}' in a format string");
        };
        let (field, spec) = after[..end].split_once(':').unwrap_or((&after[..end], ""));
        let (path, conversion) = field.split_once('!').unwrap_or((field, ""));
        let value = look_up(interp, path, args, taken)?;
        let spec = interp.deeper(|interp| expand_braces(interp, spec, args, taken))?;
        text.push_field(interp, value, conversion.chars().next(), spec.as_str()?)?;
        rest = &after[end + 1..];
    }
    text.push_str(rest);
    Ok(text.into_value())
}

/// Follows a path such as `0.position[1]`.
fn look_up(interp: &mut Interp, path: &str, args: Args, taken: &mut Taken) -> Result<Value> {
    let mut steps = path.split(['.', '[']);
    let name = steps.next().unwrap_or_default();
    let position = if name.is_empty() { Some(taken.next) } else { name.parse().ok() };
    taken.next += usize::from(name.is_empty());
    taken.unused.retain(|unused| position.map_or(unused != name, |position| unused.parse() != Ok(position)));
    let is_in_a_kernel = interp.is_staging();
    let missing = |error: Error| {
        if is_in_a_kernel {
            error!(SyntaxError, "format() has no argument {}", position.map_or(name.into(), |at| at.to_string()))
        } else {
            error
        }
    };
    let first = match position {
        Some(at) => {
            args.positional.get(at).ok_or_else(|| missing(error!(IndexError, "format() has no argument {at}")))?
        }
        None => args.keyword(name).ok_or_else(|| missing(interp.key_error(&name.into())))?,
    };
    steps.try_fold(first.clone(), |owner, step| match step.strip_suffix(']') {
        Some(key) => interp.item(&owner, &key.parse().map_or_else(|_| key.into(), Value::Int)),
        None => interp.attribute(&owner, step),
    })
}

pub fn percent_format(interp: &mut Interp, mut rest: &str, operand: &Value) -> Result<Value> {
    let operand = &if interp.is_instance(operand, &Value::Builtin(&TUPLE))? {
        interp.as_builtin(operand)?
    } else {
        operand.clone()
    };
    let mut values =
        if let Value::Tuple(values) = operand { values.iter() } else { std::slice::from_ref(operand).iter() };
    let mut text = Text::default();
    while let Some((before, mut after)) = rest.split_once('%') {
        text.push_str(before);
        let mut named = None;
        if let Some((key, tail)) = after.strip_prefix('(').and_then(|inside| inside.split_once(')')) {
            (named, after) = (Some(interp.item(operand, &key.into())?), tail);
        }
        let (flags, after) = split_prefix(after, "-+ #0");
        let (size, after) = split_prefix(after, "0123456789.");
        let mut tail = after.trim_start_matches('l').chars();
        let kind = tail.next().ok_or_else(|| error!(ValueError, "incomplete format"))?;
        rest = tail.as_str();
        if kind == '%' {
            text.push_str("%");
            continue;
        }
        let value = named.or_else(|| values.next().cloned());
        let value = match value.ok_or_else(|| error!(TypeError, "not enough arguments for format string"))? {
            float if float.is_float() && "diu".contains(kind) => truncate(float.as_float()?)?,
            value => value,
        };
        let conversion = "sra".contains(kind).then_some(kind);
        text.push_field(interp, value, conversion, &equivalent_spec(flags, size, kind))?;
    }
    if values.next().is_some() && !interp.is_instance(operand, &Value::Builtin(&DICT))? {
        bail!(TypeError, "not all arguments converted during string formatting");
    }
    text.push_str(rest);
    Ok(text.into_value())
}

fn split_prefix<'t>(text: &'t str, set: &str) -> (&'t str, &'t str) {
    text.split_at(text.find(|c| !set.contains(c)).unwrap_or(text.len()))
}

/// The format spec that means the same as `%<flags><size><kind>`.
fn equivalent_spec(flags: &str, size: &str, kind: char) -> String {
    if flags.is_empty() && (size.is_empty() || !"sra".contains(kind)) {
        return if "sra".contains(kind) { String::new() } else { format!("{size}{kind}") };
    }
    let flag = |set: &str| String::from_iter(set.chars().find(|&flag| flags.contains(flag)));
    match (flags.contains('-'), "sra".contains(kind)) {
        (true, true) => format!("<{size}"),
        (false, true) => format!(">{size}"),
        (true, false) => format!("<{}{}{size}{kind}", flag("+ "), flag("#")),
        (false, false) => format!("{}{}{}{size}{kind}", flag("+ "), flag("#"), flag("0")),
    }
}
