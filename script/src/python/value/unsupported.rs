//! Stands for a name of Taichi's that fajin lacks. It can be imported and named, with whatever is in it, and says what
//! is missing when it is used.

use super::{Args, BuiltinType, Iter, Native, Object, Value};
use crate::source::Name;
use crate::syntax::Operator;
use crate::{Error, Interp, Module, Result, error};

/// A feature, and the names that belong to it. One that ends in `()` is called to make an annotation.
pub type Feature = (&'static str, &'static str);

#[derive(Clone)]
pub(crate) struct Unsupported {
    feature: &'static str,
    /// The module that has its first name.
    home: Name,
    name: String,
    /// Stands as the type's name, so that a message about any other use gives the cause too.
    description: String,
    makes_annotation: bool,
    /// What fajin does have inside it, by whole dotted names.
    exceptions: &'static [Native],
}

const NOTE: &str = " (not supported)";

impl Module {
    pub fn add_unsupported(&mut self, features: &[Feature]) {
        self.add_unsupported_but(features, &[]);
    }

    pub fn add_unsupported_but(&mut self, features: &[Feature], exceptions: &'static [Native]) {
        for &(feature, names) in features {
            for written in names.split(' ') {
                let name = written.trim_end_matches("()");
                let (description, makes_annotation) = (format!("{}.{name}{NOTE}", self.name), name != written);
                self.set(
                    name,
                    Value::object(Unsupported {
                        feature,
                        home: self.name.clone(),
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

    /// Taichi's internals also hold its public classes, and `isinstance` must know them by those paths too.
    fn public_class(&self, interp: &mut Interp, name: &str) -> Option<Value> {
        let home = Value::Module(interp.import(&self.home).ok().filter(|_| name.starts_with(char::is_uppercase))?);
        interp.attribute(&home, name).ok().filter(|class| class.downcast::<Self>().is_none())
    }
}

impl Object for Unsupported {
    fn builtin_type(&self) -> &'static BuiltinType {
        static TYPE: BuiltinType =
            BuiltinType::new("unsupported", "A name of Taichi's that fajin lacks.").with_methods(METHODS);
        &TYPE
    }

    fn type_name(&self) -> &str {
        &self.description
    }

    /// Python's own tools ask any object for special names.
    fn attribute(&self, interp: &mut Interp, name: &str) -> Result<Option<Value>> {
        if let Some(class) = self.public_class(interp, name) {
            return Ok(Some(class));
        }
        let description = format!("{}.{name}{NOTE}", self.description.trim_end_matches(NOTE));
        let part = Self { name: format!("{}.{name}", self.name), description, makes_annotation: false, ..self.clone() };
        Ok(Native::find(self.exceptions, &part.name).or((!name.starts_with("__")).then(|| Value::object(part))))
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
