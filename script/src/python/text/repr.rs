//! `repr`, `str` and `format`.

use std::fmt::Write;

use super::{Spec, spec};
use crate::python::eval::default_repr;
use crate::python::value::Value;
use crate::{Interp, Result, limits};

impl Interp {
    pub fn str(&mut self, value: &Value) -> Result<String> {
        match value {
            Value::Str(text) => self.reserve_bytes(text.len()).map(|()| text.to_string()),
            _ if let Some(text) = self.call_special(value, "__str__", &[])? => text.as_str().map(String::from),
            _ => self.repr(value),
        }
    }

    pub fn format(&mut self, value: &Value, spec: &str) -> Result<String> {
        match value {
            _ if let Some(text) = self.call_special(value, "__format__", &[spec.into()])? => {
                text.as_str().map(String::from)
            }
            _ if spec.is_empty() => self.str(value),
            _ => spec.parse::<Spec>()?.apply(value),
        }
    }

    pub fn repr(&mut self, value: &Value) -> Result<String> {
        self.poll()?;
        Ok(match value {
            Value::None => "None".into(),
            Value::Bool(flag) => if *flag { "True" } else { "False" }.into(),
            Value::Int(int) => int.to_string(),
            Value::BigInt(int) => int.to_string(),
            Value::Float(float) => spec::shortest(*float),
            Value::Str(text) => self.reserve::<u8>(text.len()).map(|_| quoted(text))?,
            Value::Tuple(items) => format!("({}{})", self.items(value)?, if items.len() == 1 { "," } else { "" }),
            Value::List(_) => format!("[{}]", self.items(value)?),
            Value::Set(set) if set.lock().is_empty() => "set()".into(),
            Value::Set(_) | Value::Dict(_) => format!("{{{}}}", self.items(value)?),
            Value::Function(function) => format!("<function {}>", function.name()),
            Value::Builtin(ty) => format!("<class '{}{}'>", ty.prefix, ty.name),
            Value::Native(native) => format!("<built-in function {}>", native.name),
            Value::Method(_) => "<bound method>".into(),
            Value::Class(class) => format!("<class '{}'>", class.full_name()),
            Value::Instance(_) if let Some(text) = self.call_special(value, "__repr__", &[])? => text.as_str()?.into(),
            Value::Module(id) => format!("<module '{}'>", self.module(*id).name),
            _ => match value.as_object() {
                Some(object) => self.deeper(|interp| object.repr(interp))?,
                None => default_repr(value),
            },
        })
    }

    /// What stands between a container's brackets. One that contains itself shows `...` there.
    fn items(&mut self, container: &Value) -> Result<String> {
        if self.python.printing.iter().any(|outer| outer.is(container)) {
            return Ok("...".into());
        }
        self.python.printing.push(container.clone());
        let text = self.deeper(|interp| {
            let mut text = String::new();
            for (position, item) in interp.collect(container)?.iter().enumerate() {
                text.extend([if position == 0 { "" } else { ", " }, &interp.repr(item)?]);
                if let Value::Dict(_) = container {
                    let value = interp.item(container, item)?;
                    text.extend([": ", &interp.repr(&value)?]);
                }
                limits::check_length(text.len())?;
            }
            Ok(text)
        });
        self.python.printing.pop();
        text
    }
}

fn escape(c: char, text: &mut String) {
    _ = match u32::from(c) {
        code @ ..0x100 => write!(text, "\\x{code:02x}"),
        code @ ..0x10000 => write!(text, "\\u{code:04x}"),
        code => write!(text, "\\U{code:08x}"),
    };
}

pub(crate) fn as_ascii(text: &str) -> String {
    let mut ascii = String::new();
    text.chars().for_each(|c| if c.is_ascii() { ascii.push(c) } else { escape(c, &mut ascii) });
    ascii
}

fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let mut quoted = String::from(quote);
    for c in text.chars() {
        match c {
            '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if c == quote => quoted.extend(['\\', c]),
            // Rust knows what can be printed, but escapes an accent that comes first.
            _ if c.is_control() || (!c.is_ascii() && format!(" {c}").escape_debug().count() > 2) => {
                escape(c, &mut quoted)
            }
            _ => quoted.push(c),
        }
    }
    quoted.push(quote);
    quoted
}
