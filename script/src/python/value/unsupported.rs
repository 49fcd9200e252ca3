//! Stands for a name of Taichi's that fajin lacks. It can be imported and named, with whatever is in it, and says what
//! is missing when it is used.

use super::{Args, BuiltinType, Iter, Native, Object, Value};
use crate::syntax::Operator;
use crate::{Error, Interp, Module, Result, error};

/// A feature, and the names that belong to it. One that ends in `()` is called to make an annotation.
pub type Feature = (&'static str, &'static str);

#[derive(Clone)]
pub(crate) struct Unsupported {
    feature: &'static str,
    name: String,
    /// Stands as the type's name, so that a message about any other use gives the cause too.
    description: String,
    makes_annotation: bool,
    exceptions: Exceptions,
}

/// Gives what fajin does have inside such a name, by the whole dotted name.
pub type Exceptions = fn(&mut Interp, &str) -> Result<Option<Value>>;

const NOTE: &str = " (not supported)";

impl Module {
    pub fn add_unsupported(&mut self, features: &[Feature]) {
        self.add_unsupported_but(features, |_, _| Ok(None));
    }

    pub fn add_unsupported_but(&mut self, features: &[Feature], exceptions: Exceptions) {
        for &(feature, names) in features {
            for written in names.split(' ') {
                let name = written.trim_end_matches("()");
                let (description, makes_annotation) = (format!("{}.{name}{NOTE}", self.name), name != written);
                self.set(
                    name,
                    Value::object(Unsupported {
                        feature,
                        name: name.into(),
                        description,
                        makes_annotation,
                        exceptions,
                    }),
                );
            }
        }
    }
}

impl Unsupported {
    pub fn refusal(&self) -> Error {
        error!(NotImplementedError, "`{}` is not supported: fajin does not have {}", self.name, self.feature)
    }
}

impl Object for Unsupported {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType = BuiltinType::new("unsupported", "A name of Taichi's that fajin lacks.")
            .with_methods(METHODS)
            .with_protocols("__call__ __iter__ __getitem__");
        &TYPE
    }

    fn type_name(&self) -> &str {
        &self.description
    }

    /// Python's own tools ask any object for special names.
    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        let description = format!("{}.{name}{NOTE}", self.description.trim_end_matches(NOTE));
        let part = Self { name: format!("{}.{name}", self.name), description, makes_annotation: false, ..self.clone() };
        Ok((self.exceptions)(interp, &part.name)?.or((!name.starts_with("__")).then(|| Value::object(part))))
    }

    fn set_attribute(&self, _: &mut Interp, _: &str, _: Value) -> Result<()> {
        Err(self.refusal())
    }

    fn item(&self, _: &mut Interp, _: &Value) -> Result<Value> {
        Err(self.refusal())
    }

    fn call(&self, _: &mut Interp, _: Args) -> Result<Value> {
        let annotation = || Value::object(Self { makes_annotation: false, ..self.clone() });
        self.makes_annotation.then(annotation).ok_or_else(|| self.refusal())
    }

    fn iterate(&self, _: &mut Interp) -> Result<Iter> {
        Err(self.refusal())
    }

    fn operate(&self, _: &mut Interp, _: Operator, _: &Value, _: bool) -> Result<Option<Value>> {
        Err(self.refusal())
    }

    fn carried(&self, this: &Value) -> Option<Value> {
        Some(this.clone())
    }
}

const METHODS: &[Native] = &[
    Native::new("__bool__", |_, args| Err(args.receiver::<Unsupported>()?.0.refusal())),
    Native::new("__getattr__", |interp, args| {
        let [owner, name] = args.exactly()?;
        interp.attribute(owner, name.as_str()?)
    }),
];
