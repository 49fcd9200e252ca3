//! Writes values as `json.dumps` does.

use std::fmt::Write;

use fajin_script::python::builtins::{DICT, FLOAT, INT, TUPLE};
use fajin_script::python::value::{Args, BuiltinType, Value};
use fajin_script::{Interp, Operator, Result, bail, limits};

use super::json::ESCAPES;

struct Writer<'a> {
    encoder: &'a Value,
    skips_keys: bool,
    only_ascii: bool,
    allows_nan: bool,
    sorts_keys: bool,
    indent: Option<String>,
    separators: [String; 2],
    /// The containers, and the values given to `default`, that are being written.
    open: Vec<Value>,
    depth: usize,
    text: String,
}

/// Takes a `JSONEncoder` and a value.
pub fn encode(interp: &mut Interp, args: Args) -> Result<Value> {
    let [encoder, value] = args.exactly()?;
    let mut flag = |name| interp.attribute(encoder, name).and_then(|flag| interp.truth(&flag));
    let (skips_keys, only_ascii, allows_nan, sorts_keys) =
        (flag("skipkeys")?, flag("ensure_ascii")?, flag("allow_nan")?, flag("sort_keys")?);
    let indent = match &interp.attribute(encoder, "indent")? {
        Value::None => None,
        Value::Str(text) => Some(text.to_string()),
        width => Some(" ".repeat(interp.reserve::<u8>(width.as_int()?.max(0) as usize)?)),
    };
    let mut separator = |name| interp.attribute(encoder, name)?.as_str().map(String::from);
    let separators = [separator("item_separator")?, separator("key_separator")?];
    let (open, depth, text) = Default::default();
    let mut writer =
        Writer { encoder, skips_keys, only_ascii, allows_nan, sorts_keys, indent, separators, open, depth, text };
    writer.value(interp, value).map(|()| writer.text.into())
}

fn is_a(interp: &mut Interp, value: &Value, ty: &'static BuiltinType) -> Result<bool> {
    interp.is_instance(value, &Value::Builtin(ty))
}

impl Writer<'_> {
    fn value(&mut self, interp: &mut Interp, value: &Value) -> Result<()> {
        limits::check_length(self.text.len())?;
        if let Value::Str(text) = value {
            return self.string(interp, text);
        } else if let Some(text) = self.scalar(interp, value)? {
            self.text += &text;
            return Ok(());
        } else if self.open.iter().any(|outer| outer.is(value)) {
            bail!(ValueError, "Circular reference detected");
        }
        self.open.push(value.clone());
        interp.deeper(|interp| {
            if matches!(value, Value::List(_)) || is_a(interp, value, &TUPLE)? {
                let items = interp.collect(value)?;
                self.container(interp, ['[', ']'], &items, |writer, interp, item| writer.value(interp, item))
            } else if is_a(interp, value, &DICT)? {
                let entries = self.entries(interp, value)?;
                self.container(interp, ['{', '}'], &entries, |writer, interp, (name, item)| {
                    writer.string(interp, name.as_str()?)?;
                    writer.text += &writer.separators[1];
                    writer.value(interp, item)
                })
            } else {
                interp
                    .call_method(self.encoder, "default", std::slice::from_ref(value))
                    .and_then(|plain| self.value(interp, &plain))
            }
        })?;
        self.open.pop();
        Ok(())
    }

    fn scalar(&self, interp: &mut Interp, value: &Value) -> Result<Option<String>> {
        Ok(Some(match *value {
            Value::None => "null".into(),
            Value::Typed(_) if is_a(interp, value, &FLOAT)? => return self.scalar(interp, &value.untyped()),
            Value::Bool(flag) => flag.to_string(),
            Value::Float(float) if float.is_finite() => interp.repr(value)?,
            Value::Float(_) if !self.allows_nan => {
                bail!(ValueError, "Out of range float values are not JSON compliant")
            }
            Value::Float(float) => if float.is_nan() {
                "NaN"
            } else if float > 0.0 {
                "Infinity"
            } else {
                "-Infinity"
            }
            .into(),
            // A member of an `IntEnum` is written as its number.
            _ if is_a(interp, value, &INT)? => {
                interp.binary(Operator::Add, value, &Value::Int(0)).and_then(|int| interp.repr(&int))?
            }
            _ => return Ok(None),
        }))
    }

    /// Each with its key as a string.
    fn entries(&self, interp: &mut Interp, dict: &Value) -> Result<Vec<(Value, Value)>> {
        let keys = Value::list(interp.collect(dict)?);
        if self.sorts_keys {
            interp.call_method(&keys, "sort", &[])?;
        }
        let mut entries = Vec::new();
        for key in interp.collect(&keys)? {
            let name =
                if let Value::Str(_) = key { Some(key.clone()) } else { self.scalar(interp, &key)?.map(Value::from) };
            match name {
                Some(name) => entries.push((name, interp.item(dict, &key)?)),
                None if self.skips_keys => {}
                None => bail!(TypeError, "keys must be str, int, float, bool or None, not {}", key.type_name()),
            }
        }
        Ok(entries)
    }

    fn container<T>(
        &mut self,
        interp: &mut Interp,
        brackets: [char; 2],
        items: &[T],
        write: fn(&mut Self, &mut Interp, &T) -> Result<()>,
    ) -> Result<()> {
        self.text.push(brackets[0]);
        self.depth += 1;
        for (position, item) in items.iter().enumerate() {
            self.text += if position == 0 { "" } else { &self.separators[0] };
            self.new_line(interp)?;
            write(self, interp, item)?;
        }
        self.depth -= 1;
        if !items.is_empty() {
            self.new_line(interp)?;
        }
        self.text.push(brackets[1]);
        Ok(())
    }

    fn new_line(&mut self, interp: &Interp) -> Result<()> {
        if let Some(indent) = &self.indent {
            interp.reserve::<u8>(indent.len() * self.depth)?;
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n(&**indent, self.depth));
        }
        interp.poll()
    }

    fn string(&mut self, interp: &Interp, text: &str) -> Result<()> {
        let only_ascii = self.only_ascii;
        let is_plain = |c: char| c >= ' ' && c != '"' && c != '\\' && (c <= '~' || !only_ascii);
        interp.reserve::<u8>(text.chars().map(|c| if is_plain(c) { c.len_utf8() } else { 6 * c.len_utf16() }).sum())?;
        self.text.push('"');
        for c in text.chars() {
            if is_plain(c) {
                self.text.push(c);
            } else if let Some(&(letter, _)) = ESCAPES.iter().find(|(_, meant)| *meant == c) {
                self.text.extend(['\\', letter]);
            } else {
                c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(self.text, "\\u{unit:04x}"));
            }
        }
        self.text.push('"');
        Ok(())
    }
}
