//! Calls from a kernel to plain Python, which runs once, as the kernel is compiled. They get warnings and hints.

use crate::python::eval::{Frame, Nature};
use crate::python::seam::Changes;
use crate::python::value::{Args, Value};
use crate::{Error, ErrorKind, Interp, Result};

const FROZEN_RESULT: &str =
    "make it a `@ti.func`, or pass the value as an argument; if a constant is meant, say so with `ti.static(...)`";
const FROZEN_READING: &str = "use `ti.random()` for random numbers, and pass other values as arguments; \
    if a constant is meant, say so with `ti.static(...)`";

/// The modules of another Python whose functions depend on nothing but their arguments.
const PURE_MODULES: &[&str] = &["builtins", "_operator", "itertools"];
const NUMERIC_MODULES: &[&str] = &["math", "numpy", "numpy.linalg"];

/// What a kernel has in the place of a function of `numpy` or `math`, after the names that it stands in for.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("sqrt sin cos tan asin acos atan2 tanh exp log floor ceil round abs min max pow", "ti.{}"),
    ("arcsin", "ti.asin"),
    ("arccos", "ti.acos"),
    ("arctan2", "ti.atan2"),
    ("absolute fabs", "ti.abs"),
    ("minimum", "ti.min"),
    ("maximum", "ti.max"),
    ("power", "ti.pow"),
    ("where", "ti.select"),
    ("array asarray", "ti.Vector"),
    ("log2 sign isnan isinf degrees radians dot cross", "ti.math.{}"),
    ("clip", "ti.math.clamp"),
    ("norm", "ti.math.length"),
];

enum Plain {
    /// One of the program's own, or any other that may give another result each time.
    Function,
    /// One of `numpy` or `math`.
    Numeric,
}

impl Interp {
    /// Makes a call that `frame` holds, while a kernel is being staged.
    pub(crate) fn stage_call(&mut self, frame: &Frame, callee: &Value, args: Args) -> Result<Value> {
        if self.stage().is_probing
            && !matches!(callee, Value::Native(_) | Value::Builtin(_) | Value::Type(_))
            && !self.is_numeric(callee)
        {
            return Err(callee.expected("a built-in function"));
        }
        let result = self.call(callee, args).inspect(|value| self.note_if_new(value));
        let is_frozen = |value: &Value| match value {
            Value::Matrix(_) | Value::Tuple(_) | Value::List(_) => !self.is_run_time(value),
            _ => value.is_number(),
        };
        match result {
            Err(error) if !frame.code.source.is_library => Err(self.with_hint(frame, callee, args, error)),
            Ok(ref value)
                if frame.is_kernel
                    && is_frozen(value)
                    && let Some(Plain::Function) = self.plain(callee) =>
            {
                let name = self.name_of(callee);
                self.warn_frozen(&format!("`{name}` is plain Python, so its result is"), FROZEN_RESULT);
                result
            }
            // What another Python changes cannot be seen, and a call that gives nothing is there to change something.
            Ok(Value::None)
                if callee.is_foreign()
                    && !self.builder().runs_once_since(None)
                    && let Some(Plain::Function) = self.plain(callee) =>
            {
                let message = format!(
                    "`{}` is plain Python, so it runs once, however often this line does",
                    self.name_of(callee)
                );
                self.warn_while_staging(&message, "make it a `@ti.func`");
                result
            }
            _ => result,
        }
    }

    /// Whatever reads a clock or draws a random number says so here.
    #[inline]
    pub fn note_unrepeatable(&mut self, what: &str) {
        if self.is_staging() {
            self.warn_frozen(&format!("this {what} is"), FROZEN_READING);
        }
    }

    fn warn_frozen(&mut self, subject: &str, help: &'static str) {
        if self.stage().static_depth == 0 {
            self.warn_while_staging(&format!("{subject} computed once, and is then a constant of the kernel"), help);
        }
    }

    fn with_hint(&mut self, frame: &Frame, callee: &Value, args: Args, error: Error) -> Error {
        let mut given = args.positional.iter().chain(args.keywords.iter().map(|(_, value)| value));
        let has_run_time_values = given.any(|value| self.is_run_time(value));
        if ![ErrorKind::TypeError, ErrorKind::AttributeError].contains(&error.kind()) || error.help().is_some() {
            return error;
        }
        match self.plain(callee) {
            Some(Plain::Function) if frame.is_kernel => {
                let name = self.name_of(callee);
                error.with_help(format!(
                    "`{name}` is plain Python; to run it in the kernel, decorate it with `@ti.func`"
                ))
            }
            Some(Plain::Numeric) if has_run_time_values => {
                let name = self.name_of(callee);
                let known = COUNTERPARTS.iter().find(|(names, _)| names.split(' ').any(|known| known == name));
                let mend = known.map_or("the functions of `ti` and `ti.math`".into(), |(_, own)| {
                    format!("`{}`", own.replace("{}", &name))
                });
                error.with_help(format!("this `{name}` is plain Python, and takes no run-time values; use {mend}"))
            }
            _ => error,
        }
    }

    fn plain(&mut self, callee: &Value) -> Option<Plain> {
        match callee {
            Value::Method(method) if !matches!(method.function, Value::Method(_)) => self.plain(&method.function),
            Value::Function(function) if function.code.source.is_library => {
                (self.module(function.module).nature == Nature::Numeric).then_some(Plain::Numeric)
            }
            Value::Function(function) => (function.name() != "<lambda>").then_some(Plain::Function),
            Value::Native(_) | Value::Object(_) if self.is_numeric(callee) => Some(Plain::Numeric),
            _ if callee.is_foreign() => match (callee.type_name(), self.text_attribute(callee, "__module__")) {
                ("ufunc", _) => Some(Plain::Numeric),
                (_, Some(module)) if NUMERIC_MODULES.contains(&&*module) => Some(Plain::Numeric),
                _ if ["next", "setattr", "delattr"].contains(&&*self.name_of(callee)) => Some(Plain::Function),
                (_, Some(module)) if PURE_MODULES.contains(&&*module) => None,
                _ => Some(Plain::Function),
            },
            _ => None,
        }
    }

    fn name_of(&mut self, callee: &Value) -> String {
        self.text_attribute(callee, "__name__").unwrap_or_else(|| callee.type_name().into())
    }

    fn text_attribute(&mut self, owner: &Value, name: &str) -> Option<String> {
        self.optional_attribute(owner, name).ok()??.as_str().ok().map(String::from)
    }
}
