//! Values as text: `repr`, `str`, format specs and the three kinds of template.

mod repr;
mod spec;
mod template;

pub(crate) use self::repr::as_ascii;
pub use self::spec::Spec;
pub(crate) use self::spec::exponent_of;
pub use self::template::{brace_format, percent_format};
use std::fmt::Write;

use crate::python::builtins::DICT;
use crate::python::value::{BuiltinType, Object, Value};
use crate::{Interp, Operator, Result, limits};

/// A string under construction. In a kernel it keeps the values that only the running kernel can supply.
#[derive(Clone, Default)]
pub struct Text {
    /// Each after the literal text that comes before it.
    pub fields: Vec<(String, Value, Spec)>,
    pub tail: String,
}

impl Text {
    pub fn push_str(&mut self, text: &str) {
        self.tail.push_str(text);
    }

    /// Appends `{value!conversion:spec}`.
    pub fn push_field(
        &mut self,
        interp: &mut Interp,
        value: Value,
        conversion: Option<char>,
        spec: &str,
    ) -> Result<()> {
        limits::check_length(self.tail.len())?;
        interp.poll()?;
        let value = if interp.is_staging() { value.untyped().into_owned() } else { value };
        if let (Value::Int(int), None, "") = (&value, conversion, spec) {
            _ = write!(self.tail, "{int}");
            return Ok(());
        }
        if !interp.is_staging() {
            match (&value, conversion) {
                (Value::Str(text), None | Some('s')) if spec.is_empty() => {
                    return interp.reserve_bytes(text.len()).map(|()| self.push_str(text));
                }
                (_, None)
                    if spec.parse().is_ok_and(|spec: Spec| spec.write_simply(&value, &mut self.tail).is_some()) =>
                {
                    return Ok(());
                }
                _ => {}
            }
        }
        let is_dict =
            interp.is_staging() && !value.is_foreign() && interp.is_instance(&value, &Value::Builtin(&DICT))?;
        let value = if is_dict { interp.as_builtin(&value)? } else { value };
        let is_deferred = interp.is_staging()
            && match value {
                Value::Int(_) => spec.contains('.'),
                Value::Tuple(_) | Value::List(_) if !spec.is_empty() => true,
                Value::Tuple(_) | Value::List(_) => {
                    !value.as_sequence().is_some_and(|items| items.iter().all(Value::is_number))
                }
                Value::Staged(_) | Value::Matrix(_) | Value::Dict(_) | Value::Object(_) => true,
                _ => false,
            };
        if is_deferred {
            return self.defer(value, spec);
        }
        // In a kernel, a precision alone counts places, as in C.
        let counts_places = interp.is_staging() && matches!(value, Value::Float(_)) && spec.contains('.');
        let spec = &[spec, if counts_places && spec.ends_with(|last: char| last.is_ascii_digit()) { "f" } else { "" }]
            .concat();
        let value = match conversion {
            None => value,
            Some('s') => interp.str(&value)?.into(),
            Some('a') => as_ascii(&interp.repr(&value)?).into(),
            Some(_) => interp.repr(&value)?.into(),
        };
        self.push_str(&interp.format(&value, spec)?);
        Ok(())
    }

    /// Appends an argument of `print`. A kernel prints even constant floats and booleans in its own style.
    pub fn push_printed(&mut self, interp: &mut Interp, value: Value) -> Result<()> {
        match value {
            Value::Typed(_) if interp.is_staging() => self.push_printed(interp, value.untyped().into_owned()),
            Value::Float(_) | Value::Bool(_) | Value::Tuple(_) | Value::List(_) if interp.is_staging() => {
                self.defer(value, "")
            }
            // These may have a `__format__` that differs from their `__str__`.
            Value::Instance(_) | Value::Object(_) | Value::Typed(_) => self.push_field(interp, value, Some('s'), ""),
            _ => self.push_field(interp, value, None, ""),
        }
    }

    fn defer(&mut self, value: Value, spec: &str) -> Result<()> {
        let spec = spec.parse().map_err(|error: crate::Error| error.with_kind(crate::ErrorKind::TaichiTypeError))?;
        self.fields.push((std::mem::take(&mut self.tail), value, spec));
        Ok(())
    }

    /// A plain string, unless it has run-time values.
    pub fn into_value(self) -> Value {
        if self.fields.is_empty() { self.tail.into() } else { Value::object(self) }
    }
}

impl Object for Text {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("kernel string", "Text with values that only the running kernel can supply.");
        &TYPE
    }

    fn operate(&self, interp: &mut Interp, op: Operator, other: &Value, reflected: bool) -> Result<Option<Value>> {
        if op != Operator::Add || !(matches!(other, Value::Str(_)) || other.downcast::<Self>().is_some()) {
            return Ok(None);
        }
        let (this, mut joined) = (Value::object(self.clone()), Self::default());
        for part in if reflected { [other.clone(), this] } else { [this, other.clone()] } {
            joined.push_field(interp, part, None, "")?;
        }
        Ok(Some(joined.into_value()))
    }

    fn repr(&self, interp: &mut Interp) -> Result<String> {
        let mut text = String::new();
        for (before, value, _) in &self.fields {
            text.extend([before.as_str(), &interp.str(value)?]);
        }
        Ok(text + &self.tail)
    }
}
