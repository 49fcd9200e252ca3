//! `print` and `assert` in kernels. The kernel hands over bare values, and the host formats them.

use fajin_compiler as ir;
use fajin_vm::bytecode::Cause;
use fajin_vm::{Scalar, ScalarType, WARNING_SITE};

use super::Detail;
use crate::python::text::{Spec, Text};
use crate::python::value::Value;
use crate::taichi::data::Struct;
use crate::{ErrorKind, Interp, Result};

pub const STRAY_ACCESS: &str =
    "such a read gives zero and such a write is dropped; `ti.init(debug=True)` makes it an error";

/// Text with holes for scalars.
#[derive(Default)]
pub struct Message {
    /// Each after the literal text that comes before it.
    holes: Vec<(String, ScalarType, Spec)>,
    tail: String,
}

impl Message {
    /// With a zero in each hole.
    pub fn sample(&self) -> String {
        self.render(&vec![0; self.holes.len()])
    }

    pub fn render(&self, words: &[u64]) -> String {
        let mut text = String::new();
        for ((before, ty, spec), &word) in self.holes.iter().zip(words) {
            // Staging has checked that the spec suits the type.
            text.extend([before.as_str(), &spec.apply_as_c(&Scalar::from_word(*ty, word).into()).unwrap_or_default()]);
        }
        text + &self.tail
    }
}

/// A message, and the values for its holes.
#[derive(Default)]
struct Draft {
    message: Message,
    values: Vec<ir::Value>,
}

impl Draft {
    fn literal(&mut self, text: &str) {
        self.message.tail.push_str(text);
    }

    fn text(&mut self, interp: &mut Interp, text: &Text) -> Result<()> {
        for (before, value, spec) in &text.fields {
            self.literal(before);
            interp.deeper(|interp| self.value(interp, value, *spec))?;
        }
        self.literal(&text.tail);
        Ok(())
    }

    fn value(&mut self, interp: &mut Interp, value: &Value, spec: Spec) -> Result<()> {
        let (brackets, items): (_, Vec<_>) = match value {
            Value::Staged(_) | Value::Float(_) | Value::Bool(_) | Value::Typed(_) => {
                return self.scalar(interp, value, spec);
            }
            Value::Matrix(_) | Value::Tuple(_) | Value::List(_) => {
                (["[", "]"], interp.collect(value)?.into_iter().map(|item| (String::new(), item)).collect())
            }
            Value::Dict(dict) => {
                let entries = dict.lock().clone().into_iter();
                let labelled = entries.map(|(key, item)| Ok((interp.repr(key.value())? + ": ", item)));
                (["{", "}"], labelled.collect::<Result<_>>()?)
            }
            _ if let Some(found) = value.downcast::<Struct>() => {
                (["{", "}"], found.members().map(|(name, member)| (format!("'{name}': "), member)).collect())
            }
            _ if let Some(text) = value.downcast::<Text>() => return self.text(interp, text),
            _ => {
                self.literal(&if spec == Spec::default() { interp.str(value)? } else { spec.apply_as_c(value)? });
                return Ok(());
            }
        };
        self.literal(brackets[0]);
        for (position, (label, item)) in items.iter().enumerate() {
            self.literal(if position == 0 { "" } else { ", " });
            self.literal(label);
            interp.deeper(|interp| self.value(interp, item, spec))?;
        }
        self.literal(brackets[1]);
        Ok(())
    }

    /// Floats print as C's `%f` does, with twelve places for `f64`.
    fn scalar(&mut self, interp: &mut Interp, value: &Value, mut spec: Spec) -> Result<()> {
        let value = interp.stage_scalar(value)?;
        let ty = interp.builder().type_of(value);
        if ty.is_float() && spec.kind.is_none() {
            (spec.kind, spec.precision) = (Some('f'), spec.precision.or((ty == ScalarType::F64).then_some(12)));
        }
        spec.apply_as_c(&Scalar::from_int(ty, 0).into())
            .map_err(|error| error.with_kind(ErrorKind::TaichiTypeError))?;
        self.message.holes.push((std::mem::take(&mut self.message.tail), ty, spec));
        self.values.push(value);
        Ok(())
    }
}

impl Interp {
    /// Makes a site for the message, and gives the values for its holes.
    fn stage_message(&mut self, text: &Text, detail: impl FnOnce(Message) -> Detail) -> Result<(u32, Vec<ir::Value>)> {
        let mut draft = Draft::default();
        draft.text(self, text)?;
        Ok((self.site(detail(draft.message)), draft.values))
    }

    pub(crate) fn stage_print(&mut self, text: Text) -> Result<()> {
        self.stage_message(&text, Detail::Message).map(|(_, values)| self.builder().print(&values))
    }

    pub(super) fn stage_assert(&mut self, condition: &Value, text: Text) -> Result<()> {
        let failed = self.stage_negated(condition)?;
        self.stage_message(&text, Detail::Message)
            .map(|(_, values)| self.builder().fail_if(failed, Cause::Assertion, &values))
    }

    /// For a mistake that has a defined outcome, which `help` states: an assertion with `debug`, else a warning.
    pub(super) fn stage_check(&mut self, condition: &Value, text: Text, help: &'static str) -> Result<()> {
        if self.taichi.settings.debug {
            return self.stage_assert(condition, text);
        }
        let failed = self.stage_negated(condition)?;
        let branch = self.builder().begin_if(failed);
        self.within(branch, |interp| {
            let (site, values) = interp.stage_message(&text, |message| Detail::Warning(message, help))?;
            interp.builder().set_site(site | WARNING_SITE);
            interp.builder().print(&values);
            interp.builder().set_site(site);
            Ok(())
        })
    }
}
